"""Feeding streams in tests."""

from dataclasses import replace

from trustalarm import Policy, Verifier

# Only a certain finding or a loop flags under this policy, whatever the model's risks are.
VERIFIER = Verifier(policy=Policy(threshold=1.0))
SLIP = "So 6 * 14 = 86."
LOOP = "Wait, maybe I should write the answer in another format. "


def pieces(text, size=4):
    return [text[start : start + size] for start in range(0, len(text), size)]


def fed(chunks, **fields):
    stream = VERIFIER.stream(**fields)
    return stream, [step for chunk in chunks for step in stream.feed(chunk)]


def comparable(verdict):
    return replace(verdict, id="", latency_ms=0.0)
