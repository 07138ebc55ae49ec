import pytest

import trustalarm
from trustalarm.errors import LimitError

CHAIN = "Each tray holds 4 buns, so 3 trays hold 3 * 4 = 12 buns. The answer is 12."


def agreement(alternatives, reasoning=CHAIN, **fields):
    return trustalarm.verify(reasoning, alternatives=alternatives, **fields).signals["agreement"]


def reply(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return {"choices": [{"message": message, "finish_reason": finish_reason}]}


def test_counts_those_who_agree_and_the_largest_rival_group():
    assert agreement(["12 buns", "9", 7, "7.0", "seven"]) == {
        "available": True,
        "compared": 5,
        "agreeing": 1,
        "largest_rival": 3,
        "rival_answer": "7",
        "unanswered": 0,
        "unreadable": 0,
    }


@pytest.mark.parametrize(
    "alternative",
    [
        12,
        "24/2",
        "#### 12",
        "Adding the trays gives 4 + 4 + 4.\nThat makes \\boxed{12}.",
        "<think>The answer is 7. No, they multiply.</think>The answer is 12.",
        '{"reasoning": "Three trays of four.", "answer": "12"}',
        reply("12"),
        reply("Three trays of four. The answer is 12."),
    ],
)
def test_reads_bare_answers_and_whole_replies(alternative):
    assert agreement([alternative])["agreeing"] == 1


def test_short_text_is_a_bare_answer():
    found = agreement(["oslo", "Bergen"], "The capital is on the fjord.", answer="Oslo")
    assert (found["compared"], found["agreeing"], found["rival_answer"]) == (2, 1, "Bergen")


def test_no_answer_is_not_a_disagreement():
    silent = [None, "", "I don't know.", reply("First, 3 + 4 = 7 and", "length")]
    found = agreement(["12", *silent, {"colour": "red"}])
    assert (found["compared"], found["unanswered"], found["unreadable"]) == (1, 4, 1)


def test_unavailable_with_nothing_to_compare():
    assert agreement([])["reason"] == "no_alternative_answer"
    found = agreement(["12"], "<think>I should look at the trays first")
    assert (found["available"], found["compared"], found["reason"]) == (False, 0, "no_answer")


def test_too_many_alternatives_are_refused_by_name():
    with pytest.raises(LimitError, match="max_batch"):
        agreement(["12"] * 257)
