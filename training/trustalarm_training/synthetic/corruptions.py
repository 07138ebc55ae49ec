"""Flaws put into sound chains, with later values redone so that only the reasoning is wrong."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from trustalarm_training.example import Example
from trustalarm_training.synthetic.sums import (
    NUMBER,
    OPERATOR,
    carry_through,
    find_sums,
    substitute,
    value_of,
    written,
)

_CALCULATOR_MARK = re.compile(r"<<[^<>]*>>")
_TRIES = 6
_SECOND_THOUGHTS = (
    "Wait, that is wrong:",
    "Oops, I made a mistake.",
    "No, that's not right:",
    "Sorry, let me recalculate.",
    "Actually,",
    "Correction:",
)


class Edit(NamedTuple):
    step: int
    text: str
    changes: dict[float, float]
    """Values that the step and the later ones now get wrong."""
    redo_step: bool = True


Corruption = Callable[[Sequence[str], str, Random], Edit | None]


def _values(text: str) -> list[float]:
    return [value_of(number) for number in NUMBER.findall(text)]


def near_miss(value: float, rng: Random) -> float:
    digits = written(value)
    guesses = [value + rng.choice((-2, -1, 1, 2, 5, 10)), value * rng.choice((2, 10, 0.5))]
    if value.is_integer() and len(digits) > 1:
        guesses += [float(digits[:-2] + digits[-1] + digits[-2]), value + rng.choice((-10, 10))]
    return rng.choice([guess for guess in guesses if 0 < guess != value] or [value + 1])


def _pick_sum(steps: Sequence[str], rng: Random) -> tuple[int, int, int] | None:
    """A step, and the span of the left side of one of its sums."""
    sums = [(index, *found.left) for index, step in enumerate(steps) for found in find_sums(step)]
    return rng.choice(sums) if sums else None


def _edit_sum(rewrite: Callable[[str, list[float], Random], str]) -> Corruption:
    def corrupt(steps: Sequence[str], question: str, rng: Random) -> Edit | None:
        if (picked := _pick_sum(steps, rng)) is None:
            return None
        index, start, end = picked
        text = steps[index]
        known = _values(" ".join([question, *steps[:index]])) or [2.0]
        return Edit(index, text[:start] + rewrite(text[start:end], known, rng) + text[end:], {})

    return corrupt


def _other_operand(left: str, known: list[float], rng: Random) -> str:
    operands = _values(left)
    return substitute(left, {rng.choice(operands): rng.choice(known)}) if operands else left


def _other_operation(left: str, _: list[float], rng: Random) -> str:
    sign = rng.choice(list(OPERATOR.finditer(left)))
    times = "\\times" if "\\" in left else "*"
    options = {"+": ["-", times], "-": ["+"], "/": [times], "÷": ["×"], "\\div": [times]}
    return left[: sign.start()] + rng.choice(options.get(sign[0], ["/", "+"])) + left[sign.end() :]


def _dropped_term(left: str, _: list[float], rng: Random) -> str:
    signs = list(OPERATOR.finditer(left))
    return left[: signs[-1].start()].rstrip() if len(signs) > 1 else left


def _extra_term(left: str, known: list[float], rng: Random) -> str:
    sign = list(OPERATOR.finditer(left))[-1][0]
    space = " " if f" {sign} " in left else ""
    return space.join([left, sign, written(rng.choice(known))])


def _miscopied_given(steps: Sequence[str], question: str, rng: Random) -> Edit | None:
    """A given number, or the factor for a given percentage, is wrong from its first use on."""
    given = set(_values(question))
    given |= {value / 100 for value in given if f"{written(value)}%" in question}
    first_uses: dict[float, int] = {}
    for index, step in enumerate(steps):
        for value in _values(step):
            if value in given and value not in (0, 1, 2):
                first_uses.setdefault(value, index)
    if not first_uses:
        return None
    value, index = rng.choice(list(first_uses.items()))
    wrong = near_miss(value * 100, rng) / 100 if value < 1 else near_miss(value, rng)
    return Edit(index, steps[index], {value: round(wrong, 2)})


def _slip(steps: Sequence[str], _: str, rng: Random) -> Edit | None:
    if (picked := _pick_sum(steps, rng)) is None:
        return None
    index, _start, end = picked
    text = steps[index]
    stated = next(found.stated for found in find_sums(text) if found.left[1] == end)
    changes = {stated: near_miss(stated, rng)}
    return Edit(index, text[:end] + substitute(text[end:], changes), changes, redo_step=False)


def _stray_answer(steps: Sequence[str], _: str, rng: Random) -> Edit | None:
    values = _values(steps[-1])
    if len(values) != 1 or values[0] not in _values(" ".join(steps[:-1])):
        return None
    return Edit(len(steps) - 1, steps[-1], {values[0]: near_miss(values[0], rng)})


_CORRUPTIONS: dict[Corruption, float] = {
    _edit_sum(_other_operand): 4,
    _edit_sum(_other_operation): 4,
    _edit_sum(_dropped_term): 4,
    _edit_sum(_extra_term): 2,
    _miscopied_given: 1.5,
    _slip: 0.3,
    _stray_answer: 0.3,
}


def corrupted_pair(example: Example, rng: Random) -> list[Example]:
    """The sound chain and a flawed twin in the same style, or nothing if no flaw would take."""
    chain = example.read()
    steps = [_CALCULATOR_MARK.sub("", step.text) for step in chain.steps]
    if not steps or any(not found.holds for step in steps for found in find_sums(step)):
        return []

    def twin(texts: list[str], answer: str | None, scores: list[float]) -> Example:
        request = {"question": chain.question, "reasoning": texts, "answer": answer}
        return example.derive("corrupted", request, scores)

    for corrupt in rng.choices(list(_CORRUPTIONS), list(_CORRUPTIONS.values()), k=_TRIES):
        edit = corrupt(steps, chain.question, rng)
        redone = _apply(edit, steps) if edit else None
        if edit and redone and edit.changes and redone[edit.step] != steps[edit.step]:
            scores = [1.0 if new == old else 0.5 for new, old in zip(redone, steps, strict=True)]
            scores[edit.step] = 0.0
            answer = chain.answer and substitute(chain.answer, edit.changes)
            return [twin(steps, chain.answer, [1.0] * len(steps)), twin(redone, answer, scores)]
    return []


def repaired(example: Example, rng: Random) -> list[Example]:
    """The sound chain with a slip that the next step really corrects, so it is still sound."""
    chain = example.read()
    steps = [_CALCULATOR_MARK.sub("", step.text) for step in chain.steps]
    if (edit := _slip(steps, chain.question, rng)) is None:
        return []
    scores = [1.0] * (len(steps) + 1)
    scores[edit.step] = 0.5
    steps[edit.step : edit.step + 1] = (
        edit.text,
        f"{rng.choice(_SECOND_THOUGHTS)} {steps[edit.step]}",
    )
    request = {"question": chain.question, "reasoning": steps, "answer": chain.answer}
    return [example.derive("repaired", request, scores)]


def _apply(edit: Edit, steps: list[str]) -> list[str] | None:
    kept, rest = steps[: edit.step], steps[edit.step + 1 :]
    if edit.redo_step:
        rest.insert(0, edit.text)
    else:
        kept.append(edit.text)
    redone = carry_through(rest, edit.changes)
    return None if redone is None else kept + redone
