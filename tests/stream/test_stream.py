import json
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trustalarm
from support.replies import REPLY, STEPS, THINKING
from support.streams import LOOP, SLIP, VERIFIER, comparable, fed, pieces
from support.texts import MODEL_TEXTS
from trustalarm import InputError, Limits, Verifier
from trustalarm.checks import inspect_chain
from trustalarm.errors import LimitError
from trustalarm.stream import Stream

TEXTS = [
    f"<think>\n{THINKING}\n</think>\n\n{REPLY}\n",
    f"<|channel|>analysis<|message|>{THINKING}<|end|>"
    f"<|start|>assistant<|channel|>final<|message|>{REPLY}<|return|>",
    f"Thought: {THINKING}\nAction: count[pens]\nObservation: 84. Or so.\nFinal Answer: {REPLY}\n",
    "### Step 1: Cost\nDr. Lee pays $2.50. We get:\n\\[\nx = 5.\nY = 6\n\\]\n\n2. It is 3.5.\n",
    "Run:\n```python\nx = 1.\nPrint(x)\n```\nt = 3 + 4\n= 7\nThat is all.\n",
    "```json\n" + json.dumps({"reasoning": f"1. {THINKING}\n2. Go.", "answer": 84}) + "\n```",
]


@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(MODEL_TEXTS | st.sampled_from(TEXTS), st.lists(st.integers(0, 200), max_size=30))
def test_however_it_is_chunked_close_equals_verify(text, cuts):
    edges = [0, *sorted(cuts), None]
    stream, _ = fed([text[a:b] for a, b in pairwise(edges)], question="Pens?")
    assert comparable(stream.close()) == comparable(VERIFIER.verify(text, question="Pens?"))


@pytest.mark.parametrize("size", [1, 2, 3, 7, 1000])
@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_streamed_steps_are_the_final_steps(text, size):
    stream, steps = fed(pieces(text, size))
    final = [(step.text, step.source) for step in stream.close().steps]
    assert [(step.text, step.source) for step in steps] == final
    assert [step.index for step in steps] == list(range(len(steps)))


def test_a_step_is_reported_by_the_feed_that_completes_it():
    stream = VERIFIER.stream()
    assert [step.text for step in stream.feed("She has 6 boxes.\n")] == ["She has 6 boxes."]
    assert stream.feed("So 6 * 14 = 8") == []
    (step,) = stream.feed("6. Then")
    assert 0 <= step.score <= 1
    assert [(f.step, f.check) for f in step.findings if f.certain] == [(1, "arithmetic")]


def test_starts_in_thinking():
    stream, steps = fed(pieces(f"{THINKING}</think>{REPLY}\n"), starts_in_thinking=True)
    assert [(step.text, step.source) for step in steps] == STEPS
    assert comparable(stream.close()) == comparable(VERIFIER.verify(f"{THINKING}</think>{REPLY}"))
    assert fed([THINKING], starts_in_thinking=True)[0].close().status != "passed"


def test_the_work_for_a_step_does_not_grow():
    sizes = []

    def check(chain):
        sizes.append(len(chain.steps))
        return inspect_chain(chain)

    stream = Stream(verify=VERIFIER.verify, check=check)
    for n in range(100):
        stream.feed(f"Shelf {n} gets {n} + 2 = {n + 2} books.\n")
    (slip,) = stream.feed(f"{SLIP}\n")
    assert max(sizes) == sizes[10] < 10
    assert slip.index == slip.findings[0].step == 100


def stops(stream, text):
    stream.feed(text)
    return stream.should_stop


def test_a_loop_stops_the_stream_and_is_flagged():
    stream = VERIFIER.stream()
    count = next(n for n in range(30) if stops(stream, LOOP))
    assert count > 1
    assert (stream.close().status, stream.close().cause) == ("flagged", "loops")


def react(query, result):
    turn = "Thought: I need to look at the next page of the results.\nAction: open[{}]\n"
    return "".join(f"{turn.format(query(n))}Observation: {result}\n" for n in range(12))


@pytest.mark.parametrize("size", [5, 100_000])
def test_repeated_calls_are_a_loop_and_new_calls_or_dull_results_are_not(size):
    assert fed(pieces(react(lambda _: "page 1", "Nothing."), size))[0].should_stop
    text = react(lambda n: f"page {n}", "0, " * 300) + "Thought: Done."
    assert not fed(pieces(text, size))[0].should_stop


def test_one_honest_recheck_is_not_a_loop():
    stream, _ = fed(pieces(f"{THINKING} Wait, let me check. {THINKING} {REPLY}\n"))
    assert not stream.should_stop


def test_one_repeated_character_is_stopped_early():
    stream = VERIFIER.stream()
    count = next(n for n in range(10_000) if stops(stream, "!" * 10))
    assert count < 200
    assert stream.close().flagged


def test_text_that_never_ends_a_step_is_not_kept_waiting():
    stream = Verifier(disable=["loops"]).stream()
    steps = [step for _ in range(100) for step in stream.feed("!" * 1000)]
    assert max(len(step.text) for step in steps) < 30_000
    assert not stream.should_stop


def test_a_stopped_stream_is_flagged_whatever_the_final_check_says():
    passed = replace(VERIFIER.verify(REPLY), status="passed", action="allow")
    stream = Stream(verify=lambda **_: passed)
    stream.feed("!" * 5000)
    assert (stream.close().cause, stream.close().action) == ("loops", "retry")


@pytest.mark.parametrize("chunk", [b"data: {}", object(), None, 7, {"event": "new"}])
def test_after_a_chunk_that_cannot_be_read_the_stream_cannot_pass(chunk):
    stream = Verifier(policy=trustalarm.Policy(threshold=1.0)).stream()
    stream.feed(REPLY)
    with pytest.raises(InputError):
        stream.feed(chunk)
    assert stream.close().status == "unchecked"


@pytest.mark.parametrize("limit", ["max_bytes", "max_steps"])
def test_limits_hold_while_feeding(limit):
    stream = Verifier(limits=Limits(**{limit: 2})).stream()
    with pytest.raises(LimitError, match=limit):
        stream.feed("One is 1. Two is 2. Three is 3.\n")


def test_a_bad_field_is_refused_before_any_text_is_fed():
    with pytest.raises(InputError, match="unknown field 'questoin'"):
        VERIFIER.stream(questoin="?")


def test_closing():
    stream = VERIFIER.stream()
    assert stream.verdict is None
    assert stream.close() is stream.close() is stream.verdict
    assert stream.verdict.cause == "no_reasoning"
    with pytest.raises(InputError, match="closed"):
        stream.feed("More.")
