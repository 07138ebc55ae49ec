"""The names, figures and quotations in a sentence, and whether a passage says otherwise."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trustalarm.checks.evidence import Sentence
from trustalarm.checks.ledger import is_rounding
from trustalarm.checks.parsed import Number, find_words
from trustalarm.checks.wording import FUNCTION_WORDS, stem

_NAME = re.compile(r"(?<=[\w,;] )[A-ZÀ-Þ][^\W\d_]{2,30}")
_MONTHS = "January February March April May June July August September October November December"
_MONTH = re.compile(rf"(?<= )(?:{_MONTHS.replace(' ', '|')})\b")
_QUOTATION = re.compile(r"[\"“]([^\"“”\n]{12,400})[\"”]")
_SOURCES = "passage passages context text document documents source sources article report"
_SOURCES += " excerpt paragraph result results observation tool search record records"
_REPORTING = "says say said states state stated according mentions mentioned notes noted shows show"
_REPORTING += " indicates indicate tells reports gives provided based returned see information"
SOURCE_WORDS = frozenset(_SOURCES.split())
FRAMING = frozenset(map(stem, f"{_SOURCES} {_REPORTING} answer final thought question".split()))
"""Stems that speak of the evidence or the task, and need no support."""
_REACH = 40
_MAX_RIVALS = 16


class Claim(NamedTuple):
    """A span of a step, and the words of a passage that it disagrees with, if any."""

    start: int
    end: int
    instead: str = ""


def names_in(sentence: Sentence) -> Iterator[re.Match[str]]:
    for name in _NAME.finditer(sentence.source.text, sentence.start, sentence.end):
        if name[0].lower() not in FUNCTION_WORDS:
            yield name


def quotations_in(sentence: Sentence) -> Iterator[re.Match[str]]:
    return _QUOTATION.finditer(sentence.source.lower, sentence.start, sentence.end)


def is_year(number: Number) -> bool:
    return (
        1000 < number.value < 2100
        and number.end - number.start == 4
        and number.kind == "plain"
        and number.value.is_integer()
    )


def _anchor(sentence: Sentence, start: int) -> str:
    """The last content word before an offset."""
    words = find_words(sentence.source.lower[max(sentence.start, start - _REACH) : start])
    return next((stem(word) for word in reversed(words) if word not in FUNCTION_WORDS), "")


def rival_figure(claim: Sentence, number: Number, support: Sentence) -> Number | None:
    """The figure that the supporting sentence has in the same place, if it is another."""
    stated = {other.value for other in claim.numbers[:_MAX_RIVALS]}
    anchor = _anchor(claim, number.start)
    rivals = []
    for other in support.numbers[:_MAX_RIVALS]:
        if is_rounding(number.value, other.value) and not is_year(other):
            return None
        if other.value in stated or is_year(other) != is_year(number):
            continue
        if (other.kind == "percent") != (number.kind == "percent") or other.kind == "ordinal":
            continue
        same_unit = number.unit == other.unit and number.unit and number.unit not in FUNCTION_WORDS
        same_anchor = anchor and anchor == _anchor(support, other.start)
        has_unit = not is_year(number) and number.unit and number.unit not in FUNCTION_WORDS
        if same_unit or (same_anchor and not has_unit):
            return other
        if is_year(number) or number.kind == other.kind != "plain":
            rivals.append(other)
    return rivals[0] if len(rivals) == 1 else None


def rival_month(claim: Sentence, support: Sentence) -> Claim | None:
    ours = _MONTH.search(claim.source.text, claim.start, claim.end)
    if not ours:
        return None
    theirs = _MONTH.findall(
        support.source.text, support.start, min(support.end, support.start + 600)
    )
    if len(theirs) == 1 and theirs[0] not in claim.text:
        return Claim(ours.start(), ours.end(), theirs[0])
    return None


def rival_name(claim: Sentence, name: re.Match[str], support: Sentence) -> str:
    """The name that the supporting sentence has after the same word, if it is another."""
    anchor = _anchor(claim, name.start())
    for other, _ in zip(names_in(support), range(_MAX_RIVALS), strict=False):
        if anchor == _anchor(support, other.start()) and stem(other[0].lower()) not in claim.stems:
            return other[0]
    return ""
