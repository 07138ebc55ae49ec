"""Checks that name a flaw, and the measurements that they hand to the model."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from trustalarm.chain import Chain
from trustalarm.checks.parsed import ParsedChain
from trustalarm.verdict import Finding

Check = Callable[[Chain], Iterable[Finding]]
CHECK_NAMES = ("arithmetic", "algebra", "quantities", "answer", "grounding", "loops")
MEASURES: tuple[str, ...] = ()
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


def inspect_chain(
    chain: Chain, *, added: Sequence[Check] = (), disabled: Collection[str] = ()
) -> Inspection:
    findings = tuple(finding for check in added for finding in check(chain))
    first_flaw = min((finding.step for finding in findings if finding.stands), default=None)
    return Inspection(ParsedChain(chain), findings, first_flaw, [[] for _ in chain.steps])
