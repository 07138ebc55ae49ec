"""Hostile expressions are left unread, and the text after them is still checked."""

import pytest

from support.maths import standing

HOSTILE = {
    "tower": "9^{9^{9^{9}}} = 1",
    "factorial": "(10^9)! = 1",
    "binomial": r"$\binom{10^{30}}{10^{20}} = 1$",
    "series": r"$\sum_{k=1}^{10^{12}} k^k = 1$",
    "progression": "1 * 2 * 3 * ... * 999999999999 = 1",
    "digits": "9" * 6000 + " + 1 = 2",
    "exponent": "1e999 * 1e999 = 1e-999",
    "brackets": "(" * 5000 + "1" + ")" * 5000 + " = 2",
    "roots": "$" + r"\sqrt{" * 700 + "2" + "}" * 700 + " = 5$",
    "signs": "1 = " + "-" * 5000 + "2",
    "zero": "1 / 0 = 0 mod 0",
    "overflow": "x^{900} = 10^{900}. Simplifying, x = 9^{9^x}",
    "whole root": "x^{999999999} = ⌊x⌋^{999999999}. Simplifying, x = 3",
    "code": "__import__('os').getcwd() = 1 + 1",
}


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_a_hostile_expression_hides_nothing(text):
    assert [finding.step for finding in standing([text, "Next, 6 * 14 = 86."])] == [1]
