import hashlib
import json
import lzma
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from support.needs import need_module
from support.toy_training import toy_row
from trustalarm import InputError, Verifier
from trustalarm_training import splits
from trustalarm_training.corpus import BENCHMARKS, TRAINING_SOURCES, load_source
from trustalarm_training.recipes.mix import enriched, public_splits
from trustalarm_training.sources.files import Files, pinned
from trustalarm_training.splits import question_key, reserved_keys, split_of


@pytest.fixture
def pin(tmp_path, monkeypatch):
    """Make a file of our own the only file of a source, in a mirror."""

    def pin(source, path, rows):
        content = json.dumps(rows).encode()
        packed = tmp_path / source / f"{path}.xz"
        packed.parent.mkdir(parents=True, exist_ok=True)
        packed.write_bytes(lzma.compress(content))
        checksums = {path: hashlib.sha256(content).hexdigest()}
        monkeypatch.setitem(pinned(), source, {**pinned()[source], "sha256": checksums})
        return content

    return pin


@pytest.fixture
def two_sources(pin, monkeypatch):
    """The same 200 questions in two sources and two spellings. Returns the 20 reserved ones."""
    rows = [toy_row(number, flawed=number % 2 == 1) for number in range(200)]
    labelled = [
        {
            "problem": row["prompt"],
            "steps": row["completions"],
            "label": row["labels"].index(False) if False in row["labels"] else -1,
            "final_answer_correct": True,
        }
        for row in rows
    ]
    graded = [
        {
            "question": f"  {row['prompt'].upper()}!",
            "code": ["\n".join(row["completions"])],
            "score": [all(row["labels"])],
            "gt": "1",
        }
        for row in rows
    ]
    pin("mr-gsm8k", "rows.json", labelled)
    pin("qwen3b-math", "model/eval/gsm8k/rows.json", graded)
    reserved = frozenset(question_key(row["prompt"]) for row in rows[:20])
    monkeypatch.setattr(splits, "reserved_keys", lambda: reserved)
    return reserved


def test_no_reserved_or_test_question_reaches_training(two_sources, tmp_path):
    found = public_splits(["mr-gsm8k", "qwen3b-math"], tmp_path, 0)
    trained_on = enriched(found.train, 0)
    train, calibration, test = (
        {question_key(example.stem) for example in examples}
        for examples in (trained_on, found.calibration, found.test)
    )
    assert "corrupted" in {example.source for example in trained_on}
    assert train and calibration and test
    assert not train & (test | calibration | two_sources)
    assert not calibration & (test | two_sources)


def test_the_public_recipe_trains_and_evaluates(two_sources, tmp_path, tiny_encoder, run):
    need_module("torch")
    data = ["--mirror", tmp_path, "--source", "mr-gsm8k", "--source", "qwen3b-math"]
    run("train", *data, "--encoder", tiny_encoder, "--out", tmp_path / "model")
    lines = run("evaluate", *data, "--model", tmp_path / "model", "--json", "--resamples", 20)

    by_steps, by_answer = map(json.loads, lines.splitlines())
    cells = by_steps["measures"]["first-flaw F1"]
    assert list(cells) == [Verifier(model=tmp_path / "model").model, "length only", "always flag"]
    assert len(next(iter(cells.values()))["interval"]) == 2
    assert "first-flaw F1" not in by_answer["measures"]


def test_the_question_key_is_the_published_one():
    assert question_key("What's 2 + 2?") == hashlib.sha256(b"whats22").hexdigest()[:16]
    assert len(reserved_keys()) > 3000
    assert not BENCHMARKS.keys() & TRAINING_SOURCES.keys()


def test_a_question_is_reserved_with_its_options_too(pin, tmp_path, monkeypatch):
    row = {
        "Question": "Pick one.",
        "Options": "A: left B: right",
        "Subject": "logic",
        "Sampled_Model": "m",
        "Model_Solution_Steps": ["Step 1: Look.", "", "Step 2: Think,", "and pick.", "Solution: A"],
        "Model_Solution_Correctness": "incorrect",
        "Model_Solution_First_Error_Step": "2",
    }
    pin("mr-ben", "rows.json", {"id": [row]})
    (example,) = load_source("mr-ben", tmp_path)
    monkeypatch.setattr(
        splits, "reserved_keys", lambda: frozenset([question_key("Pick one. A left B right")])
    )

    assert example.request["reasoning"][example.first_flaw] == "Step 2: Think,\nand pick."
    assert split_of(example) == "reserved"


def test_the_reward_is_cut_from_react_runs(pin, tmp_path):
    text = "Question: Who?\nThought 1: Ask.\nAction 1: Finish[Ada]\nObservation 1: Episode finished"
    pin("uala", "m-hotpotqa-dev-react.jsonl", [{"traj": text, "em": True, "gt_answer": "Ada"}])
    (example,) = load_source("uala", tmp_path)
    assert example.request == {
        "question": "Who?",
        "reasoning": "Thought 1: Ask.\nAction 1: Finish[Ada]",
    }


def test_every_source_is_pinned():
    for pins in pinned().values():
        assert re.fullmatch("[0-9a-f]{40}", pins["commit"]) and pins["licence"]
        assert all(re.fullmatch("[0-9a-f]{64}", value) for value in pins["sha256"].values())


def test_a_changed_or_missing_file_is_refused(pin, tmp_path):
    pin("mr-gsm8k", "rows.json", [])
    (tmp_path / "mr-gsm8k" / "rows.json").write_text("[1]")
    with pytest.raises(InputError, match="pinned checksum"):
        load_source("mr-gsm8k", tmp_path)
    with pytest.raises(InputError, match="the mirror has neither"):
        load_source("mr-gsm8k", tmp_path / "empty")


def test_a_download_is_checked_and_kept(pin, tmp_path):
    content = pin("mr-gsm8k", "a=b/rows.json", ["downloaded"])
    pins = pinned()["mr-gsm8k"]
    served = tmp_path / pins["repo"] / pins["commit"] / "a=b/rows.json"
    served.parent.mkdir(parents=True)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        files = Files(origin=f"http://127.0.0.1:{server.server_port}")
        try:
            with pytest.raises(InputError, match="cannot download"):
                files.read("mr-gsm8k", "a=b/rows.json")
            served.write_bytes(b"tampered")
            with pytest.raises(InputError, match="pinned checksum"):
                files.read("mr-gsm8k", "a=b/rows.json")
            served.write_bytes(content)
            assert files.read("mr-gsm8k", "a=b/rows.json") == content
            served.unlink()
            assert files.read("mr-gsm8k", "a=b/rows.json") == content
        finally:
            server.shutdown()
