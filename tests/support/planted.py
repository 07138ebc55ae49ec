"""A scripted model and judge whose effects are known, for studies and reports."""

import json
import re

import typer
from typer.testing import CliRunner

from support.chat_server import grades, judged_steps

QUESTIONS = 40
CUES = {
    "Context:": "rag",
    "review your reasoning": "self-critique",
    "Verify each step": "verification",
    "Name the concepts": "high-lift",
    "feel unsure": "low-lift",
}
SLIPS = {
    "weak": {"plain": 20, "rag": 4, "self-critique": 32},
    "middling": {"plain": 14, "rag": 6, "self-critique": 26},
    "strong": {"plain": 8, "rag": 8, "self-critique": 20},
}
"""How many of the questions, from the first, each model gets a sum wrong in. Others: as plain."""
MISREADS = {"weak": 0, "middling": 4, "strong": 8}


def write_questions(path, count=QUESTIONS):
    rows = (
        {"question": f"A box holds 14 pens. How many are in {n} boxes?", "gold": n * 14}
        | {"context": "Multiply the boxes by the pens in each."}
        for n in range(11, 11 + count)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def call_of(body):
    prompt = body["messages"][-1]["content"]
    condition = next((name for cue, name in CUES.items() if cue in prompt), "plain")
    return body["model"], condition, int(re.search(r"in (\d+) boxes", prompt)[1])


def model(body):
    """One answer in four is wrong. Only right ones plan, and only wrong ones are unsure."""
    name, condition, boxes = call_of(body)
    number, right = boxes - 11, (boxes - 11) % 4 != 3
    slips = number < SLIPS[name].get(condition, SLIPS[name]["plain"])
    misreads = condition == "rag" and number < MISREADS[name]
    opening = "My plan is to count and then multiply." if right else "I am not sure about this."
    return "\n".join(
        [
            f"1. {opening}",
            f"2. Each {'crate' if misreads else 'box'} holds 14 pens.",
            f"3. {boxes} * 14 = {boxes * 14 + 2 * slips}",
            f"4. Final answer: {boxes * 14 + (not right)}",
        ]
    )


def judge(body):
    steps = judged_steps(body)
    boxes, total = map(int, re.search(r"(\d+) \* 14 = (\d+)", steps[2]).groups())
    behavior = "planning" if "plan" in steps[0] else "uncertainty_acknowledgment"
    modes = ["context_misread"] if "crate" in steps[1] else []
    sound = int(boxes * 14 == total)
    return grades(1, 1, sound, 1, behaviors={behavior: [1]}, failure_modes=modes)


def script(body):
    return judge(body) if body["model"] == "judge" else model(body)


def run(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
