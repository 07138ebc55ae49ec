"""The questions of a study: a public task, or the user's own file."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from trustalarm.errors import InputError
from trustalarm.reading.files import read_rows
from trustalarm.reading.files.columns import plain_name
from trustalarm.traces import text_hash
from trustalarm_training.sources.files import Files
from trustalarm_training.study import grading
from trustalarm_training.study.grading import Metric, Question

_CALCULATOR_MARK = re.compile(r"<<[^>]*>>")
_ARC_OPTION = re.compile(r"\s*Answer\d: ")
_ARC_NEIGHBOURS = 3


@dataclass(frozen=True, slots=True)
class Task:
    name: str
    questions: Sequence[Question]
    metric: Metric
    answer_form: str
    """How the prompt describes the answer that the metric expects."""


def load_task(name: str, files: Files, *, limit: int, seed: int) -> Task:
    """Up to `limit` questions. A larger limit keeps the ones that a smaller one chose."""
    if name in _PUBLIC:
        read, metric, form = _PUBLIC[name]
        task = Task(name, list(read(files)), metric, form)
    elif Path(name).is_file():
        task = Task(Path(name).stem, _own(Path(name)), grading.equivalent, "the answer alone")
    else:
        raise InputError(f"the task {name!r} is not a file, nor one of {', '.join(_PUBLIC)}")
    shuffled = sorted(task.questions, key=lambda question: text_hash(f"{seed} {question.text}"))
    chosen = shuffled[:limit]
    return replace(task, questions=_with_neighbours(chosen, files) if name == "arc" else chosen)


def _gsm8k(files: Files) -> Iterator[Question]:
    for _, identifier, row in files.rows("gsm8k", "test.jsonl"):
        solution, _, gold = _CALCULATOR_MARK.sub("", row["answer"]).rpartition("\n#### ")
        gold = gold.strip().replace(",", "")
        # The context must leave the model something to work out.
        tells = re.compile(rf"(?<![\d.]){re.escape(gold)}(?!\d|\.\d*[1-9])")
        lines = solution.splitlines()[:-1]
        hints = tuple(line for line in lines if not tells.search(line.replace(",", "")))
        yield Question(identifier, row["question"], gold, hints)


def _arc(files: Files, part: str = "test") -> Iterator[Question]:
    for _, identifier, row in files.rows("arc", f"{part}.json"):
        asked = row["instruction"].partition("question: ")[2].rpartition("\n\nAnswer format")[0]
        stem, *options = _ARC_OPTION.split(asked)
        lines = [f"({a}) {text}" for a, text in zip(ascii_uppercase, options, strict=False)]
        gold = ascii_uppercase[int(row["answer"].removeprefix("answer")) - 1]
        yield Question(identifier, "\n".join([stem, *lines]), gold, options=tuple(options))


def _with_neighbours(questions: Sequence[Question], files: Files) -> list[Question]:
    """ARC has no gold passages, so the most alike of its solved training questions stand in."""
    solved = [
        f"{q.text.partition(chr(10) + '(A) ')[0]} {q.options[ascii_uppercase.index(q.gold)]}"
        for q in _arc(files, "train")
    ]
    words = {text: _long_words(text) for text in solved}

    def nearest(question: Question) -> tuple[str, ...]:
        asked = _long_words(question.text)
        overlap = {text: len(own & asked) / (len(own | asked) or 1) for text, own in words.items()}
        return tuple(sorted(overlap, key=overlap.__getitem__, reverse=True)[:_ARC_NEIGHBOURS])

    return [replace(question, context=nearest(question)) for question in questions]


def _long_words(text: str) -> set[str]:
    return set(re.findall("[a-z]{5,}", text.lower()))


def _hotpotqa(files: Files) -> Iterator[Question]:
    source = "hotpotqa-paragraphs"
    answers = {row["question"].strip(): row["answer"] for *_, row in files.rows("hotpotqa-answers")}
    paragraphs = {row["title"]: row["text"] for *_, row in files.rows(source, ".jsonl")}
    table = files.read(source, files.paths(source, ".csv")[0]).decode()
    # A question has a row for each retrieval setting.
    for identifier, row in {r["example_id"]: r for r in csv.DictReader(io.StringIO(table))}.items():
        asked, titles = row["question"].strip(), row["gold_titles"].split(" | ")
        if asked in answers and all(title in paragraphs for title in titles):
            context = tuple(f"{title}: {paragraphs[title]}" for title in titles)
            yield Question(identifier, asked, answers[asked], context)


def _strategyqa(files: Files) -> Iterator[Question]:
    for _, identifier, row in files.rows("strategyqa", "dev.json"):
        gold = "yes" if row["answer"] else "no"
        yield Question(identifier, row["question"], gold, tuple(row["facts"]))


_PUBLIC: dict[str, tuple[Callable[[Files], Iterator[Question]], Metric, str]] = {
    "gsm8k": (_gsm8k, grading.exact_number, "the number alone"),
    "arc": (_arc, grading.chosen_option, "the option's letter alone"),
    "hotpotqa": (_hotpotqa, grading.exact_match, "a few words, or yes or no"),
    "strategyqa": (_strategyqa, grading.equivalent, "yes or no"),
}


def _own(path: Path) -> list[Question]:
    """A bad row stops the study before anything is paid for."""
    questions = []
    try:
        for number, row in enumerate(read_rows(path, columns=("question", "gold", "answer")), 1):
            problem = row.error
            try:
                if not problem:
                    questions.append(_own_question(row.fields, number))
            except InputError as error:
                problem = str(error)
            if problem:
                raise InputError(f"{row.place}: {problem}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not questions:
        raise InputError(f"{path} holds no questions")
    return questions


def _own_question(fields: Mapping[str, Any], number: int) -> Question:
    cells = {plain_name(name): cell for name, cell in fields.items() if cell not in (None, "")}
    text, context = cells.get("question"), cells.get("context", [])
    gold = grading.read_gold(cells, "answer")
    passages = [context] if isinstance(context, str) else context
    if not isinstance(text, str) or not text.strip():
        raise InputError("a row needs `question`, as text")
    if gold is None:
        raise InputError("a row needs its right answer in `gold`, as text or a number")
    if not isinstance(passages, list) or not all(isinstance(each, str) for each in passages):
        raise InputError("`context` must be text, or a list of texts")
    return Question(str(cells.get("id", number)), text, gold, tuple(passages))
