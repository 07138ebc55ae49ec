import json

import pytest

from support.toy_training import toy_row
from trustalarm import InputError
from trustalarm.chain import Step
from trustalarm.request import Request
from trustalarm.traces import StepScore, Trace, make_labels
from trustalarm_training.own_traces import read_examples, split_own


def examples_in(tmp_path, *rows):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return read_examples(path)


def test_each_kind_of_label_is_read(tmp_path):
    request = Request(question="Why?", reasoning="It rains. So it is dry. So we walk.")
    steps = [Step("It rains."), Step("So it is dry."), Step("So we walk.")]
    labels = make_labels(request, steps, [StepScore(1), StepScore(0), StepScore(0.5)], by=["a"])
    judged, stepwise, by_chain, by_answer = examples_in(
        tmp_path,
        Trace(request, labels=labels).to_dict(),
        {"prompt": "Why?", "completions": ["A.", "B."], "labels": [True, False]},
        {"reasoning": "It rains.", "flawed": "no"},
        {"reasoning": "It rains.", "correct": False},
        {"reasoning": "Nobody labelled this."},
    )
    assert (judged.step_scores, judged.first_flaw, judged.ris) == ((1, 0, 0.5), 1, 0.5)
    assert (stepwise.step_scores, stepwise.target) == ((1, 0), True)
    assert (by_chain.target, by_answer.target) == (False, True)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"prompt": "Q", "completions": ["A.", "B."], "labels": [True]}, "one for each step"),
        ({"prompt": "Q", "completions": ["A."], "labels": ["good"]}, "true, false"),
        ({"prompt": "Q", "completions": "A.", "labels": [True]}, "list of steps"),
        ({"prompt": "Q", "steps": ["A."], "labels": [True]}, "completions: must be a list"),
        ({"completions": ["A."], "labels": [True]}, "prompt: must be text"),
        ({"reasoning": "A.", "correct": "partly"}, "correct: must be"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        examples_in(tmp_path, toy_row(0, False), row)


def test_a_file_with_no_labels_says_how_to_get_them(tmp_path):
    with pytest.raises(InputError, match="trustalarm label"):
        examples_in(tmp_path, {"reasoning": "It rains."})


def test_a_question_stays_in_one_split_and_templated_ones_do_not_merge(tmp_path):
    template = "You are a careful assistant. " * 10
    rows = [
        {"question": f"{template}Case {number}", "reasoning": "It rains.", "flawed": flawed}
        for number in range(60)
        for flawed in (True, False)
    ]
    questions = [{e.stem for e in split} for split in split_own(examples_in(tmp_path, *rows))]
    assert all(questions)
    assert sum(map(len, questions)) == 60


def test_too_few_questions_are_refused(tmp_path):
    with pytest.raises(InputError, match="2 labelled questions are too few"):
        split_own(examples_in(tmp_path, toy_row(0, False), toy_row(1, True)))
