"""Weak first-flaw labels: where a wrong chain first leaves the right chains on its question."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from trustalarm_training.example import Example, scores_up_to
from trustalarm_training.splits import question_key
from trustalarm_training.synthetic.sums import NUMBER, value_of

_ANY_NUMBER = re.compile(r"\d{1,9}(?:,\d{3})*(?:\.\d+)?")
_FEWEST_RIGHT = 3
WORD_PROBLEMS = ("gsm8k", "svamp")


def is_sound_word_problem(example: Example) -> bool:
    """Thinking traces are left out: they try values that they do not keep."""
    is_word_problem = example.task in WORD_PROBLEMS and example.source != "overthinking"
    return is_word_problem and example.target is False


class RightValues:
    """The numbers that right chains use on each word problem."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._values: dict[str, set[float]] = defaultdict(set)
        self._chains: dict[str, int] = defaultdict(int)
        for example in examples:
            if is_sound_word_problem(example):
                key = question_key(example.stem)
                text = f"{example.stem} {example.request['reasoning']}"
                self._values[key].update(map(value_of, _ANY_NUMBER.findall(text)))
                self._chains[key] += 1

    def located(self, example: Example) -> Example:
        if not example.target or example.step_scores or example.task not in WORD_PROBLEMS:
            return example
        key = question_key(example.stem)
        steps = example.read().steps if self._chains[key] >= _FEWEST_RIGHT else ()
        for index, step in enumerate(steps):
            if not self._values[key].issuperset(map(value_of, NUMBER.findall(step.text))):
                return replace(example, step_scores=scores_up_to(index, len(steps)))
        return example
