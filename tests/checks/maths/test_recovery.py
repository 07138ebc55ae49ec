import pytest

from support.maths import findings, standing

NEVER_ASSERTED = [
    ["Is 6 * 15 = 91? No, 6 * 15 = 90."],
    ["Is 6 * 15 = 91?", "No, it is 90."],
    ["Does 7 × 8 equal 54?", "It does not."],
    ["Let me see whether 6 * 15 = 91."],
    ["Suppose 2 + 2 = 5."],
    ["If 3 * 4 = 13, the count would be odd."],
    ["That would mean 2 + 2 = 5."],
    ["The student wrote 7 × 8 = 54."],
    ['Tom says "7 × 8 = 54" every time.'],
    ["She claims that 15% of 80 is 16."],
    ["It is not true that 9.11 > 9.9."],
    ["A common mistake is (a + b)^2 = a^2 + b^2."],
    ["One might think that 1/2 + 1/3 = 2/5."],
    ["Then 2 + 2 = 5, which is false."],
    ["Then 2 + 2 = 5.", "This is a contradiction, so no such n exists."],
    ["This leads to the contradiction 1 + 1 = 3."],
    ["So $0 = 1$."],
    ["Check x = 2: 3(2) + 1 = 10 ✗"],
    ["We need 3x + 1 = 10.", "Try x = 2: 3(2) + 1 = 10.", "That does not work."],
    [
        "We need sqrt(x) + 4 = 1.",
        "Put in 9:\n\\[ 1 = \\sqrt{9} + 4 \\]\n\\[ 1 = 3 + 4 \\]\n\\[ 1 \\neq 7 \\]",
    ],
    ["Sides 2, 3 and 9: 2 + 3 > 9 fails."],
    ["For a triangle we need 2 + 3 > 9."],
    ["2 + 3 > 9 (false)"],
    ["Assume for contradiction that 91 is prime."],
]

CORRECTED = [
    ["12 * 13 = 146.", "Wait, that is wrong: 12 * 13 = 156.", "The answer is 156."],
    ["12 * 13 = 146. Wait, 13 * 12 = 156, not 146. The answer is 156."],
    ["12 * 13 = 146.", "Oops, it should be 156.", "The answer is 156."],
    [
        "12 * 13 = 146.",
        "Hmm, let me redo that.",
        "12 * 10 = 120 and 12 * 3 = 36.",
        "120 + 36 = 156.",
    ],
    ["12 * 13 = 146.", "146 + 4 = 150.", "Actually, 12 * 13 = 156.", "156 + 4 = 160."],
    ["2.5 hours is 250 minutes.", "No, 2.5 hours is 150 minutes."],
    ["9.11 > 9.9.", "Wait, actually 9.11 < 9.9."],
    ["91 is prime.", "Wait, 91 = 7 × 13, so 91 is not prime."],
    ["3x = 15, so x = 4.", "Wait, that is a mistake: x = 5."],
    ["3x + 5 = 20, so 3x = 25.", "Oops, I added. It should be 3x = 15.", "So x = 5."],
    ["Expanding, (x+3)^2 = x^2 + 3x + 9.", "Correction: (x+3)^2 = x^2 + 6x + 9."],
    ["4 × 6 + 1 = 23 + 1 = 25"],
]

NOT_CORRECTED = [
    ["12 * 13 = 146.", "Wait, let me double-check that. Yes, it is right.", "The answer is 146."],
    ["12 * 13 = 146.", "Let me verify: 12 * 13 = 146. Correct."],
    ["12 * 13 = 146.", "Wait, is that wrong? No, it is fine.", "The answer is 146."],
    ["12 * 13 = 146.", "Hmm, that might be wrong.", "Anyway, the answer is 146."],
    ["12 * 13 = 146.", "Wait, that is wrong: 12 * 13 = 166.", "The answer is 166."],
    ["12 * 13 = 146.", "Wait, 12 * 13 = 156.", "The answer is 146."],
    ["12 * 13 = 146.", "Wait, I misread the price: it is 5.", "146 * 5 = 730."],
    ["12 * 13 = 146.", "Actually, 2 + 2 = 4."],
    ["6 * 14 = 86 pears.", "No pears are bruised.", "So 86 are good."],
    ["6 * 14 = 86 answers.", "Of those, 9 are wrong.", "86 - 9 = 77 are right."],
    ["The problem says there are 6 boxes, so 6 * 14 = 86."],
    ["6 * 14 = 86.", "What comes next?"],
    ["3x = 15, so x = 4.", "Let me check. Yes, x = 4."],
    ["Expanding, (x+3)^2 = x^2 + 3x + 9.", "Wait, let me double-check. Yes, that is right."],
]


@pytest.mark.parametrize("steps", NEVER_ASSERTED)
def test_a_claim_that_is_quoted_supposed_or_rejected_is_no_slip(steps):
    assert standing(steps) == []


@pytest.mark.parametrize("steps", CORRECTED)
def test_a_real_correction_recovers_the_slip(steps):
    assert [(finding.step, finding.recovered) for finding in findings(steps)] == [(0, True)]


@pytest.mark.parametrize("steps", NOT_CORRECTED)
def test_a_hollow_correction_does_not(steps):
    assert standing(steps)


def test_a_claim_from_the_question_is_quoted():
    assert standing("Look at 7 × 8 = 54.", "Ann wrote 7 × 8 = 54. What went wrong?") == []


def test_a_misprint_that_the_chain_does_not_use_is_left_to_the_model():
    (finding,) = findings(["6 * 14 = 86.", "84 - 9 = 75."])
    assert not finding.certain
