"""Word lists and small helpers that several checks share."""

import re
from collections.abc import Iterator

from trustalarm.checks.parsed import ParsedText
from trustalarm.verdict import Finding, FindingKind

_FUNCTION_WORDS = """
a about above after again all also although am an and another any are as at be because been before
being below between both but by can could d did do does doing don down during e each either etc even
for from further g get gets given had has have having he hence her here hers him his how however i
if in into is it its just let like ll m many may me might more most much must my need needs next no
nor not now of off on once one only or other others our out over own per re s same shall she should
since so some step such t than that the their them then there therefore these they this those though
through thus to too under until up upon us ve very was we were what when where whether which while
who whom whose why will with within without would yes yet you your
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_SENTENCE_END = re.compile(r"[.?!\n](?:(?<=\n)|(?<!\b[A-Z]\.)(?<!\b[DMJS][rt]\.)[\"”')*]{0,3} )")
_SUPPOSED = re.compile(
    r"\b(?:if|suppose|supposing|assume|assuming|imagine|try|maybe|perhaps|whether|would|were it"
    r"|instead|not|never|rather than|for example|for instance|e\.g|say we|estimate|mistak\w{1,4}"
    r"|wrong\w{0,2}|incorrect\w{0,2})\b|n['’]t\b|\?"
)
_REACH = 160
_LONGEST_SENTENCE = 600
_MAX_QUOTE = 200


def stem(word: str) -> str:
    """Rough, but enough to match "opens" with "opened" at a fraction of a stemmer's cost."""
    root = word.removesuffix("s").removesuffix("ing").removesuffix("ed").rstrip("eiy")
    return root[:6] if len(root) > 2 else word


def sentences_in(text: str) -> Iterator[tuple[int, int]]:
    """Rough spans of sentences. Evidence can be long, and need not be cut with a step's care."""
    start = 0
    ends = [(match.start() + 1, match.end()) for match in _SENTENCE_END.finditer(text)]
    for end, following in [*ends, (len(text), len(text))]:
        # A bound on a sentence's length bounds the cost of comparing two.
        while end - start > _LONGEST_SENTENCE:
            limit = start + _LONGEST_SENTENCE
            cut = text.rfind(" ", limit - _REACH, limit)
            cut = limit if cut < 0 else cut
            yield start, cut
            start = cut
        if end > start + 1:
            yield start, end
        start = following


def sentence_around(text: ParsedText, start: int, end: int) -> str:
    """The sentence that holds a span, in lower case, cut to a bounded reach on both sides."""
    opening = max(0, start - _REACH)
    for match in _SENTENCE_END.finditer(text.text, opening, start):
        opening = match.end()
    closing = _SENTENCE_END.search(text.text, end, end + _REACH)
    return text.lower[opening : closing.start() + 1 if closing else end + _REACH]


def is_asserted(sentence: str) -> bool:
    """False for a sentence that asks, supposes or denies."""
    return not _SUPPOSED.search(sentence)


def finding_at(
    step: int,
    text: str,
    span: tuple[int, int],
    *,
    check: str,
    kind: FindingKind,
    message: str,
    certain: bool = False,
    recovered: bool = False,
) -> Finding:
    start, end = span[0], min(span[1], span[0] + _MAX_QUOTE)
    return Finding(
        step=step,
        start=start,
        end=end,
        quote=text[start:end],
        check=check,
        kind=kind,
        message=message,
        certain=certain,
        recovered=recovered,
    )


def show(value: float) -> str:
    return f"{value:.12g}"
