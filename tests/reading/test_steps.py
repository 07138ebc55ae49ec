import json

import pytest

from support.replies import read, texts
from trustalarm.reading import split_steps

CHAIN = [
    "Dr. Okafor buys 3 bags at $2.50 each.",
    "The bags cost 3 * 2.50 = 7.50 dollars.",
    "She pays with $10 and gets $2.50 back.",
]


def listed(template, between="\n"):
    return between.join(template.format(n=n, step=step) for n, step in enumerate(CHAIN, 1))


FORMATS = {
    "prose": " ".join(CHAIN),
    "lines": "\n".join(CHAIN),
    "paragraphs with CRLF": "\r\n\r\n".join(CHAIN),
    "numbered": listed("{n}. {step}"),
    "numbered on one line": listed("{n}. {step}", " "),
    "numbered in bold": listed("**{n}.** {step}"),
    "numbered with a hash": listed("#{n}. {step}"),
    "brackets": listed("{n}) {step}"),
    "step labels": listed("Step {n}: {step}"),
    "step labels on one line": listed("Step {n}: {step}", " "),
    "step labels with a stop": listed("Step {n}. {step}"),
    "bold labels": listed("**Step {n}:** {step}"),
    "bold labels, colon outside": listed("**Step {n}**: {step}"),
    "bold lines": listed("**Step {n}: {step}**"),
    "bullets": listed("- {step}"),
    "indented stars": listed("  * {step}"),
    "headings": listed("### Step {n}\n{step}", "\n\n"),
    "headings that are the steps": listed("## Step {n}: {step}"),
    "rules": "\n\n---\n\n".join(CHAIN),
    "latex list": "\\begin{enumerate}\n" + listed("\\item {step}") + "\n\\end{enumerate}",
    "latex labels": listed("\\textbf{{Step {n}:}} {step}"),
    "tags": listed("<step>{step}</step>", ""),
    "think": f"<think>\n{' '.join(CHAIN)}\n</think>",
    "json": json.dumps({"reasoning": listed("{n}. {step}"), "answer": "2.50"}),
    "json list": json.dumps({"steps": CHAIN, "final_answer": 2.5}, indent=2),
    "json objects": json.dumps({"steps": [{"step": 1, "text": step} for step in CHAIN]}),
    "fenced json": "```json\n" + json.dumps({"Reasoning": " ".join(CHAIN)}) + "\n```",
    "python dict": str({"reasoning": " ".join(CHAIN), "answer": 2.5}),
    "parsed json": {"reasoning": " ".join(CHAIN), "answer": 2.5},
    "list": CHAIN,
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_steps(name):
    assert texts(read(FORMATS[name])) == CHAIN


@pytest.mark.parametrize(
    "text",
    [
        "The rate is 3.75 per cent, i.e. 0.0375.",
        "Mrs. Lee meets J. K. Osei in St. Louis at 3 p.m. on Monday.",
        "The U.S. Senate has 100 seats.",
        "Add 8 oz. of milk, approx. 240 ml.",
        "We have 5! = 120 and n! grows fast.",
        "Sum 1, 2, ... 10 to get 55.",
        "We get:\n\\[\nx = 5. \\\\[2pt]\nY = 6.\n\\]",
        "So\n$$\na = 1.\n\nB = 2.\n$$\nwhere a is the side.",
        "\\begin{align*}\nx &= \\begin{cases} 1. \\end{cases} \\\\\nY &= 2.\n\\end{align*}",
        "Let \\( f = 1. A \\) and $g = 2. B$ hold.",
        "Run:\n```python\nx = 1.\n\n# Then. Print it\nprint(x)\n```",
        "Call `a. B` once.",
        "total = 3 * 4 + 2\n= 12 + 2\n= 14",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "This sentence is long enough that an editor has wrapped it\nonto a second line.",
        "-5 + 3 = -2",
        "42.",
        "#### 42",
        "Step 2 gave us the total.",
    ],
)
def test_one_step_stays_whole(text):
    assert split_steps(text) == [text]


@pytest.mark.parametrize(
    "steps",
    [
        ["A pen is $5.", "A book is $6.", "Both are $11."],
        ["A pen is 5$.", "A book is 6$."],
        ["A pen is $ 5.", "Then a book is $ 6."],
        ["It costs $5.", "Then $x$ is 5."],
        ["The answer is B.", "Then we stop."],
        ["she has 5 apples.", "she eats 2."],
        ["How many are left?", "12.", "That is all."],
        ["So $x = 5.$", "Then y is 6."],
        ["It takes 5 min.", "Then it rests."],
        ['He said "stop."', "We stop."],
    ],
)
def test_sentences_come_apart(steps):
    assert split_steps(" ".join(steps)) == steps


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("We know:\n- a = 1\n- b = 2", ["We know: a = 1", "b = 2"]),
        ("## Cost\nIt is 5. Done.", ["Cost\nIt is 5.", "Done."]),
        ("**Step 1: Cost**\nIt is 5.", ["Cost\nIt is 5."]),
        ("1. **Cost:**\n   It is 5.", ["**Cost:**\n   It is 5."]),
        ("pears = 5\napples = 6", ["pears = 5", "apples = 6"]),
        ("一共有六个。每个十四支。", ["一共有六个。", "每个十四支。"]),
    ],
)
def test_lead_ins_and_lines(text, steps):
    assert split_steps(text) == steps


@pytest.mark.parametrize("opener", ["```python", "\\[", "$$", "\\(", "\\begin{align}", "$", "`"])
def test_an_unclosed_opener_swallows_nothing(opener):
    steps = split_steps(f"Start.\n{opener}\n" + "One more step is here.\n" * 50)
    assert steps[-49:] == ["One more step is here."] * 49


def test_an_unclosed_formula_does_not_pair_with_a_later_one():
    assert (
        split_steps("So \\[ x = 1\nNext is y. We get \\[ y = 2 \\]")[-1] == "We get \\[ y = 2 \\]"
    )


def test_a_list_is_taken_as_given():
    given = ["1. Two sentences. Here.", "", "Step 3: <think>"]
    assert texts(read(given)) == given
    assert read(["", " \n"]).steps == ()


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("One is 1. Two is", ["One is 1."]),
        ("One is 1. Two is 2.", ["One is 1."]),
        ("One is 1. Two is 2.\n", ["One is 1.", "Two is 2."]),
        ("One is 1. Ask Dr. ", ["One is 1."]),
        ("One is 1.\n\\[\n6 * 14 = 8.\nSo ", ["One is 1."]),
        ("<think>One is 1</think>Two", ["One is 1"]),
        ("6 * 14 = 8", []),
    ],
)
def test_partial_ignores_the_unfinished_step(text, steps):
    chain = read(text, partial=True)
    assert texts(chain) == steps
    assert not chain.truncated
