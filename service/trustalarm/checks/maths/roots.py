"""Compares expressions and equations by their values at sample points."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from trustalarm.checks.maths.evaluation import Reading, close, value_or_none
from trustalarm.checks.maths.expression import Node, UnreadableError, Value, show
from trustalarm.checks.maths.numerals import last_place
from trustalarm.checks.maths.rounding import looks_rounded

MAX_ITERATIONS = 40
MAX_EFFORT = 200_000
EFFORT_PER_CHARACTER = 20
_REAL_STARTS = (0.37, 7.3, -4.1, 130.7)
_COMPLEX_STARTS = (0.4 + 0.9j, -2.3 + 1.1j, 6.1 - 3.2j, 1.7 + 0.3j, -0.6 - 0.7j)
_ALGEBRAIC = frozenset(("num", "const", "var", "+", "*", "neg", "inv", "scale", "either"))

# An identity with roots or absolute values may hold only for small or only for large values.
_ATTEMPTS = ((0, False), (0, True), (-1, False), (2, False), (3, False), (40, False))

Point = dict[str, Value]


@lru_cache(maxsize=1024)
def _sample(name: str, draw: int) -> float:
    share = zlib.crc32(f"{name} {draw}".encode(errors="replace")) / 2**32
    return 0.1 + 0.3 * share if draw < 0 else 1.1 + draw * 1.3 + share * 1.2


def sample_point(variables: frozenset[str], draw: int) -> Point:
    """Positive values, fixed for each name. Later draws are larger."""
    return {name: _sample(name, draw) for name in variables}


def is_rational(node: Node) -> bool:
    """Whether variables meet only the four operations and whole powers."""
    for part in node.walk():
        if part.op in _ALGEBRAIC or (part.op == "^" and type(value_or_none(part.args[1])) is int):
            continue
        if value_or_none(part) is None:
            return False
    return True


def roughness(*nodes: Node) -> float:
    """The relative error that rounded numbers bring in."""
    rounded = [p for node in nodes for p in node.walk() if p.op == "num" and looks_rounded(p)]
    return min(0.05, 2 * sum(last_place(part) / abs(part.value or 1) for part in rounded))


def same_value(left: Node, right: Node, variables: frozenset[str]) -> bool | None:
    """Whether two expressions are identical. None if they cannot be evaluated."""
    verdict, slack = None, 0.0
    for attempt, (draw, alternate) in enumerate(_ATTEMPTS):
        reading = Reading(sample_point(variables, draw), alternate=alternate)
        a, b = value_or_none(left, reading), value_or_none(right, reading)
        if a is None or b is None:
            continue
        if close(a, b) or close(a, b, (slack := slack or roughness(left, right)) * abs(a)):
            return True
        if attempt == 0 or not (isinstance(a, complex) or isinstance(b, complex)):
            verdict = False
    for name in variables & {"i", "j"}:  # Either may be the imaginary unit.
        reading = Reading(sample_point(variables, 0) | {name: 1j})
        a, b = value_or_none(left, reading), value_or_none(right, reading)
        if a is not None and b is not None and close(a, b):
            return True
    return verdict


class Effort:
    """Keeps the search for roots linear in the text: reading earns what searching spends."""

    def __init__(self) -> None:
        self.left = MAX_EFFORT
        self.position = 0

    def earn(self, position: int) -> None:
        earned = EFFORT_PER_CHARACTER * max(0, position - self.position)
        self.left, self.position = min(MAX_EFFORT, self.left + earned), max(position, self.position)

    def spend(self, tokens: int) -> None:
        if tokens > self.left:
            raise UnreadableError
        self.left -= tokens


@dataclass(slots=True, eq=False)
class Equation:
    left: Node
    right: Node
    variables: frozenset[str]
    start: int
    end: int
    relation: str
    size: int
    effort: Effort
    derived: bool = False
    """It was reached by rewriting, so that the next line is unlikely to be a new equation."""
    solved: tuple[str, Value] | None = None
    """The variable and its value, if the equation is of the form x = 4."""
    samples: list[Value | None] | None = None

    def __post_init__(self) -> None:
        if len(self.variables) == 1 and self.relation == "=":
            for name, other in ((self.left, self.right), (self.right, self.left)):
                if name.op == "var" and (value := value_or_none(other)) is not None:
                    self.solved = name.text, value

    def __str__(self) -> str:
        return f"{show(self.left)} {self.relation} {show(self.right)}"

    def gap(self, point: Point, *, alternate: bool = False) -> Value | None:
        """The left side less the right."""
        reading = Reading(point, bare=alternate, alternate=alternate)
        left, right = value_or_none(self.left, reading), value_or_none(self.right, reading)
        try:
            return None if left is None or right is None else (left - right) * 1.0
        except OverflowError:
            return None

    def sampled(self) -> list[Value | None]:
        if self.samples is None:
            self.samples = [self.gap(sample_point(self.variables, draw)) for draw in (0, 1, 3)]
        return self.samples

    def holds_at(self, point: Point, name: str, slack: float = 0.0) -> bool:
        """Whether a solution lies within `slack` of the point, as a share of its `name`."""
        step = max(slack, 1e-6) * abs(point[name]) + 1e-9
        for alternate in (False, True):
            here = self.gap(point, alternate=alternate)
            if here is None:
                continue
            if abs(here) < 1e-11:
                return True
            for moved in (point[name] + step, point[name] - step):
                near = self.gap({**point, name: moved}, alternate=alternate)
                if near is not None and abs(here) <= abs(near - here):
                    return True
        return False

    def roots(self, point: Point, name: str) -> list[Value]:
        """Solutions for `name`, with the other variables held. Some may be missed."""
        if self.solved:
            return [self.solved[1]]
        found: list[Value] = []
        rational = is_rational(self.left) and is_rational(self.right)
        for start in (0.37, *_COMPLEX_STARTS) if rational else _REAL_STARTS:
            root = self._secant(point, name, start, found if rational else [])
            if root is None:
                if found and rational:
                    break
            elif self.holds_at({**point, name: root}, name) and not any(
                abs(root - other) < 1e-5 * abs(root) + 1e-9 for other in found
            ):
                found.append(root)
        return found

    def _secant(self, point: Point, name: str, start: Value, known: list[Value]) -> Value | None:
        """A root, by the secant method, with the known ones divided out."""
        point = dict(point)
        previous: tuple[Value, Value] | None = None
        here = start
        for _ in range(MAX_ITERATIONS):
            point[name] = here
            self.effort.spend(self.size + 8)
            gap = self.gap(point)
            if gap is None or here in known or abs(here) > 1e13:
                return None
            for root in known:
                gap /= here - root
            if previous is None:
                step = -0.21 * here
            elif abs(gap - previous[1]) <= 1e-12 * abs(gap):
                return _tidy(here) if gap == 0 else None
            else:
                step = gap * (here - previous[0]) / (gap - previous[1])
            if abs(step) <= 1e-11 * abs(here) + 1e-14:
                return _tidy(here - step)
            previous, here = (here, gap), here - step
        return None


def _tidy(root: Value) -> Value:
    if abs(root) < 1e-10:
        return 0.0
    return root.real if abs(root.imag) < 1e-6 * abs(root) else root


def proportional(first: Equation, second: Equation) -> Value | None:
    """The constant that turns one equation into the other, if there is one."""
    ratios = [
        b / a for a, b in zip(first.sampled(), second.sampled(), strict=True) if a and b is not None
    ]
    if len(ratios) < 2 or not ratios[0]:
        return None
    return ratios[0] if all(abs(r - ratios[0]) < 1e-8 * abs(ratios[0]) for r in ratios) else None


def is_combination(equation: Equation, others: Sequence[Equation]) -> bool:
    """Whether adding up multiples of the others gives the equation."""
    equation.effort.spend(200 + 8 * sum(other.size for other in others))
    variables = equation.variables.union(*(other.variables for other in others))
    points = [sample_point(variables, draw) for draw in range(len(others) + 3)]
    rows = [[each.gap(point) for each in (*others, equation)] for point in points]
    if any(gap is None for row in rows for gap in row):
        return False
    with np.errstate(all="ignore"):
        table = np.array(rows, dtype=complex)
        table /= np.abs(table).max(axis=0) + 1e-300
        if not np.isfinite(table).all():
            return False
        weights = np.linalg.lstsq(table[:, :-1], table[:, -1], rcond=1e-10)[0]
        return bool(np.abs(table[:, :-1] @ weights - table[:, -1]).max() < 1e-8)


def share_solutions(first: Equation, second: Equation) -> bool | None:
    """Whether the second equation keeps any solution of the first. None if we cannot tell."""
    variables = first.variables | second.variables
    nodes = (first.left, first.right, second.left, second.right)
    slack, rational = roughness(*nodes), all(map(is_rational, nodes))
    verdict = None
    for name in sorted(first.variables & second.variables)[:3]:
        for draw in (0, 3) if len(variables) > 1 and not rational else (0,):
            point = sample_point(variables, draw)
            tested = 0
            for solved, other in ((second, first), (first, second)):
                roots = solved.roots(point, name)
                if any(other.holds_at({**point, name: root}, name, slack) for root in roots):
                    return True
                if not rational and len(variables) > 1:
                    roots = [r for r in roots if isinstance(r, float) and r > 0]
                tested += any(other.gap({**point, name: root}) is not None for root in roots)
            if tested == 2:
                verdict = False
    return verdict
