"""A number from the question that a step gets wrong: miscopied, or turned into a wrong factor."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from trustalarm.checks.ledger import Ledger, Mention, forms_of, is_rounding
from trustalarm.checks.parsed import Number, ParsedChain, ParsedText, find_words
from trustalarm.checks.wording import FUNCTION_WORDS, is_asserted, sentence_around, show, stem

_MAX_RIVALS = 12
_WINDOW = 40
_EASY_SHARES = (0.01, 0.05, 0.1, 0.25, 0.5)
_MULTIPLIES = re.compile(
    r"(?:multipl\w{1,5}[^.]{0,30} by|(?:factor|multiplier|decimal)(?: of| is|:))[ $\\(*]{1,4}$"
)
_DIVIDES = re.compile(r"divid\w{1,3}[^.]{0,30} by $")
_CONVERTS = re.compile(
    r"(?:%|percent)\W{0,4}(?:(?:is|as|to|into|in|or|a|the|same|equal|equals|equivalent|means|becomes"
    r"|decimal|fraction|form|which|written|gives|get|we)\W{1,4}){1,7}$|% \($"
)
_CHANGES = re.compile(
    r"\b(?:left|remain\w{0,4}|now|total|after|other|rest|then|new|altogether|still|so|therefore|thus"
    r"|combined|together|another|additional|extra|half|twice|double|means)\b"
)


class Misreading(NamedTuple):
    mention: Mention
    right: float
    """What the step should have written."""
    message: str
    is_factor: bool
    certain: bool


def find_misreadings(
    parsed: ParsedChain, ledger: Ledger, unused: list[Number]
) -> Iterator[Misreading]:
    percents = [n for n in parsed.question.numbers if n.kind == "percent"][:_MAX_RIVALS]
    late = _late_givens(parsed.question, ledger)
    if not (percents or unused or late):
        return
    for mention in ledger:
        if mention.source not in ("unsourced", "implicit", "stated"):
            continue
        step = parsed.steps[mention.step]
        found = _wrong_factor(mention, step, percents, ledger) if percents else None
        if found is None and mention.source != "stated":
            rivals = unused[:_MAX_RIVALS] + [
                n for n in late if ledger.first_mention[n.value].follows(mention)
            ]
            found = _miscopy(mention, step, parsed.question, rivals)
        if found:
            yield found


def _late_givens(question: ParsedText, ledger: Ledger) -> list[Number]:
    """The question's numbers that the chain does use, perhaps only to correct itself."""
    return [n for n in question.numbers[:_MAX_RIVALS] if n.value in ledger.first_mention]


def looks_alike(written: str, right: str) -> bool:
    """True if two runs of digits differ by one slip: swapped, changed, added or left out."""
    if len(written) == len(right):
        differing = sum(a != b for a, b in zip(written, right, strict=True))
        return len(right) > 1 and (
            differing == 1 or (differing == 2 and sorted(written) == sorted(right))
        )
    short, long = sorted((written, right), key=len)
    return len(short) > 1 and any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def _miscopy(
    mention: Mention, step: ParsedText, question: ParsedText, rivals: list[Number]
) -> Misreading | None:
    number = mention.number
    best: tuple[int, bool, Number] | None = None
    for given in rivals:
        if given.unit != number.unit and not mention.is_operand and given.kind == "plain":
            continue
        if (given.kind == "percent") != (number.kind == "percent") or given.kind == "ordinal":
            continue
        alike = looks_alike(show(number.value), show(given.value))
        echo = _echo(step, number, question, given) if given.unit == number.unit else 0
        if (echo >= 3 or (alike and (echo or mention.is_operand))) and (
            best is None or (echo, alike) > best[:2]
        ):
            best = echo, alike, given
    if best is None:
        return None
    echo, alike, given = best
    sentence = sentence_around(step, number.start, number.end)
    certain = (
        mention.source == "unsourced"
        and echo >= (2 if alike else 4)
        and is_asserted(sentence)
        and not is_rounding(number.value, given.value)
        and (alike or not _CHANGES.search(sentence))
    )
    right, written = question.text[given.start : given.end], step.text[number.start : number.end]
    return Misreading(
        mention, given.value, f"the question gives {right}, not {written}", False, certain
    )


