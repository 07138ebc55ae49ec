"""Follows each number from the question to the answer."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from trustalarm.checks.cues import AGREES, OPPOSES, cue_for
from trustalarm.checks.factors import find_wrong_factors
from trustalarm.checks.ledger import OPERATORS, Ledger, Mention, Misreading
from trustalarm.checks.miscopies import find_miscopies
from trustalarm.checks.parsed import Number, ParsedChain, find_words
from trustalarm.checks.recovery import Recovery
from trustalarm.checks.tally import Columns, Result
from trustalarm.checks.wording import FUNCTION_WORDS, finding_at, sentence_around
from trustalarm.verdict import Finding, FindingKind

_MAX_NOTES = 3
"""Findings of one uncertain sort in a chain. The measures count them all."""
_MAX_UNUSED = 8


@dataclass(slots=True)
class _Tally:
    given: float = 0
    derived: float = 0
    computed: float = 0
    constant: float = 0
    implicit: float = 0
    stated: float = 0
    unsourced: float = 0
    unsourced_operands: float = 0
    miscopied: float = 0
    wrong_factor: float = 0
    givens_unused: float = 0
    givens_unused_share: float = 0
    givens_idle: float = 0
    givens_first_used: float = 0
    givens_reused: float = 0
    results_reused: float = 0
    results_dropped: float = 0
    results_circular: float = 0
    results_fractional: float = 0
    results_ragged: float = 0
    results_negative: float = 0
    feeds_answer: float = 0
    same_operands: float = 0
    unit_kept: float = 0
    unit_changed: float = 0
    units_clash: float = 0
    cue_agrees: float = 0
    cue_opposes: float = 0
    cue_ignored: float = 0
    cue_comparisons: float = 0
    additions: float = 0
    subtractions: float = 0
    products: float = 0
    divisions: float = 0


_COLUMNS = Columns("quantity", _Tally)
MEASURES = _COLUMNS.names
_OPERATION_COUNTS = {"+": "additions", "-": "subtractions", "*": "products", "/": "divisions"}


def check_quantities(parsed: ParsedChain, ledger: Ledger, stem_end: int) -> Result:
    """`stem_end` is where the question's options begin: their numbers need not be used."""
    tallies = [_Tally() for _ in parsed.steps]
    stem = [number for number in parsed.question.numbers if number.start < stem_end]
    givens = [number for number in stem if _is_needed(number)]
    unused = [number for number in givens if not ledger.is_used(number)]
    uses = _count(ledger, tallies)
    findings: list[Finding] = []
    misreadings = {m.mention.number.value: m for m in find_miscopies(parsed, ledger, givens)}
    misreadings |= {m.mention.number.value: m for m in find_wrong_factors(parsed, ledger, stem)}
    if misreadings:
        findings += _report_misreadings(parsed, ledger, misreadings.values(), tallies)
    findings += _follow_results(parsed, ledger, tallies, uses)
    _follow_givens(parsed, ledger, givens, tallies, uses)
    if ledger.results:
        explained = {misreading.right for misreading in misreadings.values()}
        findings += _report_unused(parsed, [n for n in unused if n.value not in explained], tallies)
        findings += _report_unsourced(parsed, ledger, misreadings)
    if unused:
        for tally in tallies:
            tally.givens_unused_share = len(unused) / len(givens)
    return findings, _COLUMNS.rows(tallies)


def _is_needed(number: Number) -> bool:
    return number.value not in (0, 1) and number.kind != "ordinal" and not number.is_year


Uses = dict[float, list[Mention]]
"""For each value, the sums that it is an operand of."""


def _count(ledger: Ledger, tallies: list[_Tally]) -> Uses:
    uses: Uses = {}
    seen_pairs = set()
    givens = ledger.givens
    for tally, mentions in zip(tallies, ledger.mentions, strict=True):
        previous = None
        for mention in mentions:
            number, source, before = mention.number, mention.source, mention.before
            setattr(tally, source, getattr(tally, source) + 1)
            if source == "given" and number.unit and (given := givens.get(number.value)):
                _compare_units(tally, number.unit, given.unit)
            if before in _OPERATION_COUNTS and previous is not None:
                left, right = previous.number.value, number.value
                pair = (left, right) if left < right else (right, left)
                if pair not in seen_pairs:
                    seen_pairs.add(pair)
                    _count_operation(tally, previous, mention)
                    if previous.before not in OPERATORS:
                        uses.setdefault(left, []).append(previous)
                    uses.setdefault(right, []).append(mention)
            previous = mention
    return uses


def _compare_units(tally: _Tally, unit: str, original: str) -> None:
    if unit in FUNCTION_WORDS or original in FUNCTION_WORDS or len(original) < 2 or len(unit) < 2:
        return
    if unit[:3] == original[:3]:
        tally.unit_kept += 1
    else:
        tally.unit_changed += 1


def _count_operation(tally: _Tally, left: Mention, right: Mention) -> None:
    name = _OPERATION_COUNTS[right.before]
    setattr(tally, name, getattr(tally, name) + 1)
    tally.same_operands += left.number.value == right.number.value
    tally.unsourced_operands += (left.source == "unsourced") + (right.source == "unsourced")
    if right.before in "+-" and left.before not in ("*", "/") and right.after not in ("*", "/"):
        a, b = left.number, right.number
        tally.units_clash += (a.kind == "percent") != (b.kind == "percent") or (
            len(a.unit) > 2 and len(b.unit) > 2 and a.unit[:3] != b.unit[:3]
        )


