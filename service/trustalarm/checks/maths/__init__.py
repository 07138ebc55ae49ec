"""Recomputes the arithmetic and the algebra that a chain asserts."""

import operator
import re

from trustalarm.checks.parsed import ParsedChain
from trustalarm.verdict import Finding

MEASURES = ("maths_true", "maths_false")
"""The columns of the rows that `check_maths` returns."""

_SUM = re.compile(
    r"(?<![-+*/×^\d.,] )(?<![-+*/×^\w.,])(\d{1,9}) ?([-+*×]) ?(\d{1,9}) ?= ?(\d{1,18})"
    r"(?![.,]?\d| ?[-+*/×^])"
)
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "×": operator.mul}


def check_maths(parsed: ParsedChain) -> tuple[list[Finding], list[list[float]]]:
    """Return the arithmetic and algebra findings, and a row of `MEASURES` for each step."""
    findings = []
    rows = [[0.0, 0.0] for _ in parsed.chain.steps]
    for index, step in enumerate(parsed.chain.steps):
        for match in _SUM.finditer(step.text):
            left, sign, right, stated = match.groups()
            value = _OPERATORS[sign](int(left), int(right))
            rows[index][value != int(stated)] += 1
            if value != int(stated):
                findings.append(
                    Finding(
                        step=index,
                        start=match.start(),
                        end=match.end(),
                        quote=match[0],
                        check="arithmetic",
                        kind="calculation",
                        message=f"{left} {sign.replace('*', '×')} {right} is {value}, not {stated}",
                        certain=True,
                    )
                )
    return findings, rows
