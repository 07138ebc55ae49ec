"""Where each step of a chain lies in the request's canonical text.

A reader decodes JSON escapes, drops markers and spells out tool calls, so a step is not always a
substring. Such a step is matched word by word. Every search is bounded, which keeps this linear.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from trustalarm.chain import Step
from trustalarm.request import Request
from trustalarm.traces.text import canonical_parts

Span = tuple[int, int]

# Escapes are skipped on both sides alike, so `\times` and its JSON form give the same word. A
# character outside ASCII is a word of its own, whether it is escaped or not.
_WORD = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[bfnrt])?|([0-9A-Za-z]+|[^\x00-\x7f])")
_NEARBY_CHARACTERS = 64
_ANCHOR_WORDS = 3
_PLACES_PER_ANCHOR = 8
_MAX_GAP_WORDS = 12
_MARKER_WORDS = 2


def locate_steps(request: Request, steps: Sequence[Step]) -> list[Span | None]:
    """One span for each step, none overlapping; None for a step that is not in the text."""
    parts = canonical_parts(request)
    starts = [0, *accumulate(len(part) + 1 for part in parts)]
    locator = _Locator("\n".join(parts))
    spans = []
    for step in steps:
        # Agents repeat themselves and their tools, so a step is sought in its own message.
        index = step.message_index
        if index is not None and len(parts) > 1 and 0 <= index < len(parts):
            spans.append(locator.claim(step, starts[index], starts[index + 1]))
        else:
            spans.append(locator.claim(step, 0, starts[-1]))
    return spans


class _Match(NamedTuple):
    words: int
    skipped: int
    span: Span


def _words_in(text: str) -> Iterator[tuple[str, int, int]]:
    for match in _WORD.finditer(text):
        if match.lastindex:
            yield match[2] or chr(int(match[1], 16)), *match.span()


class _Words:
    def __init__(self, text: str) -> None:
        found = list(_words_in(text))
        self.texts = [word for word, _, _ in found]
        self.starts = [start for _, start, _ in found]
        self.ends = [end for _, _, end in found]
        self.places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self.texts):
            self.places[word].append(place)

    def matches(self, words: list[str], start: int, end: int) -> Iterator[_Match]:
        """Runs like `words` inside `start:end`, grown from the first places of its rarest."""
        low, high = bisect_left(self.starts, start), bisect_right(self.ends, end)
        anchors = []
        for position, word in enumerate(words):
            places = self.places.get(word, [])
            first, last = bisect_left(places, low), bisect_left(places, high)
            if first < last:
                anchors.append((last - first, position, first))
        for count, position, first in sorted(anchors)[:_ANCHOR_WORDS]:
            places = self.places[words[position]]
            for place in places[first : first + min(count, _PLACES_PER_ANCHOR)]:
                before, left = self._grow(words[:position][::-1], place, -1, low - 1)
                after, right = self._grow(words[position + 1 :], place, 1, high)
                found, span = before + 1 + after, (self.starts[left], self.ends[right])
                yield _Match(found, right - left + 1 - found, span)

    def _grow(self, words: list[str], place: int, direction: int, stop: int) -> tuple[int, int]:
        """How many of `words` follow `place` in order, and the place of the last."""
        count = 0
        for word in words:
            for near in range(place + direction, stop, direction)[:_MAX_GAP_WORDS]:
                if self.texts[near] == word:
                    count, place = count + 1, near
                    break
        return count, place


class _Locator:
    def __init__(self, text: str) -> None:
        self._text = text
        self._taken = bytearray(len(text))
        self._cursor = 0

    @cached_property
    def _words(self) -> _Words:
        return _Words(self._text)

    def claim(self, step: Step, start: int, end: int) -> Span | None:
        cursor = self._cursor if start <= self._cursor < end else start
        span = self._verbatim(step.text, cursor, end) or self._by_words(step, start, cursor, end)
        if span:
            self._taken[span[0] : span[1]] = b"\1" * (span[1] - span[0])
            self._cursor = span[1]
        return span

    def _is_free(self, span: Span) -> bool:
        return self._taken.find(1, *span) < 0

    def _verbatim(self, text: str, cursor: int, end: int) -> Span | None:
        at = self._text.find(text, cursor, min(end, cursor + len(text) + _NEARBY_CHARACTERS))
        span = (at, at + len(text))
        return span if text and at >= 0 and self._is_free(span) else None

    def _by_words(self, step: Step, start: int, cursor: int, end: int) -> Span | None:
        words = [word for word, _, _ in _words_in(step.text)]
        # A call's wording is the reader's own; only its name is sure to be in the text.
        needed = 1 if step.source == "call" else (len(words) + 1) // 2
        best = None
        for origin in dict.fromkeys((cursor, start)):
            for match in sorted(self._words.matches(words, origin, end), key=lambda m: m.span[0]):
                better = _beats(match, best) if best else match.words >= needed
                if better and self._is_free(match.span):
                    best = match
            if best and best.words == len(words):
                break
        return best.span if best else None


def _beats(match: _Match, best: _Match) -> bool:
    """More words win. Of two equal matches the earlier stays, unless the later is tighter."""
    if match.words != best.words:
        return match.words > best.words
    # A thought that shortens an observation has all its words in that observation too.
    inside = best.span[0] < match.span[0] and match.span[1] <= best.span[1]
    return inside or match.skipped + _MARKER_WORDS < best.skipped
