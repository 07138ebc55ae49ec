import pytest

import trustalarm

QUESTION = "A tray holds 6 buns. How many buns are on 4 trays?"


def reflection(steps, answer="24", question=QUESTION):
    verdict = trustalarm.verify(steps, question=question, answer=answer, signals=True)
    return verdict.signals["reflection"]


def test_a_check_that_only_confirms():
    steps = ["Multiply.", "6 * 4 = 24.", "Wait, let me add instead.", "The answer is 24."]
    assert reflection(steps) == {
        "available": True,
        "first_answer": "24",
        "first_step": 1,
        "final_answer": "24",
        "changed": False,
        "experimental": ["changed"],
        "settled_step": 1,
        "share_after_settled": round(42 / 62, 4),
        "reflection_steps": [2],
    }


@pytest.mark.parametrize(
    ("first", "final"), [("10", "24"), ("B", "C"), ("yes", "no"), ("Bergen", "Oslo")]
)
def test_a_change_of_mind(first, final):
    steps = [f"So the answer is {first}.", "Wait, I misread it.", f"The answer is {final}."]
    found = reflection(steps, final)
    assert (found["first_answer"], found["changed"], found["settled_step"]) == (first, True, 2)
    assert found["share_after_settled"] == 0


def test_wavering_back_settles_late_but_changes_nothing():
    found = reflection(["The answer is 24.", "Hmm, the answer is 10.", "Wait, no.", r"\boxed{24}"])
    assert (found["changed"], found["first_step"], found["settled_step"]) == (False, 0, 3)


@pytest.mark.parametrize(
    "aside",
    ["If we added, the answer would be 10.", "The answer is a whole number.", "The answer is 10?"],
)
def test_a_supposition_is_no_first_answer(aside):
    assert not reflection([aside, "Wait, multiply.", "The answer is 24."])["changed"]


def test_an_answer_to_a_part_is_no_change_without_second_thoughts():
    assert not reflection(["For two trays the answer is 12.", "The answer is 24."])["changed"]


def test_a_given_number_is_not_yet_the_answer():
    steps = ["A tray holds 6.", "Half of 12 are left.", "So the buns left number 6.", "Done."]
    question = "A tray holds 6 buns. Half of two trays are eaten. How many buns are left?"
    assert reflection(steps, "6", question)["first_step"] == 2


def test_unavailable_without_an_answer_in_the_text():
    found = reflection(["Count the trays.", "Hmm, count again."])
    assert found == {"available": False, "reason": "answer_not_stated", "reflection_steps": [1]}
