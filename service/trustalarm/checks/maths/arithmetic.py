"""Recomputes a relation between two expressions that hold no variable."""

import math
import operator
import re
from collections.abc import Iterator

from trustalarm.checks.maths.conversions import check_conversion, units_in
from trustalarm.checks.maths.evaluation import PLAIN, Reading, close, residue, value_or_none
from trustalarm.checks.maths.expression import (
    Node,
    UnreadableError,
    Value,
    is_fraction,
    literal,
    numbers_in,
    show,
    show_value,
)
from trustalarm.checks.maths.ledger import OTHER_BASE, Ledger, Slip
from trustalarm.checks.maths.rounding import allowance
from trustalarm.checks.maths.statement import Link
from trustalarm.checks.maths.surroundings import is_cut_short, is_open_ended, is_rounded_after
from trustalarm.checks.maths.units import is_conversion_factor, unit_of

_ORDERS = {"<": operator.lt, ">": operator.gt, "≤": operator.le, "≥": operator.ge}
_ORDER_WORDS = {"<": "less than", ">": "greater than", "≤": "at most", "≥": "at least"}
_REMAINDER = re.compile(
    r"[ ,*$\\(){]{0,8}(?:text\{)? ?(?:[a-z]{3,12},? ){0,2}?(?:(?:with|and) (?:a )?)?"
    r"(?:(?:remainder|rem\.?|r)(?: of| is)?[ :=\\(){}$]{0,6}(\d{1,30})\b"
    r"|(\d{1,30}) (?:\w+ )?(?:left over|remain))"
)
_BARE, _ALTERNATE, _UNITS = Reading(bare=True), Reading(alternate=True), Reading(units=True)


def check_arithmetic(link: Link, left: Node, right: Node, ledger: Ledger) -> None:
    if link.modulus is not None:
        _check_congruence(link, left, right, link.modulus, ledger)
        return
    computed, stated = value_or_none(left), value_or_none(right)
    if computed is None or stated is None or link.relation == "≡":
        ledger.count("unreadable", link.right.start)
    elif link.relation in _ORDERS or link.relation == "≠":
        _check_comparison(link, left, right, ledger)
    elif _is_quantity(left) and _is_quantity(right) and check_conversion(link, left, right, ledger):
        return
    elif close(computed, stated):
        _confirm(link, left, right, stated, ledger)
    elif not _check_remainder(link, left, stated, ledger):
        _weigh_mismatch(link, left, right, (computed, stated), ledger)


def subject_of(node: Node) -> tuple[float, ...]:
    """The same operands in any order are the same calculation."""
    return tuple(sorted(abs(number) for number in numbers_in(node)))


def _is_quantity(node: Node) -> bool:
    return literal(node) is not None or (node.op == "+" and node.text == "compound")


def _confirm(link: Link, left: Node, right: Node, value: Value, ledger: Ledger) -> None:
    position = link.right.start
    ledger.count("true", position)
    if ledger.slips:
        ledger.confirmed[subject_of(left)] = position
    if link.is_last and literal(right) and not isinstance(value, complex):
        if value < 0:
            ledger.count("negative_results", position)
        if isinstance(value, float) and abs(value) < 1e9 and round(value * 4, 6) % 1:
            ledger.count("awkward_results", position)


def _check_congruence(link: Link, left: Node, right: Node, modulus: Node, ledger: Ledger) -> None:
    base = value_or_none(modulus)
    if not isinstance(base, int) or not 1 < base < 10**18 or link.relation not in ("=", "≡", "is"):
        return
    try:
        computed, stated = residue(left, base, {}), residue(right, base, {})
    except UnreadableError:
        return
    if computed == stated:
        _confirm(link, left, right, stated, ledger)
        return
    if (
        link.relation == "="
        and "mod" not in (left.op, right.op)
        and "≡" not in link.statement.relations
    ):
        return
    left, right = (side.args[0] if side.op == "mod" else side for side in (left, right))
    message = f"{show(left)} mod {base} is {computed}, not {show(right)}"
    small = literal(left) is not None and abs(value_or_none(left) or 0) < base
    sure = not (small or is_cut_short(link, ledger) or is_open_ended(link, ledger))
    slip = Slip(*link.span, "arithmetic", message, sure, computed, stated, subject_of(left))
    slip.rule, slip.may_be_test = "mod", literal(left) is not None
    ledger.slips.append(slip)


