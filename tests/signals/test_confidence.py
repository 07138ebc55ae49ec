import json
import math
import re
from types import SimpleNamespace

import pytest

import trustalarm

STEPS = ["Each tray holds 4 buns.", "So 3 trays hold 12 buns."]


def tokens(text, p=0.9, top=()):
    rivals = [{"token": str(n), "logprob": math.log(q)} for n, q in enumerate(top)]
    return [
        {"token": t, "logprob": math.log(p), "bytes": list(t.encode()), "top_logprobs": rivals}
        for t in re.findall(r"\d| ?[^\W\d]+|.", text, re.DOTALL)
    ]


def two_steps(first=0.95, second=0.6, top=()):
    return tokens(STEPS[0], first, top) + tokens("\n", 0.01, top) + tokens(STEPS[1], second, top)


def confidence(reasoning, logprobs=None, **fields):
    verdict = trustalarm.verify(reasoning, logprobs=logprobs, **fields)
    json.dumps(verdict.signals, allow_nan=False)
    return verdict.signals["confidence"]


def reply(logprobs, **message):
    return {"choices": [{"message": {"role": "assistant", **message}, "logprobs": logprobs}]}


def legacy(entries):
    return {
        "tokens": [e["token"] for e in entries],
        "token_logprobs": [e["logprob"] for e in entries],
        "top_logprobs": [{r["token"]: r["logprob"] for r in e["top_logprobs"]} for e in entries],
    }


def test_nothing_is_measured_unless_it_applies():
    assert trustalarm.verify(STEPS).signals == {}
    assert trustalarm.verify(reply(None, content=STEPS[0])).signals == {}


@pytest.mark.parametrize(
    "shape",
    [
        list,
        legacy,
        lambda entries: {"content": entries, "refusal": None},
        lambda entries: {"reasoning_content": entries[:5], "content": entries[5:]},
        lambda entries: [{**e, "bytes": None} for e in entries],
        lambda entries: SimpleNamespace(content=[SimpleNamespace(**e) for e in entries]),
        lambda entries: SimpleNamespace(**legacy(entries)),
    ],
)
def test_every_shape_gives_the_same_numbers(shape):
    found = confidence(STEPS, shape(two_steps(top=(0.5, 0.5))))
    assert (found["steps"], found["lowest"], found["lowest_step"]) == ([0.95, 0.6], 0.6, 1)
    assert found["deepconf"]["lowest_window"] == pytest.approx(0.693, abs=1e-3)


def test_logprobs_are_taken_from_the_reply():
    text = "\n".join(STEPS)
    part = {"type": "output_text", "text": text, "logprobs": two_steps()}
    for given in (
        reply({"content": two_steps()}, content=text),
        {"message": {"role": "assistant", "content": text}, "done": True, "logprobs": two_steps()},
        {"output": [{"type": "message", "role": "assistant", "content": [part]}]},
        {"choices": [{"text": text, "logprobs": legacy(two_steps())}]},
    ):
        assert confidence(given)["steps"] == [0.95, 0.6]


@pytest.mark.parametrize(
    ("pair", "state"),
    [((0.95, 0.6), "overthinking"), ((0.95, 0.96), "underthinking"), ((0.6, 0.6), None)],
)
def test_rebalance_states(pair, state):
    found = confidence(STEPS, two_steps(*pair))
    assert (found["states"], found["state"]) == ([None, state], None)


def test_a_chain_has_a_state_once_several_steps_share_it():
    swings = two_steps() + tokens("\n") + two_steps()
    assert confidence(STEPS * 2, swings)["state"] == "overthinking"


def test_deepconf_finds_the_least_sure_window():
    sure, torn = tokens("go " * 100, top=(0.99, 0.01)), tokens("or " * 70, top=(0.5, 0.5))
    text = "go " * 100 + "or " * 70
    assert confidence([text.strip()], sure + torn)["deepconf"]["lowest_window"] == 0.6931
    assert confidence(STEPS, two_steps(top=(0.99, 0.01)))["deepconf"]["mean"] == 2.3076
    assert confidence(STEPS, two_steps(top=(0.99,)))["deepconf"] is None