def _follow_givens(
    parsed: ParsedChain, ledger: Ledger, givens: list[Number], tallies: list[_Tally], uses: Uses
) -> None:
    stated: dict[float, int] = {}
    for given in givens:
        stated[given.value] = stated.get(given.value, 0) + 1
    for given in givens:
        times = stated.pop(given.value, 0)
        if not times:
            continue
        sums = uses.get(given.value) or uses.get(
            round(given.value / 100, 8) if given.kind == "percent" else -1
        )
        if not sums:
            first = ledger.first_mention.get(given.value)
            if first and uses and given.kind not in ("percent", "fraction"):
                tallies[first.step].givens_idle += 1
            continue
        tallies[sums[0].step].givens_first_used += 1
        for mention in sums[times:]:
            tallies[mention.step].givens_reused += 1
        if times == 1 and (cue := cue_for(parsed.question, given)):
            mention = sums[0]
            tally, signs = tallies[mention.step], (mention.before, mention.after)
            tally.cue_comparisons += cue in ("more", "less", "times")
            if AGREES[cue] in signs:
                tally.cue_agrees += 1
            elif OPPOSES[cue] in signs:
                tally.cue_opposes += 1
            else:
                tally.cue_ignored += 1


def _follow_results(
    parsed: ParsedChain, ledger: Ledger, tallies: list[_Tally], uses: Uses
) -> list[Finding]:
    findings: list[Finding] = []
    feeding = ledger.feeding
    whole_givens = all(
        n.value.is_integer() for n in parsed.question.numbers if n.kind != "fraction"
    )
    for value, mention in ledger.results.items():
        tally = tallies[mention.step]
        tally.results_circular += value in ledger.givens
        tally.results_negative += mention.before == "=-"
        if not value.is_integer():
            tally.results_fractional += whole_givens and mention.number.kind != "money"
            tally.results_ragged += round(4 * value, 6) % 1 > 0 and round(10 * value, 6) % 1 > 0
        if value in feeding:
            tally.feeds_answer = 1
        sums = uses.get(value, ())
        if value not in ledger.givens:
            for later in sums[1:]:
                tallies[later.step].results_reused += 1
        if not sums and value not in feeding and ledger.last_mention[value].step < len(tallies) - 1:
            tally.results_dropped += 1
            if len(findings) < _MAX_NOTES and len(feeding) > 1:
                findings.append(
                    _note(parsed, mention, "is worked out and then never used", "logical_leap")
                )
    return findings


def _note(parsed: ParsedChain, mention: Mention, remark: str, kind: FindingKind) -> Finding:
    text = parsed.steps[mention.step].text
    message = f"{text[mention.number.start : mention.number.end]} {remark}"
    return finding_at(
        mention.step, text, mention.span, check="quantities", kind=kind, message=message
    )


def _report_misreadings(
    parsed: ParsedChain, ledger: Ledger, misreadings: Iterable[Misreading], tallies: list[_Tally]
) -> Iterator[Finding]:
    recovery = Recovery(parsed, ledger)
    notes = 0
    for mention, right, message, kind, certain in misreadings:
        recovered = recovery.corrects(mention, right)
        if not recovered:
            tallies[mention.step].wrong_factor += kind == "calculation"
            tallies[mention.step].miscopied += kind != "calculation"
            notes += not certain
        if certain or (not recovered and notes <= _MAX_NOTES):
            text = parsed.steps[mention.step].text
            yield finding_at(
                mention.step,
                text,
                mention.span,
                check="quantities",
                kind=kind,
                message=message,
                certain=certain,
                recovered=recovered,
            )


def _report_unsourced(
    parsed: ParsedChain, ledger: Ledger, explained: Container[float]
) -> list[Finding]:
    suspects = [
        mention
        for mention in (ledger.newcomers if ledger.givens else ())
        if mention.source == "unsourced"
        and mention.is_operand
        and mention.number.value not in explained
    ]
    remark = "comes neither from the question nor from an earlier step"
    return [_note(parsed, mention, remark, "hallucination") for mention in suspects[:_MAX_NOTES]]


def _report_unused(
    parsed: ParsedChain, unused: list[Number], tallies: list[_Tally]
) -> list[Finding]:
    """Blames each on the step that shares most words with the question's sentence about it."""
    findings = []
    for number in {number.value: number for number in unused[:_MAX_UNUSED]}.values():
        topic = (
            set(find_words(sentence_around(parsed.question, number.start, number.end)))
            - FUNCTION_WORDS
        )
        index = max(
            range(len(tallies)),
            key=lambda at: (
                len(topic.intersection(parsed.steps[at].words)) + 2 * (tallies[at].computed > 0)
            ),
        )
        tallies[index].givens_unused += 1
        text = parsed.steps[index].text
        message = f"the question's {parsed.question.text[number.start : number.end]} is never used"
        findings.append(
            finding_at(
                index,
                text,
                (0, len(text)),
                check="quantities",
                kind="logical_leap",
                message=message,
            )
        )
    return findings[:_MAX_NOTES]