def _check_comparison(link: Link, left: Node, right: Node, ledger: Ledger) -> None:
    holds = False
    subject = ("order", *sorted((*subject_of(left), *subject_of(right))))
    for reading in (PLAIN, _ALTERNATE, _UNITS, _BARE):
        a, b = value_or_none(left, reading), value_or_none(right, reading)
        if a is None or b is None or isinstance(a, complex) or isinstance(b, complex):
            return
        if reading is _BARE and _has(left, "scale") and _has(right, "scale"):
            continue
        if reading is _ALTERNATE and "grouping" in (left.text, right.text):
            continue
        equal = close(a, b)
        if link.relation == "≠":
            holds |= not equal
        else:
            holds |= link.relation in "≤≥" if equal else _ORDERS[link.relation](a, b)
        if holds:
            ledger.count("true", link.right.start)
            ledger.confirmed[subject] = link.right.start
            return
    if link.relation == "≠":
        message = f"{show(left)} does equal {show(right)}"
    else:
        message = f"{show(left)} is not {_ORDER_WORDS[link.relation]} {show(right)}"
    sure = not (is_cut_short(link, ledger) or is_open_ended(link, ledger))
    sure &= left.unit == right.unit or not (left.unit and right.unit) or _same_kind(left, right)
    sure &= "comma" not in (left.text, right.text) and len(set(link.statement.relations)) < 3
    ledger.slips.append(
        Slip(*link.span, "arithmetic", message, sure, subject=subject, may_be_test=True, rule="cmp")
    )


def _same_kind(left: Node, right: Node) -> bool:
    first, second = unit_of(left.unit), unit_of(right.unit)
    return first is not None and second is not None and first.dimension == second.dimension


def _check_remainder(link: Link, left: Node, quotient: Value, ledger: Ledger) -> bool:
    """Judges "17 ÷ 5 = 3 remainder 2". False if the claim is not of that form."""
    match = _REMAINDER.match(ledger.source.lower, link.right.start + len(show_value(quotient)))
    if match is None or left.op != "*" or left.args[-1].op != "inv":
        return False
    dividend = value_or_none(Node("*", left.args[:-1]))
    divisor, rest = value_or_none(left.args[-1].args[0]), int(match[1] or match[2])
    if not (isinstance(dividend, int) and isinstance(divisor, int) and isinstance(quotient, int)):
        return False
    if dividend == divisor * quotient + rest:
        ledger.count("true", link.right.start)
        ledger.confirmed[subject_of(left)] = link.right.start
    else:
        whole, remainder = divmod(dividend, divisor)
        message = (
            f"{show(left).replace('/', ' ÷ ')} is {whole} remainder {remainder}, "
            f"not {quotient} remainder {rest}"
        )
        sure = not is_cut_short(link, ledger) and dividend > 0
        span = link.span[0], match.end()
        ledger.slips.append(
            Slip(*span, "arithmetic", message, sure, subject=subject_of(left), rule="rem")
        )
    return True


def _weigh_mismatch(
    link: Link, left: Node, right: Node, values: tuple[Value, Value], ledger: Ledger
) -> None:
    approximate = link.relation in ("≈", "about") or is_rounded_after(link, ledger)
    try:
        if _holds_as_meant(left, right, approximate):
            ledger.count("rounded", link.right.start)
            _confirm(link, left, right, values[1], ledger)
            return
        if _is_label(link, left, right, ledger) or _runs_on(link, right, values[0]):
            return
        doubt = _doubt(link, left, right, values, ledger)
    except OverflowError:
        return
    if ledger.slips and _undoes(ledger.slips[-1], link, values[1]):
        ledger.slips[-1].undone = True
        return
    if literal(left) and not literal(right):
        left, right, values = right, left, values[::-1]
    computed, stated = values
    message = _message(left, right, computed, stated)
    slip = Slip(*link.span, "arithmetic", message, not doubt, computed, stated, subject_of(left))
    slip.may_be_test = _tests_an_equation(link, ledger)
    slip.rule = doubt or ("approx" if approximate else "carried" * link.carried or "sum")
    ledger.slips.append(slip)


def _undoes(slip: Slip, link: Link, value: Value) -> bool:
    """Whether a row of equals signs goes astray at one side and comes back at the next."""
    return slip.end == link.left.end and slip.right is not None and close(slip.right, value)