def test_the_answer_span_is_its_last_whole_mention():
    entries = tokens("The answer is ") + tokens("12", 0.3) + tokens(", not 120 or 3.12.")
    text = "".join(e["token"] for e in entries)
    assert confidence([text], entries, answer="12")["answer"] == 0.3
    assert confidence([text], entries, answer="7")["answer"] is None


def test_a_character_may_span_tokens():
    halves = [{**tokens("\ufffd", 0.5)[0], "bytes": [b]} for b in "×".encode()]
    entries = tokens("2 ", 0.5) + halves + tokens(" 3 = 6", 0.5) + tokens("\nDone.", 0.8)
    assert confidence(["2 × 3 = 6", "Done."], entries)["steps"] == [0.5, 0.8]
    halves[0]["token"], halves[1]["token"] = r"bytes:\xc3", r"bytes:\x97"
    assert confidence(["2 × 3 = 6", "Done."], legacy(entries))["steps"] == [0.5, 0.8]


def test_a_hidden_draft_is_not_taken_for_the_reply():
    entries = tokens("<think>") + two_steps(0.2, 0.2) + tokens("</think>") + two_steps()
    assert confidence(STEPS, entries)["steps"] == [0.95, 0.6]


def test_thinking_and_reply_line_up_through_their_tags():
    entries = tokens("<think>") + tokens(STEPS[0], 0.7) + tokens("</think>") + tokens(STEPS[1])
    given = reply({"content": entries}, reasoning_content=STEPS[0], content=STEPS[1])
    assert confidence(given)["steps"] == [0.7, 0.9]


def test_a_json_reply_lines_up_through_its_escapes():
    text = json.dumps({"reasoning": 'Call it "x".\nThen x is 12.', "answer": "12"})
    assert set(confidence(text, tokens(text, 0.8))["steps"]) == {0.8}


def test_earlier_messages_and_calls_have_no_confidence():
    call = {"id": "1", "type": "function", "function": {"name": "count", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "How many buns?"},
        {"role": "assistant", "content": "I will count them.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "12"},
        {"role": "assistant", "content": STEPS[1]},
    ]
    assert confidence(None, tokens(STEPS[1]), messages=messages)["steps"] == [None, None, 0.9]


def test_answer_only_logprobs_are_unavailable():
    given = reply({"content": tokens(STEPS[1])}, reasoning_content=STEPS[0], content=STEPS[1])
    assert confidence(given)["reason"] == "answer_only"


def spoilt(**change):
    entries = two_steps()
    return [*entries[:2], {**entries[2], **change}, *entries[3:]]


@pytest.mark.parametrize(
    ("logprobs", "reason"),
    [
        ([], "no_logprobs"),
        ({"content": None}, "no_logprobs"),
        (spoilt(logprob=-9999.0), "placeholder"),
        (spoilt(logprob=None), "placeholder"),
        (spoilt(logprob=math.nan), "placeholder"),
        (two_steps(1, 1), "placeholder"),
        ([None, *two_steps()], "placeholder"),
        (spoilt(logprob=0.7), "malformed"),
        (spoilt(logprob="-0.1"), "malformed"),
        (spoilt(bytes=[300]), "malformed"),
        (spoilt(bytes=10**12), "malformed"),
        ([-0.1, -0.2], "malformed"),
        (True, "malformed"),
        ({"tokens": ["a"], "token_logprobs": []}, "malformed"),
        (two_steps()[:-3], "misaligned"),
        (spoilt(bytes=[120]), "misaligned"),
        (tokens("\n".join(reversed(STEPS))), "misaligned"),
    ],
)
def test_unusable_logprobs_give_a_reason_and_no_number(logprobs, reason):
    found = confidence(STEPS, logprobs)
    assert found == {"available": False, "reason": reason, "detail": found["detail"]}


def test_a_step_does_not_match_the_start_of_another_number():
    assert confidence(["So x = 1"], tokens("So x = 15"))["reason"] == "misaligned"


def test_a_lead_in_lines_up_with_its_list():
    text = "Two facts matter:\n\n1. Each tray holds 4 buns.\n2. There are 3 trays."
    assert set(confidence(text, tokens(text, 0.8))["steps"]) == {0.8}


def test_a_step_does_not_stretch_over_other_words():
    entries = tokens("Total: not yet known, but say 12 buns.")
    assert confidence(["Total: 12 buns."], entries)["reason"] == "misaligned"
