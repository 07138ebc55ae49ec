"""Recomputes the arithmetic and the algebra that a chain asserts.

Text goes through `source` (where to look), `lexer`, `scanner` and `parser`. `algebra` follows
the statements and hands those without variables to `arithmetic`. Of the claims that come out false,
`stance` drops those that were never asserted, and `recovery` marks those that were put right.
"""

import re

from trustalarm.checks.maths.algebra import Working
from trustalarm.checks.maths.facts import check_facts
from trustalarm.checks.maths.ledger import MEASURES, Ledger, Slip
from trustalarm.checks.maths.recovery import Recovery
from trustalarm.checks.maths.scanner import read_statements
from trustalarm.checks.maths.source import Source
from trustalarm.checks.maths.stance import is_rejected, is_supposed
from trustalarm.checks.parsed import ParsedChain
from trustalarm.verdict import Finding

__all__ = ["MEASURES", "check_maths"]

_OPTIONS = re.compile(r"\((?<!\w.)A\)|\nA[.):] ")
_IMAGINARY = re.compile(r"i(?:maginary|(?<!\wi)(?:\^\{?2|²)|(?<=[\d)}]i) ?[)}])")
_PLUS_I = re.compile(r"[-+] ?\d{0,9}i\)")


def check_maths(parsed: ParsedChain) -> tuple[list[Finding], list[list[float]]]:
    """Return the arithmetic and algebra findings, and a row of `MEASURES` for each step."""
    chain = parsed.chain
    if not chain.steps:
        return [], []
    words = set().union(*[step.words for step in parsed.steps])
    ledger = Ledger(Source([step.text for step in chain.steps], words), chain.question)
    working = Working(ledger)
    constants = _constants(ledger)
    if "=" in chain.question:
        stem = Source([_OPTIONS.split(chain.question, 1)[0]], set(parsed.question.words))
        working.take_as_given(read_statements(stem, constants))
    for statement in read_statements(ledger.source, constants):
        working.read(statement)
    working.finish()
    check_facts(ledger)
    return _findings(ledger), ledger.rows


def _constants(ledger: Ledger) -> frozenset[str]:
    """Which of `i` and `e` stand for the constants in this chain."""
    whole = ledger.whole
    names = set()
    if any(hint in whole for hint in ("complex", "imaginary", "i)", "i^", "i}", "i²")):
        is_complex = "complex" in whole or _IMAGINARY.search(whole) or _PLUS_I.search(whole)
        names |= {"i"} if is_complex else set()
    if "e^{" in whole or "ln" in whole:
        names.add("e")
    return frozenset(names)


def _findings(ledger: Ledger) -> list[Finding]:
    findings: list[Finding] = []
    recovery = Recovery(ledger)
    seen = set()
    for slip in sorted(ledger.slips, key=lambda slip: slip.end):
        step = ledger.source.step_at(slip.end - 1)
        if (step, slip.message) in seen:
            continue
        seen.add((step, slip.message))
        if is_supposed(slip, ledger):
            ledger.count("rejected", slip.end - 1)
            continue
        recovered = recovery.is_recovered(slip)
        if not recovered and is_rejected(slip, ledger) and not recovery.is_kept(slip):
            ledger.count("rejected", slip.end - 1)
            continue
        slip.certain &= recovered or not recovery.is_passed_over(slip)
        weight = "false" if slip.certain else "doubtful"
        ledger.count("recovered" if recovered else f"{weight}_{slip.check}", slip.end - 1)
        findings.append(_finding(slip, step, recovered, ledger.source))
    return findings


def _finding(slip: Slip, step: int, recovered: bool, source: Source) -> Finding:
    """A claim that runs over several steps belongs to the one that states its result."""
    offset = source.starts[step]
    start = max(slip.start, offset)
    return Finding(
        step=step,
        start=start - offset,
        end=slip.end - offset,
        quote=source.original[start : slip.end],
        check=slip.check,
        kind="calculation",
        message=slip.message,
        certain=slip.certain,
        recovered=recovered,
    )
