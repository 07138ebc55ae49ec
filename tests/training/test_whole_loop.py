"""Record, label, train, calibrate and serve, as a user would."""

import subprocess
import sys
import threading
from itertools import count

from support.chat_server import ChatServer, Turn, grades, judged_steps, junk, rate_limited
from support.needs import need_module
from support.service import running_service
from support.toy_training import toy_row
from trustalarm import guard

need_module("torch")


def request_for(number):
    row = toy_row(number, flawed=number % 2 == 1)
    return {"question": row["prompt"], "reasoning": " ".join(row["completions"])}


def record_traces(path):
    replies = {r["question"]: r["reasoning"] for r in map(request_for, range(240))}

    @guard(record=path, agent="shelves")
    def solve(question):
        return replies[question]

    for question in replies:
        solve(question)


def test_from_recorded_traces_to_a_served_model(tmp_path, run):
    traces, labelled = tmp_path / "traces.jsonl", tmp_path / "labelled.jsonl"
    model, policy = tmp_path / "model", tmp_path / "policy.toml"
    record_traces(traces)
    calls, halfway = count(1), threading.Event()

    def unreliable_judge(body):
        call = next(calls)
        if call == 120:
            halfway.set()
        troubles = {5: rate_limited(0), 10: junk(), 15: Turn("late", delay=4)}
        scores = [int("moon" not in step) for step in judged_steps(body)]
        return troubles.get(call) or Turn(grades(*scores))

    with ChatServer(unreliable_judge) as server:
        label = ["label", traces, "--out", labelled, "--url", server.url, "--judge", "a"]
        label += ["--timeout", "3"]
        with subprocess.Popen([sys.executable, "-m", "trustalarm", *label]) as first_run:
            reached = halfway.wait(120)
            first_run.kill()
        assert reached
        run(*label)
    assert next(calls) < 320

    run("train", labelled, "--out", model)
    run("calibrate", labelled, "--model", model, "--out", policy)
    with running_service("--model", str(model), "--policy", str(policy)) as service:
        verdicts = [
            service.client.post("/verify", json={**request_for(number), "agent": "shelves"}).json()
            for number in range(400, 440)
        ]
    assert verdicts[0]["model"].startswith("own-1+")
    assert sum(verdict["flagged"] for verdict in verdicts[1::2]) >= 18
    assert sum(verdict["flagged"] for verdict in verdicts[0::2]) <= 4
