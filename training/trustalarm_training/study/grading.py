"""Each task's own metric. A metric takes the model's answer and the question."""

import re
import string
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from trustalarm.errors import InputError
from trustalarm.reading.files.columns import GOLD_NAMES
from trustalarm.signals.agreement import same_answer

_NUMBER = re.compile(r"-?(?:\d+(?:\.\d+)?|\.\d+)")
_NUMBER_NOISE = re.compile(r"(?<=\d)(?:,|\{,\}|,\\!|\\,)(?=\d{3})|\\?\$")
_LETTER = re.compile(r"(?i:option |choice )?\(?([A-J]|[a-j](?=\)|$))(?:$|[).:,]| [-–(])")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_NO_VALUE = re.compile(r"(?i:nan|n/a|null)?|#(?:N/A|[A-Z/0]+[!?])")
_DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|\d[\d.\s]*,(?:\d\d?|\d{4,})|\d{4,},\d+)")
_CLOSED_ANSWERS = ("yes", "no", "noanswer")


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    text: str
    gold: str
    context: tuple[str, ...] = ()
    """What the RAG condition is given."""
    options: tuple[str, ...] = ()


Grade = dict[str, bool | float]
Metric = Callable[[str, Question], Grade]


def read_gold(cells: Mapping[str, Any], *other_names: str) -> str | None:
    """The right answer among a row's cells, by their plain names. None if it is left blank."""
    cell = next((cells[name] for name in (*GOLD_NAMES, *other_names) if name in cells), "")
    if not isinstance(cell, str | int | float):
        raise InputError("gold: must be one answer, as text or a number")
    # A file in GSM8K's layout gives the answer after its working.
    gold = str(cell).rpartition("####")[2].strip()
    if _DECIMAL_COMMA.fullmatch(gold):
        raise InputError(f"gold: {gold[:20]} is ambiguous; write a decimal as 1.5, a list as 1, 5")
    return None if _NO_VALUE.fullmatch(gold) else gold


def exact_number(answer: str, question: Question) -> Grade:
    """GSM8K: the number equals the gold one, with no allowance for rounding."""
    given, gold = (_NUMBER.findall(_plain_number(text)) for text in (answer, question.gold))
    return {"correct": bool(given and gold) and Decimal(given[0]) == Decimal(gold[0])}


def _plain_number(text: str) -> str:
    """What follows the last equals sign, so that `6 * 4 = 24 buns on 4 trays` gives 24."""
    return _NUMBER_NOISE.sub("", text.rpartition("=")[2]).replace("−", "-")


def chosen_option(answer: str, question: Question) -> Grade:
    """ARC: the right option, by its letter or by its whole text."""
    if letter := _LETTER.match(answer):
        return {"correct": letter[1].upper() == question.gold}
    right = question.options[string.ascii_uppercase.index(question.gold)]
    return {"correct": bool(answer) and _normalised(answer) == _normalised(right)}


def exact_match(answer: str, question: Question) -> Grade:
    """HotpotQA: exact match and word F1, without case, punctuation and articles."""
    given, gold = _normalised(answer), _normalised(question.gold)
    shared = (Counter(given.split()) & Counter(gold.split())).total()
    if given != gold and (given in _CLOSED_ANSWERS or gold in _CLOSED_ANSWERS):
        shared = 0
    f1 = 2 * shared / (len(given.split()) + len(gold.split())) if shared else 0.0
    return {"correct": bool(answer) and given == gold, "f1": round(f1, 4)}


def _normalised(text: str) -> str:
    bare = text.lower().translate(_NO_PUNCTUATION)
    return " ".join(re.sub(r"\b(?:a|an|the)\b", " ", bare).split())


def equivalent(answer: str, question: Question) -> Grade:
    """The same number, expression, option, yes or no, or short text, however it is written."""
    return {"correct": same_answer(answer, question.gold)}
