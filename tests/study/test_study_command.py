import json

import pytest

from support import planted
from support.chat_server import ChatServer, Turn, failure
from trustalarm import InputError
from trustalarm.traces import read_traces
from trustalarm_training.commands.study import study


@pytest.fixture
def run(tmp_path):
    questions = planted.write_questions(tmp_path / "pens.jsonl", 2)

    def run(server, *options, model="weak"):
        fixed = ("--url", server.url, "--task", questions, "--out", tmp_path / "out.jsonl")
        return planted.run(study, *fixed, "--model", model, "--retries", 0, *options)

    run.traces = lambda: [row.trace for row in read_traces(tmp_path / "out.jsonl")]
    run.questions = questions
    return run


def test_all_six_conditions_run_and_only_rag_sees_the_context(run):
    with ChatServer(planted.script) as server:
        result = run(server)
    assert "Scores are from the verifier" in result.stdout
    assert len({planted.call_of(request.body) for request in server.requests}) == 12
    for trace in run.traces():
        assert bool(trace.request.context) == (trace.meta["condition"] == "rag")
        assert trace.request.question.endswith("boxes?")
        assert trace.meta["correct"] is True
        assert trace.verdict.flagged
        assert trace.labels is None


def test_a_failed_call_is_missing_not_wrong_and_is_asked_again(run):
    with ChatServer([failure(500), "Final answer: 154"]) as server:
        assert run(server, "--condition", "plain").exit_code == 1
        assert len(run.traces()) == 1
        assert run(server, "--condition", "plain").exit_code == 0
    assert (len(server.requests), len(run.traces())) == (3, 2)


def test_a_wrong_model_name_stops_at_once(run):
    with ChatServer(failure(404, "no such model")) as server:
        result = run(server, "--concurrency", 1)
    assert (result.exit_code, len(server.requests)) == (2, 1)
    assert "no such model" in result.stdout


def test_more_questions_reuse_replies_and_other_sampling_does_not(run):
    with ChatServer(planted.script) as server:
        counts = []
        for options in (["--questions", 1], [], ["--max-tokens", 50]):
            run(server, "--condition", "plain", *options)
            counts.append(len(server.requests))
    assert counts == [1, 2, 4]


def test_cut_off_and_empty_replies_are_wrong_and_counted(run):
    turns = [Turn(None, reasoning="Each box holds", finish_reason="length"), Turn(None)]
    with ChatServer(turns) as server:
        result = run(server, "--condition", "plain")
    assert "1 cut off, 2 with no final answer" in result.stdout
    assert [(t.meta["correct"], t.verdict.status == "passed") for t in run.traces()] == [
        (False, False)
    ] * 2


def test_each_key_goes_only_to_its_own_endpoint(run, monkeypatch):
    monkeypatch.setenv("TRUSTALARM_JUDGE_API_KEY", "for-judges")
    monkeypatch.setenv("MODEL_KEY", "for-one-model")
    with ChatServer(planted.model) as models, ChatServer(planted.judge) as judges:
        options = ("--judge", "judge", "--judge-url", judges.url, "--condition", "plain")
        run(models, *options, "--model", "strong,key_env=MODEL_KEY")
    sent = {r.body["model"]: r.headers.get("authorization") for r in models.requests}
    assert sent == {"weak": None, "strong": "Bearer for-one-model"}
    assert judges.requests[0].headers["authorization"] == "Bearer for-judges"


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ({"question": "Why?"}, (), "line 1: a row needs its right answer"),
        ({"question": "Why?", "gold": "#DIV/0!"}, (), "a row needs its right answer"),
        ({"question": "Why?", "gold": "0,25"}, (), "0,25 is ambiguous"),
        ({"question": "Why?", "gold": "1 250,5"}, (), "is ambiguous"),
        ({"gold": 1}, (), "needs `question`"),
        ({"question": "Why?", "gold": 1, "context": [2]}, (), "`context` must be text"),
        ({"question": "Why?", "gold": 0}, ("--condition", "rag"), "no question has a `context`"),
        ({"question": "Why?", "gold": 0}, ("--task", "gsm"), "not a file, nor one of gsm8k"),
        ({"question": "Why?", "gold": 0}, ("--model", "a,colour=red"), "model 2: write MODEL"),
    ],
)
def test_bad_input_is_named_before_any_call(run, row, options, message):
    run.questions.write_text(json.dumps(row) + "\n")
    with ChatServer("unused") as server, pytest.raises(InputError, match=message):
        run(server, *options)
    assert not server.requests


def test_another_file_is_not_overwritten(run):
    with ChatServer("unused") as server, pytest.raises(InputError, match="not from an earlier run"):
        run(server, "--out", run.questions)
