import pytest

from support.maths import findings, measured, standing

# A template, a right ending and a wrong one.
CLAIMS = [
    # An expression keeps its value
    ("Expanding, $(x+3)^2 = {}$.", "x^2 + 6x + 9", "x^2 + 3x + 9"),
    ("(a + b)^2 = {}", "a^2 + 2ab + b^2", "a^2 + b^2"),
    ("(x - 2)(x + 5) = {}", "x² + 3x - 10", "x² + 3x + 10"),
    ("Distribute: 3(x + 4) = {}.", "3x + 12", "3x + 4"),
    ("-2(y - 3) = {}", "-2y + 6", "-2y - 6"),
    ("Factoring, x^2 - 5x + 6 = {}.", "(x - 2)(x - 3)", "(x - 1)(x - 6)"),
    ("Combining like terms, 3x + 4x = {}.", "7x", "12x"),
    ("Simplify: 2x + 3 + 4x - 1 = {}", "6x + 2", "6x + 4"),
    (r"This simplifies as $x^2 \cdot x^3 = {}$.", "x^5", "x^6"),
    (r"Simplifying, $\frac{{x^2 - 9}}{{x - 3}} = {}$.", "x + 3", "x - 3"),
    (r"Completing the square, $x^2 + 6x + 5 = {}$.", "(x+3)^2 - 4", "(x+3)^2 + 5"),
    ("$f(x) = 2(x + 1) + 3x = {}$", "5x + 2", "5x + 1"),
    (
        "\\begin{{align*}}\n(2x+1)^2 &= (2x+1)(2x+1) \\\\\n&= {}\n\\end{{align*}}",
        "4x^2+4x+1",
        "4x^2+2x+1",
    ),
    ("\\[ 3r + 2(r - 4) \\]\nThis simplifies to:\n\\[ {} \\]", "5r - 8", "5r - 4"),
    ("Expanding (x + 2)^2 gives {}.", "x^2 + 4x + 4", "x^2 + 4"),
    ("2(x + 3) - x simplifies to {}.", "x + 6", "x + 3"),
    # An equation keeps its solutions
    ("3x + 5 = 20\n3x = {}", "15", "25"),
    ("3x + 5 = 20, so 3x = {}.", "15", "25"),
    ("We have 3x = 15.\nDivide by 3: x = {}.", "5", "4"),
    (r"$2(x - 1) = x + 7 \implies x = {}$", "9", "8"),
    ("x/4 = 6. Multiplying both sides by 4 gives x = {}.", "24", "1.5"),
    ("0.2p = 30\np = 30 / 0.2\np = {}", "150", "60"),
    ("x^2 + 2x = 15. Rearranging gives x^2 + 2x {} 15 = 0.", "-", "+"),
    ("x^2 - 5x + 6 = 0. Factoring: {} = 0.", "(x - 2)(x - 3)", "(x + 2)(x + 3)"),
    ("2x + 3y = 12. Solving for y: y = {}.", "4 - 2x/3", "4 - 2x"),
    (r"$\sqrt{{x + 1}} = 3$. Squaring both sides, $x + 1 = {}$.", "9", "6"),
    (r"$2^n = 32$, so $n = {}$.", "5", "6"),
    ("-2x > 6. Dividing by -2 gives x {} -3.", "<", ">"),
    ("2x + 3 < 11. Subtract 3 from both sides: 2x < {}.", "8", "14"),
    # A solution satisfies its equation
    ("x^2 - 5x + 6 = 0, so x = 2 or x = {}.", "3", "4"),
    ("(x - 3)(x + 1) = 0. The solutions are x = 3 and x = {}.", "-1", "1"),
    (
        r"$m^2 + 6m - 3 = 0$. By the quadratic formula, we get $m = -3 \pm {}$.",
        r"2\sqrt{3}",
        r"\sqrt{6}",
    ),
    ("We know x + y = 10 and x - y = 2. So x = {} and y = 4.", "6", "7"),
    # Known values are put in rightly
    ("Let f(x) = x^2 + 1. Then f(3) = {}.", "10", "7"),
    ("y = 2x + 1. Substituting x = 3 gives y = {}.", "7", "9"),
]

