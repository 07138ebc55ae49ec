"""An index of what the model was given, grown passage by passage as the chain goes on."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from trustalarm.checks.parsed import Number, ParsedText, find_words
from trustalarm.checks.wording import FUNCTION_WORDS, sentences_in, stem

_MAX_POSTINGS = 24
"""A word votes only for the latest sentences that hold it, which keeps a look-up bounded."""


class Sentence(NamedTuple):
    source: ParsedText
    start: int
    end: int
    words: list[str]
    stems: list[str]
    """Of the content words, in order."""
    numbers: list[Number]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def lower(self) -> str:
        return self.source.lower[self.start : self.end]


class Support(NamedTuple):
    passage: int
    sentence: Sentence
    shared: int
    """How many stems it has in common with a claim."""


def trigrams_of(words: list[str]) -> set[tuple[str, str, str]]:
    return set(zip(words, words[1:], words[2:], strict=False))


def sentences_of(text: ParsedText) -> Iterator[Sentence]:
    starts = [number.start for number in text.numbers]
    for start, end in sentences_in(text.text):
        words = find_words(text.lower[start:end])
        stems = [stem(word) for word in words if word not in FUNCTION_WORDS]
        numbers = text.numbers[bisect_left(starts, start) : bisect_left(starts, end)]
        yield Sentence(text, start, end, words, stems, numbers)


class EvidenceIndex:
    def __init__(self) -> None:
        self.bigrams: set[tuple[str, str]] = set()
        """Pairs of neighbouring content words."""
        self.trigrams: set[tuple[str, str, str]] = set()
        """Runs of three words as written, which show copying."""
        self.postings: dict[str, list[int]] = {}
        self.stems_of: dict[int, set[str]] = {}
        self._sentences: list[tuple[int, Sentence]] = []

    def add(self, passage: int, text: ParsedText) -> None:
        self.trigrams |= trigrams_of(text.words)
        stems = self.stems_of[passage] = set()
        for sentence in sentences_of(text):
            position = len(self._sentences)
            self._sentences.append((passage, sentence))
            self.bigrams.update(pairwise(sentence.stems))
            own = set(sentence.stems)
            stems |= own
            for word in own:
                self.postings.setdefault(word, []).append(position)

    def closest(self, stems: set[str], count: int) -> list[Support]:
        """The sentences that share most stems, the best first."""
        known = sorted(self.postings.keys() & stems)
        votes = Counter(chain.from_iterable(self.postings[word][-_MAX_POSTINGS:] for word in known))
        return [Support(*self._sentences[at], shared) for at, shared in votes.most_common(count)]
