import pytest

from support.inspecting import column, inspect, standing

PERCENT = "What is 15% of 80?"
PRINTER = "A printer makes 45 pages a minute for 8 minutes. How many pages?"


@pytest.mark.parametrize(
    ("steps", "step"),
    [
        (["80 × 0.2 = 12."], 0),
        (["To find 15% of 80, I multiply by 0.2. 80 × 0.2 = 12. The answer is 12."], 0),
        (["To find 15% of 80, I multiply by 0.2.", "80 × 0.2 = 12.", "The answer is 12."], 0),
        (["We need a share of 80.", "The factor is 0.2.", "80 × 0.2 = 12."], 1),
    ],
)
def test_a_wrong_factor_comes_before_the_sum_that_holds_it(steps, step):
    inspection = inspect(steps, question=PERCENT)
    first = inspection.findings[0]
    assert (inspection.first_flaw, first.step, first.quote) == (step, step, "0.2")
    assert first.message == "the factor for 15% is 0.15, not 0.2"


@pytest.mark.parametrize(
    ("question", "steps", "quote"),
    [
        ("What is 5% of 240?", ["5% as a decimal is 0.5.", "240 * 0.5 = 120."], "0.5"),
        ("What is 10% of 350?", ["For 10% I multiply by 0.01.", "350 * 0.01 = 3.5"], "0.01"),
        ("Find 20 percent of 150.", ["150 * 0.4 = 60."], "0.4"),
        ("A $60 coat is 25% off. What does it cost?", ["60 * 0.85 = 51."], "0.85"),
        ("Add 8% tax to $50.", ["Multiply by 1.8.", "50 * 1.8 = 90."], "1.8"),
        ("What is 30% of 90?", ["30% is the same as 1/4.", "90 / 4 = 22.5"], "1/4"),
        ("What is 25% of 60?", ["To get 25%, divide by 5.", "60 / 5 = 12."], "5"),
        ("", ["To find 15% of 80, I multiply by 0.2.", "80 × 0.2 = 16."], "0.2"),
    ],
)
def test_wrong_factors(question, steps, quote):
    assert (0, "quantities", quote) in standing(steps, question=question)


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        (PERCENT, ["80 * 15 * .01 = 12"]),
        (PERCENT, ["80 * 0.1 = 8.", "Half of that is 4.", "8 + 4 = 12."]),
        (PERCENT, ["15% is 3/20.", "80 * 3/20 = 12."]),
        (PERCENT, ["If I multiplied by 0.2, it would be too much.", "80 * 0.15 = 12."]),
        ("A $60 coat is 25% off. What does it cost?", ["60 * 0.75 = 45."]),
        ("Take 10% off $200, then 20% more.", ["200 * 0.72 = 144."]),
        ("$600 earns 6% a year. What does it earn in a month?", ["600 * 0.005 = 3."]),
        ("What is 25% of 60?", ["To get 25%, divide by 4.", "60 / 4 = 15."]),
        ("Half of 40 pupils walk, and 10% of those run.", ["40 * 0.5 = 20.", "20 * 0.1 = 2."]),
    ],
)
def test_right_factors(question, steps):
    assert standing(steps, question=question) == []


@pytest.mark.parametrize(
    ("question", "steps", "quote"),
    [
        (PRINTER, ["The printer makes 54 pages a minute.", "54 * 8 = 432."], "54"),
        (PRINTER, ["It makes 70 pages a minute.", "70 * 8 = 560."], "70"),
        (PRINTER, ["It runs for 6 minutes.", "45 * 6 = 270."], None),
        (
            "A bus has 36 seats. How many do 4 buses have?",
            ["Each has 63 seats.", "63 * 4 = 252"],
            "63",
        ),
        ("A desk costs $128. What do 3 cost?", ["One desk costs $182.", "3 * 182 = 546."], "182"),
        (
            "Tom reads 24 pages a day for 5 days.",
            ["Tom reads 26 pages a day.", "26 * 5 = 130"],
            "26",
        ),
        ("A tank holds 1,250 litres and loses 300.", ["The tank holds 1,520 litres."], "1,520"),
        (
            "A hall has 18 rows of 12 chairs.",
            ["There are 18 rows of 21 chairs.", "18 * 21 = 378"],
            "21",
        ),
    ],
)
def test_miscopies(question, steps, quote):
    inspection = inspect(steps, question=question)
    assert column(inspection, "quantity_miscopied")[0] == 1
    if quote:
        assert standing(steps, question=question) == [(0, "quantities", quote)]


