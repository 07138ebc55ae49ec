"""The words and numbers of a chain, parsed once for checks and features alike."""

import re
from typing import NamedTuple

from trustalarm.chain import Chain

_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?")


class Number(NamedTuple):
    value: float
    start: int
    end: int


class ParsedText:
    __slots__ = ("lower", "numbers", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.lower = text.lower()
        self.words: list[str] = _WORD.findall(self.lower)
        self.numbers = [
            Number(float(m[0].replace(",", "")), m.start(), m.end()) for m in _NUMBER.finditer(text)
        ]


class ParsedChain:
    __slots__ = ("chain", "question", "steps")

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.question = ParsedText(chain.question)
        self.steps = [ParsedText(step.text) for step in chain.steps]
