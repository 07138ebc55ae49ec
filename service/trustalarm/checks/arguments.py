"""Whether the ids and amounts in a tool call come from somewhere in the transcript."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from trustalarm.chain import ToolCall
from trustalarm.checks.parsed import ParsedText

_TOKEN = re.compile(r"[^\W_]+")
_IDENTIFIER = re.compile(r"#?[\w.@+-]{4,64}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ID_KEY = re.compile(r"(?:^|_)ids?$|[a-z]I[dD]s?$")
_MAKES = ("create", "add", "new", "insert", "register", "generate", "write", "save", "make", "put")
_SMALL = 10
_SETTINGS = re.compile(
    r"limit|max|min|top|size|count|timeout|page|offset|num|temperature|^[kn]$", re.I
)


class Unsourced(NamedTuple):
    key: str
    value: str
    is_lookup: bool
    """It names a record that must already exist, so it cannot have been made up in good faith."""


class Vocabulary:
    """The amounts, and the runs of letters and digits, that the transcript has shown so far."""

    def __init__(self, question: ParsedText) -> None:
        self.amounts: set[float] = set()
        self._tokens: set[str] = set()
        self.add(question)

    def add(self, text: ParsedText) -> None:
        self._tokens.update(_TOKEN.findall(text.lower))
        self.amounts.update(number.value for number in text.numbers)

    def unsourced(self, call: ToolCall) -> Iterator[Unsourced]:
        looks_up = not call.name[:20].lower().startswith(_MAKES)
        for key, value in _leaves(call.arguments):
            if isinstance(value, str):
                if _is_identifier(value) and not self._has(value.lower()):
                    yield Unsourced(key, value, looks_up and bool(_ID_KEY.search(key)))
            elif _is_amount(key, value) and abs(value) not in self.amounts:
                yield Unsourced(key, str(value), False)

    def _has(self, identifier: str) -> bool:
        pieces = _TOKEN.findall(identifier)
        # A prefix such as "order_" may come from the tool's schema, which is not in the transcript.
        telling = [piece for piece in pieces if "@" in identifier or not piece.isalpha()]
        return "".join(pieces) in self._tokens or self._tokens.issuperset(telling)


def _is_identifier(value: str) -> bool:
    if not _IDENTIFIER.fullmatch(value) or _DATE.match(value):
        return False
    return "@" in value or any(map(str.isdigit, value))


def _is_amount(key: str, value: float) -> bool:
    return _SMALL < abs(value) < 1e30 and not _SETTINGS.search(key)


def _leaves(arguments: Any) -> Iterator[tuple[str, str | float]]:
    waiting = [("", arguments)]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(str(name)[:80], item) for name, item in reversed(value.items())]
        elif isinstance(value, list):
            waiting += [(key, item) for item in reversed(value)]
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            yield key, value