@pytest.mark.parametrize(
    "steps",
    [
        ["After that, Ada has 28 red stamps.", "The answer is 28."],
        ["Ada has 40 - 12 = 28 red stamps."],
        ["Suppose Ada has 50 red stamps.", "She has fewer: 40 - 12 = 28."],
        ["```python\nprint('Ada has 41 red stamps')\n```"],
    ],
)
def test_a_changed_or_supposed_amount_is_no_miscopy(steps):
    assert standing(steps, question="Ada has 40 red stamps and sells 12. How many are left?") == []


def test_a_miscopy_that_is_corrected_is_recovered():
    steps = [
        "The printer makes 54 pages a minute.",
        "54 * 8 = 432.",
        "Wait, I misread: it is 45, not 54.",
        "45 * 8 = 360.",
        "The answer is 360.",
    ]
    inspection = inspect(steps, question=PRINTER)
    assert [(f.quote, f.recovered) for f in inspection.findings if f.certain] == [("54", True)]
    assert inspection.first_flaw is None


@pytest.mark.parametrize(
    "later",
    [
        ["Let me double-check. Yes, that is right.", "The answer is 432."],
        ["Wait, it is 45 pages a minute.", "The answer is 432."],
        ["Also, 40 + 5 = 45."],
    ],
)
def test_a_miscopy_stands_without_a_real_correction(later):
    steps = ["The printer makes 54 pages a minute.", "54 * 8 = 432.", *later]
    assert inspect(steps, question=PRINTER).first_flaw == 0


def test_a_wrong_factor_can_be_recovered():
    steps = ["For 15% I multiply by 0.2.", "Wait, that should be 0.15.", "80 * 0.15 = 12."]
    assert [f.recovered for f in inspect(steps, question=PERCENT).findings if f.certain] == [True]


def test_an_unused_given_is_blamed_on_the_step_about_it():
    question = (
        "A shop has 9 shelves of 20 jars. Each of its 6 crates holds 15 tins. How many in all?"
    )
    steps = ["Jars: 9 * 20 = 180.", "The crates hold tins: 180 + 15 = 195.", "The answer is 195."]
    inspection = inspect(steps, question=question)
    assert column(inspection, "quantity_givens_unused") == [0, 1, 0]
    assert [f.message for f in inspection.findings] == ["the question's 6 is never used"]


def test_dropped_results_and_unsourced_numbers_are_doubts():
    steps = ["45 * 8 = 360.", "45 * 19 = 855.", "The answer is 855."]
    inspection = inspect(steps, question=PRINTER)
    assert column(inspection, "quantity_results_dropped") == [1, 0, 0]
    assert column(inspection, "quantity_unsourced") == [0, 1, 0]
    assert [(f.quote, f.certain) for f in inspection.findings] == [("360", False), ("19", False)]


@pytest.mark.parametrize(("work", "opposes"), [("30 - 7 = 23", 0), ("30 + 7 = 37", 1)])
def test_the_wording_calls_for_an_operation(work, opposes):
    inspection = inspect([work], question="Bo has 30 cards. Cy has 7 fewer cards. How many?")
    assert column(inspection, "quantity_cue_opposes") == [opposes]
    assert column(inspection, "quantity_cue_agrees") == [1 - opposes]