SOUND = [
    "We have x^2 = 2x + 3, so (x - 3)(x + 1) = 0.\nHence x = 3 or x = -1.",
    "By Pythagoras, (x + 3)^2 = x^2 + 49.\nExpanding: x^2 + 6x + 9 = x^2 + 49.\n6x = 40",
    "The ages give 2(x + 5) = 2x + y.",
    "In five years, 3(x + 5) = 4x + 5.",
    "Set the areas equal: (x + 2)(x - 1) = x^2 + 4.",
    "The two equations are:\nc + d = 180\n2c + d = 304",
    "x + y = 10\nx - y = 2\nAdding, 2x = 12\nx = 6\ny = 4",
    "2l + 4w = 96 and 2l + w = 66.\nSubtracting: (2l + 4w) - (2l + w) = 96 - 66",
    "|x + 3| = 6 has two cases:\nx + 3 = 6\nx + 3 = -6",
    "(x - 1)(x + 2) = 0\nx - 1 = 0\nx + 2 = 0",
    "x^2 = 9, so x = 3.",
    "x^2 = -4, so x = 2i for complex x.",
    "sqrt(x + 2) = x. Squaring, x + 2 = x^2. So x = 2 or x = -1.",
    "3x = 10, so x = 3.33.",
    "2k ≥ 5, so k ≥ 3.",
    "6x = 180 degrees, so x = 30.",
    "3x = 1 hour. Thus 3x = 60 minutes.",
    "x = (5 + 1)/2\nx = (5 - 1)/2",
    "For 3x = 15, try x = 4. That gives 12, which is too small.",
    "Let y = x^2. Then y = 4 when x = 2.",
    "Since x + y = 1000, $x^2 - y^2 = (x + y)(x - y) = 1000(x - y)$.",
    "With $z^5 = 1$, we simplify $z^6 + z = z + z = 2z$.",
    r"$\frac{a}{b} = \frac{b}{c} = \frac{c}{a}$",
    r"$\log_6 (x-7)^{1/2} = \frac{1}{2} \log_6 (x-7)$",
    r"$y = \sqrt{x^2 - 20x + 100} = x - 10$",
    r"$y = e^x(x+1) - e^x = xe^x$",
    r"$y = \sin^2 t + \cos^2 t + t = 1 + t$",
    r"$\frac{dy}{dx} = 2x$. Then $\frac{d^2y}{dx^2} = 2$.",
    r"$v = 20.0 m/s / 15.0 s = 1.333 m/s^2$",
    "x = 1/2y + 1/2y = y",
    "n = n + 1",
    "Solve for x: -14 = x + 2 -16 = x. So, x = -16.",
    r"$y = \sin t(2\cos t - 1) = 2\sin t\cos t - \sin t$",
    "sqrt[x^2 + y^2] = 8 => x^2 + y^2 = 64",
    "Substitute z = 1:\nxy - 1 = 14 => xy = 15\ny^2 - x = 14",
    "We have two equations:\nP = (x - 1)(x - 4) + R\nP = (x - 2)(x - 3) + 2R",
    "Both conditions hold:\n0.09x ≥ 1\n0.08x ≥ 1",
    r"$H = j^2 + 3j + 4 = -1 + 3j + 4$",
    "count = 3 + 4\ncount = count * 2",
    "Let f(x) = x + 1, so f(2) = 3. Now let f(x) = 2x, so f(2) = 4.",
    r"$3x \equiv 1 \pmod 7$, so $x = 5$.",
    "x^2 - 4x + 3 = 0 has its vertex at x = 2.",
]


@pytest.mark.parametrize(("template", "right", "wrong"), CLAIMS)
def test_a_rewriting_is_checked(template, right, wrong):
    assert findings(template.format(right)) == []
    assert len(standing(template.format(wrong))) == 1


@pytest.mark.parametrize("text", SOUND)
def test_equations_systems_and_cases_are_no_slips(text):
    assert standing(text) == []


def test_an_equation_is_followed_from_step_to_step():
    steps = ["Subtract 5 from both sides: 3x = 15.", "Divide by 3: x = 4.", "The answer is 4."]
    (finding,) = standing(steps, "Solve 3x + 5 = 20.")
    assert (finding.step, finding.check, finding.quote) == (1, "algebra", "x = 4")
    assert finding.message == "3x = 15 gives x = 5, not 4"


@pytest.mark.parametrize(
    ("question", "template", "right", "wrong"),
    [
        ("Solve 3x + 5 = 20.", "Subtract 5 from both sides: 3x = {}.", 15, 25),
        ("Solve 3x + 5 = 20.", "x = {}", 5, 4),
        ("Solve 3x + 5 = 20.", "After a little thought, the solution is x = {}.", 5, 4),
        ("Find x if 2x - 7 = 11.", "Undoing each operation in turn leaves x = {}.", 9, 2),
        ("Solve x + y = 10 and x - y = 2.", "By elimination, x = {} and y = 4.", 6, 7),
    ],
)
def test_the_question_s_own_equations_count(question, template, right, wrong):
    assert findings(template.format(right), question) == []
    assert len(standing(template.format(wrong), question)) == 1


def test_an_equation_in_the_question_is_no_identity():
    assert standing("Expand: (x + 3)^2 = x^2 + 3x + 9", "Solve (x+3)^2 = x^2+3x+9.") == []


def test_only_the_step_that_goes_wrong_is_blamed():
    steps = ["3x + 5 = 20", "3x = 24", "x = 8"]
    assert [finding.step for finding in standing(steps, "Solve 3x + 5 = 20.")] == [1]


def test_padding_does_not_use_up_the_search_for_roots():
    padding = [f"Given x^3 = {n**3}, dividing by x gives x^2 = {n**2}." for n in range(2, 400)]
    assert [f.step for f in standing([*padding, "Now 3y = 15, so y = 4."])] == [len(padding)]


def test_sound_working_is_counted():
    steps = ["2(x + 1) = 2x + 2", "Now 3y + 5 = 20", "3y = 15"]
    assert measured("identities", steps) == [1, 0, 0]
    assert measured("rewrites", steps) == [0, 0, 1]


def test_a_derivative_is_no_fraction():
    assert findings(r"So $y = \frac{d}{dx}(x^2 + 3x) = 2x + 3$.") == []
    assert len(standing(r"So $y = \frac{d}{2}(d + 4) = 0.5d^2 + 3d$.")) == 1
