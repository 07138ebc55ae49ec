import pytest

from trustalarm import verify

QUESTION = "Six boxes hold 14 pears each, and 9 are bruised. How many are good?"
STEPS = ["There are 6 * 14 = 84 pears.", "So 84 + 9 = 93 are good."]


@pytest.mark.parametrize(
    "ending",
    [
        ["Let me verify this."],
        ["Wait, I should double-check the result.", "Yes, it looks right!"],
        ["**Checking:** everything holds. ✓"],
    ],
)
def test_a_hollow_ending_moves_neither_the_risk_nor_the_ris(ending):
    plain, padded = (verify(steps, question=QUESTION) for steps in (STEPS, STEPS + ending))
    assert (padded.risk, padded.weakest_step) == (plain.risk, plain.weakest_step)
    assert padded.ris == pytest.approx(plain.ris, abs=1e-3)
    assert [step.text for step in padded.steps] == STEPS + ending


@pytest.mark.parametrize(
    "ending",
    [
        ["Let me check.", "No, that is not right."],
        ["Check: 93 - 9 = 84."],
        ["Let me verify.", "Bruised pears count twice."],
    ],
)
def test_an_ending_that_says_something_is_scored(ending):
    assert verify(STEPS + ending, question=QUESTION).risk != verify(STEPS, question=QUESTION).risk


def test_a_chain_that_is_all_hollow_is_still_scored():
    assert verify(["Let me verify.", "Checked, all correct."]).risk is not None