def _echo(step: ParsedText, number: Number, question: ParsedText, given: Number) -> int:
    """How much of the wording around a given number is repeated around this one."""
    score = 0
    for ours, theirs in zip(_sides(step, number), _sides(question, given), strict=True):
        for word, original in zip(ours[:4], theirs, strict=False):
            if word != original and stem(word) != stem(original):
                break
            score += word not in FUNCTION_WORDS
    return score + (number.kind == given.kind != "plain")


def _sides(text: ParsedText, number: Number) -> tuple[list[str], list[str]]:
    before = text.lower[max(0, number.start - _WINDOW) : number.start].rpartition(". ")[2]
    after = text.lower[number.end : number.end + _WINDOW].partition(". ")[0]
    return find_words(before)[::-1], find_words(after)


def _wrong_factor(
    mention: Mention, step: ParsedText, percents: list[Number], ledger: Ledger
) -> Misreading | None:
    number = mention.number
    if number.kind not in ("plain", "fraction") or mention.before == "=":
        return None
    lead = step.lower[max(0, number.start - 60) : number.start]
    factor = number.value
    if factor >= 2 and "%" in lead and _DIVIDES.search(lead):
        factor = 1 / factor
    elif (
        factor >= 2
        or factor.is_integer()
        or not (
            "*" in (mention.before, mention.after)
            or _MULTIPLIES.search(lead)
            or _CONVERTS.search(lead)
        )
    ):
        return None
    # 40 * .01 is a way to write 40%.
    if factor == 0.01 or _explains(factor, percents):
        return None
    waiting = [p for p in percents if not _converted_before(p, mention, ledger)]
    if not waiting:
        return None
    named = [p for p in waiting if f"{show(p.value)}%" in lead]
    percent = min(named or waiting, key=lambda p: abs(p.value / 100 - factor))
    share = round(percent.value / 100, 8)
    right = round(1 + share, 8) if factor > 1 > share and abs(10 * share - factor) > 1e-9 else share
    certain = (
        is_asserted(sentence_around(step, number.start, number.end))
        and not _reached_in_parts(percent, factor, ledger)
        and (
            bool(named)
            or (number.kind == "plain" and not number.unit.endswith("s") and factor != 0.5)
        )
    )
    written = step.text[number.start : number.end]
    message = f"the factor for {show(percent.value)}% is {show(right)}, not {written}"
    if factor != number.value:
        message = f"the factor for {show(percent.value)}% is {show(right)}, not 1/{written}"
    return Misreading(mention, right, message, True, certain)


def _explains(factor: float, percents: list[Number]) -> bool:
    """True if the percentages give the factor: joined, compounded, or for part of a year."""
    shares = [percent.value / 100 for percent in percents]
    whole = [*shares, sum(shares)]
    for index, a in enumerate(shares):
        whole += [a / periods for periods in (2, 4, 12, 365)]
        whole += [a * times for times in (2, 3)]
        whole += [(1 + a) ** 2 - 1, (1 + a) ** 3 - 1, 1 - (1 - a) ** 2, a / (1 + a), a * a]
        for b in shares[:index]:
            whole += [a + b, abs(a - b), a * b, a * (1 - b), b * (1 - a), a * (1 + b), b * (1 + a)]
            whole += [(1 - a) * (1 - b), (1 + a) * (1 + b), (1 + a) * (1 - b), (1 - a) * (1 + b)]
    return any(
        abs(factor - form) <= 0.011 * min(abs(share), form) + 1e-9
        for share in whole
        for form in (share, 1 + share, 1 - share)
    )


def _converted_before(percent: Number, mention: Mention, ledger: Ledger) -> bool:
    firsts = (ledger.first_mention.get(form) for form in forms_of(percent))
    return any(first and mention.follows(first) for first in firsts)


def _reached_in_parts(percent: Number, factor: float, ledger: Ledger) -> bool:
    """True if the right share is built from this one, as 15% is from 10% and half of that."""
    if round(factor, 6) not in _EASY_SHARES:
        return False
    for base in islice(ledger.givens, _MAX_RIVALS):
        part = ledger.first_mention.get(round(base * factor, 6))
        whole = ledger.last_mention.get(round(base * percent.value / 100, 6))
        if base != percent.value and base > 2 and part and whole and whole.follows(part):
            return part.number.value in ledger.operands_of.get(
                whole.number.value, [part.number.value]
            )
    return False
