"""Reasoning that goes round in circles."""

import re

from trustalarm.chain import Step
from trustalarm.checks.parsed import ParsedChain
from trustalarm.verdict import Finding

MEASURES = ("loop_repeats",)
_SENTENCE = re.compile(r"[^\n.?!]+")
_STRIDE, _PROBE, _TAIL = 128, 64, 2048


class RunDetector:
    """Finds one character or phrase repeated without a break, in text that comes in pieces."""

    def __init__(self) -> None:
        self._tail = ""
        self._pending = ""

    def feed(self, text: str) -> bool:
        text = self._pending + text
        whole = len(text) - len(text) % _STRIDE
        self._pending = text[whole:]
        for start in range(0, whole, _STRIDE):
            tail = self._tail = self._tail[-_TAIL:] + text[start : start + _STRIDE]
            period = len(tail) - _PROBE - tail.rfind(tail[-_PROBE:], 0, -1)
            length = max(400, 6 * period)
            if length <= len(tail) and tail[-length:-period] == tail[period - length :]:
                return True
        return False


class LoopDetector:
    """Reads a chain as it is written. Memory is bounded, and a step costs its own length."""

    def __init__(self) -> None:
        self.looping = False
        self._steps = 0
        self._counts: dict[str, int] = {}
        self._stale = 0
        self._runs = RunDetector()

    def feed(self, text: str) -> bool:
        """Take raw text in pieces of any size, finished or not. True once the chain loops."""
        self.looping = self.looping or self._runs.feed(text)
        return self.looping

    def add(self, step: Step) -> Finding | None:
        """Take the next finished step. Returns a finding for the step that shows a loop."""
        index = self._steps
        self._steps += 1
        if self._stale < 0:
            return None
        found = RunDetector().feed(step.text)
        for sentence in _SENTENCE.findall(step.text):
            count = self._counts[sentence] = self._counts.get(sentence, 0) + 1
            self._stale = self._stale + 1 if count > 2 else 0
            found = found or (count >= 5 and self._stale >= 3 and len(sentence) > 15)
        if not found:
            return None
        self.looping, self._stale = True, -1
        quote = step.text[:200]
        return Finding(
            step=index,
            start=0,
            end=len(quote),
            quote=quote,
            check="loops",
            kind="other",
            message="The reasoning repeats itself.",
            certain=True,
        )


def check_loops(parsed: ParsedChain) -> tuple[list[Finding], list[list[float]]]:
    detector = LoopDetector()
    found = [detector.add(step) for step in parsed.chain.steps]
    return [f for f in found if f], [[float(f is not None)] for f in found]
