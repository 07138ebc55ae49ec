"""The words and numbers of a chain, parsed once for checks and features alike."""

import re
from itertools import groupby

from trustalarm.chain import Chain
from trustalarm.checks.numerals import Number, find_numbers

__all__ = ["Number", "ParsedChain", "ParsedText"]

_WORD = re.compile(r"[^\W\d_]+")
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))


def lower_case(text: str) -> str:
    """Lower case with the offsets of `text`. A dotted capital I alone would become two."""
    return text.replace("İ", "i").lower()


def find_words(lower: str) -> list[str]:
    if lower.isascii():
        # The same words as the pattern gives, in a quarter of the time.
        return lower.encode().translate(_LETTERS_ONLY).decode().split()
    return _WORD.findall(lower)


class ParsedText:
    """`words` are runs of letters in lower case. `numbers` are in the order of the text."""

    __slots__ = ("has_code", "lower", "numbers", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.lower = lower_case(text)
        self.has_code = "```" in text
        self.words = find_words(self.lower)
        self.numbers = find_numbers(self.lower, self.words)


class ParsedChain:
    __slots__ = ("arrivals", "chain", "evidence", "question", "steps")

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.question = ParsedText(chain.question)
        self.steps = [ParsedText(step.text) for step in chain.steps]
        self.evidence = [ParsedText(passage.text) for passage in chain.evidence]
        self.arrivals: list[tuple[int, ...]] = [()] * len(self.steps)
        """For each step, the indexes of the passages that it is the first to see."""
        seen_at = [max(0, passage.first_step) for passage in chain.evidence]
        in_order = sorted(range(len(seen_at)), key=seen_at.__getitem__)
        for step, passages in groupby(in_order, seen_at.__getitem__):
            if step < len(self.steps):
                self.arrivals[step] = tuple(passages)