def _tests_an_equation(link: Link, ledger: Ledger) -> bool:
    """Whether one end of the statement is the number that an earlier equation must come to."""
    ends = (link.statement.sides[0].constant, link.statement.sides[-1].constant)
    if None in ends:
        return False
    return any(end and end.op != "+" and value_or_none(end) in ledger.targets for end in ends)


def _message(left: Node, right: Node, computed: Value, stated: Value) -> str:
    if literal(left) and literal(right) and left.op != "scale" and right.op != "scale":
        return f"{show(left)} is not {show(right)}"
    target = unit_of(right.unit)
    if target and len(units_in(left) - {target}) > 0 and left.op == "+":
        computed = (value_or_none(left, _UNITS) or 0) / target.size
    if right.op == "scale" and literal(right):
        return (
            f"{show(left)} is {show_value(computed / right.value)}{right.text}, not {show(right)}"
        )
    as_fraction = is_fraction(right) or (not literal(right) and _has(left, "inv"))
    value = show_value(computed, as_fraction=as_fraction)
    if literal(right) or is_fraction(right):
        if value == show(left):
            return f"{value} is not {show(right)}"
        return f"{show(left)} is {value}, not {show(right)}"
    return f"{show(left)} is {value}, but {show(right)} is {show_value(stated, as_fraction=as_fraction)}"


def _has(node: Node, op: str) -> bool:
    return any(part.op == op for part in node.walk())


def _holds_as_meant(left: Node, right: Node, approximate: bool) -> bool:
    for first, second in _readings(left, right):
        a, b = value_or_none(left, first), value_or_none(right, second)
        if a is not None and b is not None:
            slack = allowance(left, right, (a, b), (first, second), approximate=approximate)
            if close(a, b, slack):
                return True
    return _adds_percentage(left, right)


def _readings(left: Node, right: Node) -> Iterator[tuple[Reading, Reading]]:
    """The ways in which a writer may have meant the two sides."""
    yield PLAIN, PLAIN
    parts = [*left.walk(), *right.walk()]
    if any(part.op in ("either", "call") for part in parts):
        yield from ((_ALTERNATE, _ALTERNATE), (PLAIN, _ALTERNATE), (_ALTERNATE, PLAIN))
    if any(part.unit for part in parts):
        yield _UNITS, _UNITS
    scales = [part for part in left.walk() if part.op == "scale"]
    if right.op == "scale" and literal(left) and literal(right) and (scales or right.text == "%"):
        return  # 0.25 = 0.25%, or 2 million = 2 billion
    if _has(right, "scale"):
        yield from ((PLAIN, _BARE), (_BARE, _BARE))
    elif scales and not literal(left):
        factors = left.args if left.op == "*" and 100 not in numbers_in(left) else ()
        if not any(factor.text == "%" for factor in factors):
            yield _BARE, _BARE


def _adds_percentage(left: Node, right: Node) -> bool:
    """80 + 10% = 88, as a calculator has it."""
    if left.op != "+" or len(left.args) != 2 or not _has(left.args[1], "scale"):
        return False
    base, share, stated = map(value_or_none, (*left.args, right))
    if base is None or share is None or stated is None:
        return False
    return close(base * (1 + share), stated, 0.01)


def _is_label(link: Link, left: Node, right: Node, ledger: Ledger) -> bool:
    """In "Day 2 = 3 × 4" and "10% = 5 pupils" the left side names the right."""
    if not link.is_first:
        return False
    if left.text == "π":
        return not literal(right)
    if not (literal(left) or is_fraction(left)):
        return False
    if left.unit and left.unit != right.unit:
        return True
    size, other = abs(value_or_none(left) or 0), abs(value_or_none(right) or 0)
    if left.op == "scale" and left.text != "%":
        return False
    if literal(left) and left.op != "scale":
        if literal(right):
            return right.text != "%" or size >= 1
        return link.relation != "=" or is_cut_short(link, ledger, strict=True)
    if link.statement.maths and is_fraction(left):
        return False
    # A share is restated as another share, or else it names an amount.
    is_amount = any(part.unit for part in right.walk()) or size <= 1 < 2 <= other
    return not (literal(right) or is_fraction(right)) or (is_amount and right.op != "scale")


