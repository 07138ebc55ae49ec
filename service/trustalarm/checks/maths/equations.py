"""Checks that a rewritten equation keeps its solutions."""

import re
from collections.abc import Sequence

from trustalarm.checks.maths.connectives import Connective
from trustalarm.checks.maths.evaluation import value_or_none
from trustalarm.checks.maths.expression import Value, show, show_value
from trustalarm.checks.maths.ledger import Ledger, Slip
from trustalarm.checks.maths.roots import (
    Equation,
    is_combination,
    is_rational,
    proportional,
    sample_point,
    share_solutions,
)

_STEPPED = frozenset(("floor", "ceil", "gcd", "lcm", "factorial", "max", "min", "P"))
_PHYSICAL = re.compile(r"\d\.\d+ [a-zA-Z]\b|m/s|\d ?k[gJ]\b|mol\b|10\^\{?-")
_CONDITION = re.compile(r"\b(?:if|when|for|case \d?:?)[ $\\(]{1,5}\Z")


def is_comparable(equation: Equation, ledger: Ledger) -> bool:
    """Sample points say nothing of whole-number functions, or of units that look like variables."""
    for side in (equation.left, equation.right):
        if any(
            p.op == "mod" or (p.op == "call" and p.text in _STEPPED and value_or_none(p) is None)
            for p in side.walk()
        ):
            return False
    return not _PHYSICAL.search(ledger.source.text, equation.start, equation.end)


def false_rewrite(
    before: Equation, after: Equation, joint: Connective, known: Sequence[Equation], ledger: Ledger
) -> Slip | None:
    """The slip, if `after` is offered as `before` rewritten, and keeps none of its solutions."""
    if not (is_comparable(before, ledger) and is_comparable(after, ledger)):
        return None
    shared = share_solutions(before, after)
    if shared:
        after.derived = True
        ledger.count("rewrites", after.start)
    if shared is not False or _labels(before) != _labels(after) != set():
        return None
    related = [
        other
        for other in known
        if other.variables & after.variables
        and other.end != before.end
        and not (other.variables == before.variables and proportional(other, before))
    ]
    if _has_other_source(before, after, related) or _is_rounded(before, after):
        return None
    sure = _is_sure(before, after, joint, related, ledger)
    if not sure and joint is Connective.NOTHING:
        return None
    rule = f"eq {joint.name} {min(2, len(after.variables))} {after.relation == '='}"
    return slip_in_solving(before, after, sure, rule)


def slip_in_solving(before: Equation, after: Equation, sure: bool, rule: str) -> Slip:
    message = f"{after} does not follow from {before}"
    roots: list[Value] = []
    if len(before.variables) == 1:
        (name,) = before.variables
        roots = before.roots(sample_point(before.variables, 0), name)
    if (solved := after.solved) and 0 < len(roots) < 3:
        values = " or ".join(show_value(root, as_fraction=True) for root in roots)
        stated = after.right if after.left.op == "var" else after.left
        message = f"{before} gives {solved[0]} = {values}, not {show(stated)}"
    slip = Slip(after.start, after.end, "algebra", message, sure, rule=rule)
    slip.subject = ("solved", str(before))
    slip.right = roots[0] if len(roots) == 1 else None
    slip.stated = solved[1] if solved else None
    return slip


def flipped_inequality(before: Equation, after: Equation, ratio: Value) -> Slip | None:
    """The slip, if multiplying by `ratio` needed the sign turned and it was not, or the reverse."""
    kept = (before.relation in "<≤") == (after.relation in "<≤")
    if isinstance(ratio, complex) or kept == (ratio > 0):
        return None
    message = f"{after} does not follow from {before}: the sign points the wrong way"
    return Slip(
        after.start, after.end, "algebra", message, subject=("solved", str(before)), rule="flip"
    )


def _labels(equation: Equation) -> set[str]:
    return (
        {
            p.unit[:3]
            for side in (equation.left, equation.right)
            for p in side.walk()
            if p.unit and p.op != "var"
        }
        if not equation.solved
        else set()
    )


def _has_other_source(before: Equation, after: Equation, related: Sequence[Equation]) -> bool:
    alike = [other for other in related if other.variables == after.variables]
    if any(proportional(other, after) for other in alike):
        return True
    if len(after.variables) > 1 and related and is_combination(after, [before, *related[-5:]]):
        return True
    inside = [other for other in related if other.variables <= after.variables]
    return any(share_solutions(other, after) for other in inside[-3:])


def _is_rounded(before: Equation, after: Equation) -> bool:
    """Whether a solution or a bound was taken to a whole number next to it."""
    bound = value_or_none(after.right if after.left.op == "var" else after.left)
    if len(after.variables) > 1 or not isinstance(bound, int):
        return False
    (name,) = after.variables
    gaps = [abs(root - bound) for root in before.roots({name: 1.0}, name)]
    return any(
        gap < 1.001 if after.relation != "=" else gap < 0.02 * abs(bound) and gap < 0.999
        for gap in gaps
    )


def _is_sure(
    before: Equation,
    after: Equation,
    joint: Connective,
    related: Sequence[Equation],
    ledger: Ledger,
) -> bool:
    lower = ledger.source.lower
    several = len(after.variables) > 1
    if after.relation != "=" and (several or joint is Connective.FOLLOWS and not before.derived):
        return False  # A bound may be weakened on purpose.
    if joint is Connective.REWRITES:
        return True
    if joint is Connective.NOTHING:
        same_left = show(before.left) == show(after.left)
        if "," in lower[before.end : after.start] and "\n" not in lower[before.end : after.start]:
            return False
        if same_left and before.left.op == "var" and several:
            return before.derived or (
                is_rational(after.right)
                and "," not in lower[before.end : after.start]
                and after.end - after.start > 20
            )
        shares_side = same_left or show(before.right) == show(after.right)
        if several and not shares_side and any(after.variables <= e.variables for e in related):
            return False
        return before.derived or (not several and not same_left and not related)
    if _CONDITION.search(lower, max(0, before.start - 14), before.start) and several:
        return False
    defines = before.left.op == "var" and after.left.op != "var"
    others = any(other.variables <= after.variables for other in related)
    return not several or not (defines or (others and not before.derived))
