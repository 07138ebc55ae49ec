"""A number from the question that a step restates with other digits."""

import re
from collections.abc import Iterator

from trustalarm.checks.ledger import Ledger, Mention, Misreading, is_rounding
from trustalarm.checks.parsed import Number, ParsedChain, ParsedText, find_words
from trustalarm.checks.wording import FUNCTION_WORDS, is_asserted, sentence_around, show, stem

_MAX_GIVENS = 16
_WINDOW = 40
_CERTAIN = 3
"""Points of likeness, such as two words in common and a given number that is otherwise unused."""
_CHANGES = re.compile(
    r"\b(?:left|remain\w{0,4}|now|total|after|other|rest|then|new|altogether|still|so|therefore"
    r"|thus|combined|together|another|additional|extra|half|twice|double|means|will|second|next)\b"
)


def find_miscopies(
    parsed: ParsedChain, ledger: Ledger, givens: list[Number]
) -> Iterator[Misreading]:
    givens = givens[:_MAX_GIVENS]
    for mention in ledger.newcomers if givens else ():
        if mention.source == "stated" or mention.before in ("=", "^"):
            continue
        step, number = parsed.steps[mention.step], mention.number
        written = show(number.value)
        likeliest: tuple[float, bool, Number] | None = None
        for given in givens:
            same_unit = given.unit == number.unit
            if not (same_unit or mention.is_operand):
                continue
            if (given.kind == "percent") != (number.kind == "percent"):
                continue
            first = ledger.first_mention.get(given.value)
            if first and mention.follows(first):
                continue
            alike = _looks_alike(written, show(given.value))
            echo = _echo(step, number, parsed.question, given) if same_unit else 0
            is_suspect = echo >= (2.5 if first else 1.5) or (
                alike and (echo >= 1 or (mention.is_operand and not first))
            )
            if is_suspect and (likeliest is None or (echo, alike) > likeliest[:2]):
                likeliest = echo, alike, given
        if likeliest:
            yield _misreading(parsed, ledger, mention, *likeliest)


def _misreading(
    parsed: ParsedChain, ledger: Ledger, mention: Mention, echo: float, alike: bool, given: Number
) -> Misreading:
    step, number = parsed.steps[mention.step], mention.number
    sentence = sentence_around(step, number.start, number.end)
    is_swap = alike and sorted(show(number.value)) == sorted(show(given.value))
    doubt = (mention.source == "implicit") + bool(_CHANGES.search(sentence)) * (1 if alike else 3)
    doubt += ledger.is_worked_with(given) and not is_swap
    likeness = min(echo, 3) + alike + is_swap
    likeness += not ledger.is_used(given) and mention.source != "implicit"
    certain = (
        likeness - doubt >= _CERTAIN
        and is_asserted(sentence)
        and not is_rounding(number.value, given.value)
    )
    right = parsed.question.text[given.start : given.end]
    message = f"the question gives {right}, not {step.text[number.start : number.end]}"
    return Misreading(mention, given.value, message, "hallucination", certain)


def _looks_alike(written: str, right: str) -> bool:
    """True if two runs of digits differ by one slip: swapped, changed, added or left out."""
    if len(written) == len(right):
        differing = sum(map(str.__ne__, written, right))
        is_swap = differing == 2 and sorted(written) == sorted(right)
        return len(right) > 1 and (differing == 1 or is_swap)
    short, long = (written, right) if len(written) < len(right) else (right, written)
    if len(short) < 2 or len(long) > len(short) + 1:
        return False
    return any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def _echo(step: ParsedText, number: Number, question: ParsedText, given: Number) -> float:
    """How much of the wording around a given number is repeated around this one."""
    score = 0.0
    for ours, theirs in zip(_sides(step, number), _sides(question, given), strict=True):
        for word, original in zip(ours[:4], theirs, strict=False):
            if word != original and stem(word) != stem(original):
                break
            score += 0.5 if word in FUNCTION_WORDS else 1
    return score + (number.kind == given.kind and number.kind in ("money", "percent"))


def _sides(text: ParsedText, number: Number) -> tuple[list[str], list[str]]:
    before = text.lower[max(0, number.start - _WINDOW) : number.start].rpartition(". ")[2]
    after = text.lower[number.end : number.end + _WINDOW].partition(". ")[0]
    # LaTeX commands are the same around every number.
    return find_words(before.rpartition("\\")[2])[::-1], find_words(after.partition("\\")[0])