def _runs_on(link: Link, right: Node, computed: Value) -> bool:
    """In 4 + 5 = 9 * 2 = 18, the first result is the start of the next calculation."""
    if right.op not in ("+", "*") or (is_fraction(right) and link.is_last):
        return False
    starts = [] if link.statement.maths else list(right.args[1:])
    while right.op in ("+", "*"):
        starts += [
            Node(right.op, right.args[:count]) for count in (2, 3) if count < len(right.args)
        ]
        right = right.args[0]
        starts.append(right)
    for start in starts[:12]:
        value, number = value_or_none(start), literal(start)
        rounded = number is not None and "." in number.text
        if value is not None and close(value, computed, 0.01 * abs(computed) if rounded else 0):
            return True
    return False


def _doubt(link: Link, left: Node, right: Node, values: tuple[Value, Value], ledger: Ledger) -> str:
    """Why the mismatch may be our misreading. Empty if there is no such reason."""
    computed, stated = values
    if is_cut_short(link, ledger):
        return "cut short"
    if is_open_ended(link, ledger):
        return "open ended"
    if literal(left) and literal(right) and "scale" not in (left.op, right.op):
        return "bare"
    if _is_partial(link, left, right, stated):
        return "partial"
    if any(part.text == "comma" for part in left.walk()) != (right.text == "comma"):
        return "comma"
    if (
        computed
        and stated
        and 1e-30 < abs(stated / computed) < 1e30
        and _may_convert(left, right, abs(stated / computed))
    ):
        return "units"
    if isinstance(computed, int) and isinstance(stated, int):
        gap = computed - stated
        if any(gap % modulus == 0 and abs(stated) < max(modulus, 100) for modulus in ledger.moduli):
            return "modulus"
        if ledger.mentions(OTHER_BASE) and _holds_in_some_base(left, right):
            return "base"
    if _is_a_near_miss(link, right, computed, stated):
        return "near"
    if "*" in ledger.source.text[slice(*link.span)] and ledger.redefines_star:
        return "star"
    return ""


def _is_partial(link: Link, left: Node, right: Node, stated: Value) -> bool:
    """Whether the right side works out only a part of the left, to be followed by the rest."""
    if literal(right):
        runs_on = not (link.is_first or link.carried or link.statement.maths) and left.op == "+"
        return runs_on and value_or_none(left.args[-1]) == stated and left.args[-1].op == "*"
    given, used = numbers_in(left), numbers_in(right)
    labels = {part.unit for part in left.args} if left.op == "+" else set()
    return (not link.is_last and used == given[: len(used)] != given) or len(labels - {""}) > 1


def _is_a_near_miss(link: Link, right: Node, computed: Value, stated: Value) -> bool:
    """Whether only late digits are off, in a value that had to be rounded anyway."""
    if not isinstance(computed, float | complex):
        return False
    error = abs(computed - stated) / abs(computed or 1)
    if link.relation in ("≈", "about"):
        return error < 0.01
    return error < 0.001 and abs(computed * 10_000 - round(computed.real * 10_000)) > 1e-4


def _may_convert(left: Node, right: Node, ratio: float) -> bool:
    """Whether a change of unit that was left unsaid may explain the mismatch."""
    if (
        right.unit.split(" ")[0] in ("am", "pm", "a", "p", "o")
        or left.op == "+"
        and any(part.unit in ("am", "pm") for part in left.args)
    ):
        return True
    if "compound" in (left.text, right.text):
        return True
    target, given = unit_of(right.unit), units_in(left)
    if target and given != {target} and is_conversion_factor(ratio, target):
        return True
    if not target and any(is_conversion_factor(1 / ratio, unit) for unit in given):
        return True
    labels = {part.unit.partition(" ")[0].rstrip("s") for part in left.walk() if part.unit}
    other = right.unit.partition(" ")[0].rstrip("s")
    whole_ratio = abs(max(ratio, 1 / ratio) % 1) < 1e-9
    regrouped = left.op == "+" or abs(math.log10(ratio) % 3) < 1e-9
    return bool(other and labels and other not in labels and whole_ratio and regrouped)


def _holds_in_some_base(left: Node, right: Node) -> bool:
    """Whether the claim is true with the digits of either side, or both, in another base."""
    for base in (2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 16):
        first, second = (
            {value_or_none(s), value_or_none(_in_base(s, base))} for s in (left, right)
        )
        if first & second - {None}:
            return True
    return False


def _in_base(node: Node, base: int) -> Node:
    if node.op == "num" and node.text.isdigit() and int(max(node.text)) < base:
        return Node("num", (), int(node.text, base))
    return Node(node.op, tuple(_in_base(arg, base) for arg in node.args), node.value, node.text)
