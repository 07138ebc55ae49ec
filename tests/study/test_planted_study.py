"""One study of scripted models, killed and resumed, whose report must find what was planted."""

import json
import statistics
import subprocess
import sys
import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from support import planted
from support.chat_server import ChatServer, Turn
from support.needs import need_module
from trustalarm_training.commands.report import report
from trustalarm_training.commands.study import study

need_module("statsmodels")
CONDITIONS = ("plain", "rag", "self-critique")
CALLS = len(planted.SLIPS) * len(CONDITIONS) * planted.QUESTIONS


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    paid, killed = Counter(), threading.Event()
    stuck = {name: threading.Event() for name in planted.SLIPS}

    def script(body):
        if body["model"] == "judge":
            return planted.judge(body)
        call = planted.call_of(body)
        if not killed.is_set() and sum(name == call[0] for name, *_ in list(paid)) == 10:
            stuck[call[0]].set()
            return Turn(delay=120)
        paid[call] += 1
        return planted.model(body)

    with ChatServer(script) as server:
        arguments = ["--url", server.url, "--judge", "judge", "--out", folder / "study.jsonl"]
        arguments += ["--task", planted.write_questions(folder / "pens.jsonl")]
        arguments += [f"--model={name}" for name in planted.SLIPS]
        arguments += [f"--condition={name}" for name in CONDITIONS]
        command = [sys.executable, "-m", "trustalarm", "study", *arguments, "--concurrency=1"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                assert all(event.wait(120) for event in stuck.values())
            finally:
                process.kill()
        killed.set()
        resumed = planted.run(study, *arguments)
        written, calls = (folder / "study.jsonl").read_bytes(), len(server.requests)
        planted.run(study, *arguments)
        idle = len(server.requests) == calls and (folder / "study.jsonl").read_bytes() == written
    return SimpleNamespace(folder=folder, paid=paid, resumed=resumed, idle=idle)


def figures_of(done, name, *options):
    out = done.folder / f"{name}.html"
    assert planted.run(report, done.folder / "study.jsonl", "--out", out, *options).exit_code == 0
    return json.loads(out.with_suffix(".json").read_text())


@pytest.fixture(scope="module")
def figures(done):
    return figures_of(done, "judged")


def planted_d(name, condition):
    plain, treated = (
        [0.75] * slips + [1.0] * (planted.QUESTIONS - slips)
        for slips in (planted.SLIPS[name]["plain"], planted.SLIPS[name][condition])
    )
    pooled = ((statistics.variance(plain) + statistics.variance(treated)) / 2) ** 0.5
    return (statistics.mean(treated) - statistics.mean(plain)) / pooled


def test_a_killed_study_resumes_and_pays_for_nothing_twice(done):
    assert done.resumed.exit_code == 0
    assert f"resuming with 30 of {CALLS} replies" in done.resumed.stderr
    assert "Scores are from judges: judge." in done.resumed.stdout
    assert (len(done.paid), set(done.paid.values())) == (CALLS, {1})
    assert done.idle


def test_the_rates_are_the_planted_ones(figures):
    assert (figures["scores_from"], figures["judges"]) == ("judges", ["judge"])
    weak = next(row for row in figures["rwr"] if row["model"] == "weak")
    assert weak["accuracy"]["value"] == 0.75
    # Three in four of its 20, 4 and 32 slips are in chains with the right answer.
    assert (weak["rwr"]["value"], weak["rwr"]["n"]) == (pytest.approx(42 / 90, abs=1e-6), [90])
    swept = [row["rwr"]["value"] for row in figures["sweep"] if row["model"] == "weak"]
    assert swept == [0, 0, *[weak["rwr"]["value"]] * 3]
    assert figures["recovery"][-1]["recovery"]["value"] == 0.75


def test_each_effect_is_the_planted_one(figures):
    assert len(figures["conditions"]["cells"]) == 6
    for row in figures["conditions"]["cells"]:
        assert row["d"]["value"] == pytest.approx(
            planted_d(row["model"], row["condition"]), abs=1e-6
        )
    overall = {row["condition"]: row["d"] for row in figures["conditions"]["overall"]}
    assert overall["self-critique"]["high"] < 0 < overall["rag"]["low"]


def test_weak_baselines_gain_from_rag_and_misuse_does_not(figures):
    gains = [planted_d(name, "rag") for name in planted.SLIPS]
    strength = [-slips["plain"] for slips in planted.SLIPS.values()]
    for row, x in zip(
        figures["rag"]["correlations"], (strength, list(planted.MISREADS.values())), strict=True
    ):
        assert row["r"]["value"] == pytest.approx(statistics.correlation(x, gains), abs=1e-5)
        assert row["r"]["value"] < -0.9
        assert row["r"]["small"]


def test_errors_and_lifts_are_the_planted_ones(figures):
    calculation = figures["errors"]["types"][0]
    assert (calculation["share"]["value"], calculation["position"]["value"]) == (1, 0.625)
    lifts = {row["behavior"]: row["lift"]["value"] for row in figures["behaviors"]["overall"]}
    assert (lifts["planning"], lifts["uncertainty_acknowledgment"]) == (1, -1)
    assert lifts["self_correction"] is None
    assert [chain["correct"] for chain in figures["worst"]] == [True] * 5 + [False] * 5
    assert [step["score"] for step in figures["worst"][0]["steps"]] == [1, 1, 0, 1]


def test_the_verifier_finds_the_effects_without_judges(done):
    figures = figures_of(done, "verified", "--scores", "verifier")
    assert (figures["scores_from"], figures["behaviors_from"]) == ("verifier", "detectors")
    overall = {row["condition"]: row["d"]["value"] for row in figures["conditions"]["overall"]}
    assert overall["self-critique"] < 0 < overall["rag"]
    lifts = {row["behavior"]: row["lift"]["value"] for row in figures["behaviors"]["overall"]}
    assert lifts["uncertainty_acknowledgment"] == -1
