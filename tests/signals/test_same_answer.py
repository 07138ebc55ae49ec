import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trustalarm.signals.agreement import same_answer

SAME = [
    ("1,250", 1250), ("1 250 000", "1.25e6"), ("18.00", "**18**."), ("−4", "negative 4"),
    ("$5,600", "5600 dollars"), (r"\$7.50", "7.5"), ("-$3", "-3"), ("$1.2M", "1,200,000"),
    ("3 million", "3 × 10^6"), ("twenty-one", "21"), ("two hundred and five cats", "205"),
    ("50%", "0.5"), (r"50\%", "50"), ("75 cents", "$0.75"), ("90 minutes", "1.5 hours"),
    ("5km", "5000 m"), ("12 apples", "12 red apples"), ("Mia is 9 years old.", "9"),
    (r"24 \text{ cm}^2", "24"), (r"45^\circ", "45 degrees"), ("3rd", "3"), ("2:00 p.m.", "2pm"),
    ("3/4", r"\dfrac34"), ("1½", "1.5"), (r"2\frac{1}{2}", "2 1/2"), ("-1 1/2", "-1.5"),
    ("1/3", "0.333"), ("π", "3.14"), (r"$\boxed{\frac{\sqrt{2}}{2}}$", "1/sqrt(2)"),
    ("2√3", r"\sqrt{12}"), (r"\sqrt[3]{-8}", "-2"), (r"10{,}000", "10⁴"), (r"4\pi", "4π"),
    ("x = 5", "5"), ("4 * 25 = 100", "100"), ("(x+1)^2", "x² + 2x + 1"), ("2ab", "2ba"),
    ("3 + 4i", "4i+3"), ("-2, 7", "7 and -2"), (r"\left(1, \frac12\right)", "(1,0.5)"),
    (r"[0, \infty)", "[0,∞)"), ("(B)", "b"), ("Option C", "C) Lyon"), ("C. Lyon", "lyon"),
    (r"\text{(D)}", "D"), ("Yes, it can.", True), ("no", "False"), (0, "zero"),
    ("The Rolling Stones", "rolling stones."), ("The answer is: Oslo", '"Oslo"'),
    ("6 red + 3 blue = 9 cups", "9"),
    ("well-known", "well known"), ("word " * 100, "Word " * 100), ("東京", "東京"),
]  # fmt: skip
DIFFERENT = [
    ("18", "180"), ("5", "-5"), ("1.5", "15"), ("0.3", "1/3"), ("12.50", "12.51"),
    ("100000000000000000001", "100000000000000000002"), ("0.00", "0.004"), ("1,2", "12"),
    ("5 km", "5 m"), ("$5", "€5"), ("2 am", "2 pm"), ("5 March", "5 April"), ("5 million", "5"),
    ("20% increase", "20% decrease"), ("1 m^2", "100 cm^2"), ("5 m/s", "5 m/h"),
    ("not 5", "5"), ("more than 5", "5"), ("x >= 5", "5"), ("5 or 6", "5"), ("5!", "5"),
    ("two thirds", "2"), ("2x", "2"), ("2ab", "2"), (r"2\pi", "2"), (r"\sin 2", "2"),
    (r"\pm 3", "3"), ("2x + y = 5", "x - y = 5"), ("101_2", "101"), ("3:15", "3"),
    ("1990-1995", "2000-2005"), ("1/2/2020", "2/4/2020"), ("(1, 2)", "(2, 1)"),
    ("(0, 1)", "[0, 1]"), ("(1,200)", "1200"), ("x=1, y=2", "x=2, y=1"), ("1, 1, 2", "1, 2, 2"),
    ("A", "B"), ("A. Lincoln", "A. Einstein"), ("yes", "no"), ("No solution", "no"),
    ("no", "on"), ("Apollo 13", "Gemini 13"), ("York", "New York"), ("C++", "C#"),
    ("vitamin A", "vitamin"), (None, None), ("", " "), ("___", "___"), ("1/0", "2/0"),
]  # fmt: skip


@pytest.mark.parametrize(("a", "b"), SAME)
def test_agree(a, b):
    assert same_answer(a, b)
    assert same_answer(b, a)


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_differ(a, b):
    assert not same_answer(a, b)
    assert not same_answer(b, a)


@pytest.mark.parametrize(
    "text",
    ["9^9^9^9", "1e999", "1e999999999", "(" * 290, "-" * 290 + "2", "9" * 100_000, "2^2000 * pi",
     "ﷺ" * 300, "$" + "\\$" * 140, "exit(3)", "(2^2000) km"],
    ids=lambda text: ascii(text[:12]),
)  # fmt: skip
def test_huge_or_odd_answers_equal_only_themselves(text):
    assert same_answer(text, text)
    assert not same_answer(text, "sqrt(2) m")


PIECES = [*"0123.,-+*/^()[]{}$%= xemi½²ß", r"\frac", r"\sqrt", "e999", " km", " and ", "one "]
answers = st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=10)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(answers, answers)
def test_any_text_compares_the_same_both_ways(a, b):
    assert same_answer(a, b) is same_answer(b, a)
