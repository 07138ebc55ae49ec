import json

import pytest

from trustalarm_training.sources.files import Files
from trustalarm_training.study.grading import Question, chosen_option, exact_match, exact_number
from trustalarm_training.study.tasks import load_task


def arc_row(stem, right):
    options = "Answer1: a magnet Answer2: a cork Answer3: a candle"
    asked = f"Please choose the correct answer to the question: {stem}\n\n{options}"
    return {"instruction": f"{asked}\n\nAnswer format: answer1/answer2", "answer": f"answer{right}"}


WORKING = (
    "A tray has 2*3=<<2*3=6>>6 buns.\nSo 200 trays hold 1,200 buns.\nNone is sold.\n#### 1,200"
)
CONTENTS = {
    ("gsm8k", "test.jsonl"): [{"question": "How many buns?", "answer": WORKING}],
    ("arc", "test.json"): [arc_row("Which floats on water?", 2)],
    ("arc", "train.json"): [arc_row("Which burns?", 3), arc_row("What floats in water?", 2)],
    ("hotpotqa-answers", "dev.json"): [{"question": "Who built Orla? ", "answer": "Ida Venn"}],
    ("hotpotqa-paragraphs", ".jsonl"): [{"title": t, "text": f"On {t}."} for t in "ABC"],
    ("hotpotqa-paragraphs", ".csv"): "example_id,question,gold_titles\n"
    + "1,Who built Orla?,A | C\n" * 2,
    ("strategyqa", "dev.json"): [{"question": "Do eels fly?", "answer": False, "facts": ["No."]}],
}


class OwnFiles(Files):
    """Our own rows, in the layouts of the pinned files."""

    def read(self, source, path):
        found = next(v for (s, end), v in CONTENTS.items() if s == source and path.endswith(end))
        return (found if isinstance(found, str) else json.dumps(found)).encode()


@pytest.mark.parametrize(
    ("name", "gold", "context"),
    [
        ("gsm8k", "1200", ("A tray has 2*3=6 buns.",)),
        ("arc", "B", ("What floats in water? a cork", "Which burns? a candle")),
        ("hotpotqa", "Ida Venn", ("A: On A.", "C: On C.")),
        ("strategyqa", "no", ("No.",)),
    ],
)
def test_a_public_task_has_its_gold_answer_and_context(name, gold, context):
    task = load_task(name, OwnFiles(), limit=5, seed=0)
    (question,) = task.questions
    assert (question.gold, question.context) == (gold, context)
    assert task.metric(gold, question)["correct"]
    assert not task.metric("", question)["correct"]


def test_a_spreadsheet_is_a_task(tmp_path):
    (tmp_path / "own.csv").write_text("Question;Answer\nHalf of 1?;0.5\n")
    task = load_task(str(tmp_path / "own.csv"), Files(), limit=5, seed=0)
    assert task.metric("1/2", task.questions[0]) == {"correct": True}


@pytest.mark.parametrize(
    ("metric", "gold", "right", "wrong"),
    [
        (exact_number, "1200", ["$1,200.00", "1{,}200 buns", "6 * 200 = 1200"], ["1200.4", "12"]),
        (exact_number, "-5", ["−5", "-$5"], ["5"]),
        (chosen_option, "B", ["B", "b", "(B) a cork", "Option B", "A cork"], ["A", "Both", "C."]),
        (exact_match, "The Tane", ["tane.", "a Tane"], ["Tane river"]),
    ],
)
def test_metrics(metric, gold, right, wrong):
    question = Question("", "", gold, options=("a magnet", "a cork"))
    assert [a for a in right + wrong if metric(a, question)["correct"]] == right


def test_hotpotqa_f1_gives_part_marks_except_on_yes_and_no():
    assert exact_match("the Tane river", Question("", "", "Tane"))["f1"] == 0.6667
    assert exact_match("no way", Question("", "", "no"))["f1"] == 0
