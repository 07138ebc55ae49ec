"""Checks that name a flaw, and the measurements that they hand to the model."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from trustalarm.chain import Chain
from trustalarm.checks import answer, grounding, loops, maths, quantities
from trustalarm.checks.ledger import Ledger
from trustalarm.checks.options import read_options
from trustalarm.checks.parsed import ParsedChain
from trustalarm.checks.tally import Result
from trustalarm.verdict import Finding

Check = Callable[[Chain], Iterable[Finding]]
CHECK_NAMES = ("arithmetic", "algebra", "quantities", "answer", "grounding", "loops")
MEASURES: tuple[str, ...] = (
    *maths.MEASURES,
    *quantities.MEASURES,
    *answer.MEASURES,
    *grounding.MEASURES,
    *loops.MEASURES,
)
"""The names of the columns of `Inspection.measures`."""


@dataclass(frozen=True, slots=True)
class Inspection:
    parsed: ParsedChain
    findings: tuple[Finding, ...]
    """The one to fix first comes first."""
    first_flaw: int | None
    """Where a certain finding stands: the step at which the fault came in."""
    measures: list[list[float]]
    """A row for each step. Added and disabled checks do not change it."""
    supported_by: dict[int, str]
    """By step, the name of the passage that holds what the step says."""


def inspect_chain(
    chain: Chain, *, added: Sequence[Check] = (), disabled: Collection[str] = ()
) -> Inspection:
    """Run every check. What an added check raises is passed on: its chain was not checked."""
    parsed = ParsedChain(chain)
    findings: list[Finding] = []
    measures: list[list[float]] = [[] for _ in chain.steps]
    results, supported_by = _run_built_in(parsed)
    for found, rows in results:
        findings += [finding for finding in found if finding.check not in disabled]
        for measured, row in zip(measures, rows, strict=True):
            measured += row
    for check in added:
        findings += [_validated(finding, chain, check) for finding in check(chain)]
    findings.sort(key=_urgency)
    first_flaw = findings[0].step if findings and findings[0].stands else None
    return Inspection(parsed, tuple(findings), first_flaw, measures, supported_by)


def _run_built_in(parsed: ParsedChain) -> tuple[tuple[Result, ...], dict[int, str]]:
    """The results in the order of `MEASURES`, and the steps' supporting passages."""
    ledger = Ledger(parsed)
    options = read_options(parsed.question.text)
    before = (
        maths.check_maths(parsed),
        quantities.check_quantities(parsed, ledger, options.start),
        answer.check_answer(parsed, ledger, options),
    )
    grounded, supported_by = grounding.check_grounding(parsed, ledger)
    return (*before, grounded, loops.check_loops(parsed)), supported_by


def _urgency(finding: Finding) -> tuple[bool, bool, int, int]:
    # By where the span ends, so that a wrong operand comes before the sum that holds it.
    return not finding.stands, finding.recovered, finding.step, finding.end


def _validated(finding: object, chain: Chain, check: Check) -> Finding:
    name = getattr(check, "__name__", type(check).__name__)
    if not isinstance(finding, Finding):
        raise TypeError(f"the check {name} returned a {type(finding).__name__}, not a Finding")
    if any(type(place) is not int for place in (finding.step, finding.start, finding.end)):
        raise TypeError(f"the check {name} gave a step or offset that is not an int")
    if not 0 <= finding.step < len(chain.steps):
        raise ValueError(f"the check {name} named step {finding.step} of {len(chain.steps)}")
    length = len(chain.steps[finding.step].text)
    if not 0 <= finding.start <= finding.end <= length:
        raise ValueError(
            f"the check {name} named {finding.start}:{finding.end} in a step of length {length}"
        )
    return finding
