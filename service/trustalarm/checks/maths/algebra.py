"""Follows expressions and equations from one statement to the next."""

import re
from collections import deque
from collections.abc import Iterable

from trustalarm.checks.maths.arithmetic import check_arithmetic
from trustalarm.checks.maths.connectives import Connective, connective, is_instruction
from trustalarm.checks.maths.equations import false_rewrite, flipped_inequality, is_comparable
from trustalarm.checks.maths.evaluation import value_or_none
from trustalarm.checks.maths.expression import Node, is_fraction, literal, shape, show
from trustalarm.checks.maths.identities import false_identity
from trustalarm.checks.maths.ledger import Ledger, Slip
from trustalarm.checks.maths.roots import Equation, proportional, same_value, share_solutions
from trustalarm.checks.maths.solutions import Solutions
from trustalarm.checks.maths.statements import Link, Side, Statement, links_of

MAX_TOKENS = 200
MAX_VARIABLES = 8
REMEMBERED = 14
MAX_FIRST_EQUATIONS = 24

_MARKUP = re.compile(r"[\s*&$]|\\[(\[]")


class Working:
    """The statements of one chain, read in order."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.solutions = Solutions(ledger)
        self.known: deque[Equation] = deque(maxlen=REMEMBERED)
        self.first_equations: list[Equation] = []
        self.previous: Statement | None = None
        self.open_equation: Equation | None = None
        """The equation that the previous statement ends with, which the next may rewrite."""
        self.suspect: tuple[Equation, Slip] | None = None
        """A false identity, which is an equation after all if the chain goes on to solve it."""

    def take_as_given(self, statements: Iterable[Statement]) -> None:
        """Remembers the equations of the question. They lie at offset -1."""
        for statement in statements:
            for link in links_of(statement):
                if equation := _equation(link):
                    equation.start = equation.end = -1
                    self.remember(equation)
        if len(self.known) == 1:
            self.open_equation = self.known[0]

    def read(self, statement: Statement) -> None:
        carried = self.carried_link(statement)
        equation = None
        for link in ([carried] if carried else []) + links_of(statement):
            left, right = link.left, link.right
            if left.node is None or right.node is None:
                if right.node is None and right.size > 1:
                    self.ledger.count("unreadable", right.start)
            elif not left.variables and not right.variables:
                check_arithmetic(link, left.node, right.node, self.ledger)
            elif (claim := _equation(link)) and not self.is_identity(link, claim):
                equation = equation or (None if link is carried else claim)
        if equation is not None:
            self.ledger.count("equations", equation.start)
            self.clear_suspect(equation)
            judged = carried is not None or self.follow(equation, statement)
            equation = self.settle(equation, statement, judged)
        self.previous, self.open_equation = statement, equation

    def finish(self) -> None:
        if self.solutions.values:
            self.solutions.check_together(self.first_equations)

    def remember(self, equation: Equation) -> None:
        self.known.append(equation)
        if len(self.first_equations) < MAX_FIRST_EQUATIONS:
            self.first_equations.append(equation)
        for side in (equation.left, equation.right):
            if literal(side) and equation.left.op != "var":
                self.ledger.targets.add(value_or_none(side))

    def is_identity(self, link: Link, claim: Equation) -> bool:
        """Whether both sides are one expression, rightly or wrongly rewritten."""
        if link.relation != "=" or not link.left.variables & link.right.variables:
            return False
        same = same_value(claim.left, claim.right, claim.variables)
        if same:
            self.ledger.count("identities", link.right.start)
            if self.ledger.slips:
                self.ledger.confirmed[show(claim.left)] = link.right.start
            return True
        if same is None or not is_comparable(claim, self.ledger):
            return False
        if slip := false_identity(link, claim, self.known, self.ledger):
            self.ledger.slips.append(slip)
            self.suspect = claim, slip
        return False

    def clear_suspect(self, equation: Equation) -> None:
        if self.suspect is None or equation.start < self.suspect[0].end:
            return
        claim, slip = self.suspect
        if equation.variables <= claim.variables and (
            proportional(claim, equation) or share_solutions(claim, equation)
        ):
            self.ledger.withdraw(slip)
        elif equation.solved:
            slip.certain &= not slip.rule.startswith("id  True")
        self.suspect = None

    def carried_link(self, statement: Statement) -> Link | None:
        """The link from the end of the previous statement, if this one carries on its working."""
        previous = self.previous
        if previous is None or statement.start - previous.end > 250:
            return None
        last, first = previous.sides[-1], statement.sides[0]
        if (
            last.node is None
            or literal(last.node)
            or any(r not in "=≈" for r in previous.relations)
        ):
            return None
        if not statement.relations and not previous.relations:
            target, relation, origin = first, "=", "display"
        elif (
            statement.relations
            and statement.relations[0] in "=≈"
            and (
                not first.size
                or (previous.relations and self.key(first) == self.key(previous.sides[0]))
            )
        ):
            target, relation, origin = statement.sides[1], statement.relations[0], "carried"
        else:
            return None
        if target.node is None or "mod" in (last.node.op, target.node.op):
            return None
        joint = connective(self.ledger.source.lower, previous.end, statement.start)
        if joint is Connective.OTHER:
            return None
        if origin == "display":
            gap = self.ledger.source.lower[previous.end : statement.start]
            if joint is not Connective.REWRITES or re.search(
                r"denominator|numerator|side|by|term\b", gap
            ):
                return None
        elif first.size:
            if first.node is not None and (
                last.variables or target.variables or not first.variables
            ):
                return None
            is_parallel = shape(last.node) == shape(target.node) or _is_final(last.node)
            if is_parallel and joint is not Connective.REWRITES and first.node is not None:
                return None
        return Link(last, relation, target, statement, origin=origin)

    def key(self, side: Side) -> str:
        return _MARKUP.sub("", self.ledger.source.text[side.start : side.end][:200]).lstrip("-")

    def follow(self, equation: Equation, statement: Statement) -> bool:
        """Compares the equation with the one before it. False if it does not rewrite that one."""
        ledger, before = self.ledger, self.open_equation
        start = self.previous.end if self.previous else 0
        equation.derived = is_instruction(ledger.source.lower, start, equation.start)
        if before is None or equation.start != statement.start or before.solved:
            return False
        if equation.variables != before.variables or (before.relation == "=") != (
            equation.relation == "="
        ):
            return False
        ratio = proportional(before, equation)
        if ratio is not None and before.relation == "=":
            equation.derived = True
            ledger.count("rewrites", equation.start)
            ledger.confirmed["solved", str(before) if ledger.slips else ""] = equation.start
            return True
        joint = connective(ledger.source.lower, start, equation.start)
        if joint is Connective.OTHER or (before.end < 0 and len(equation.variables) > 1):
            return False
        if ratio is None:
            slip = false_rewrite(before, equation, joint, self.known, ledger)
        elif slip := flipped_inequality(before, equation, ratio):
            slip.certain = joint is not Connective.NOTHING or before.derived
        else:
            equation.derived = True
            ledger.count("rewrites", equation.start)
        if slip:
            ledger.slips.append(slip)
        return True

    def settle(self, equation: Equation, statement: Statement, judged: bool) -> Equation | None:
        """Remembers the equation. Returns the form in which its statement leaves it, if any."""
        first, last = statement.sides[0], statement.sides[-1]
        final: Equation | None = equation
        if last.node is not equation.right:
            final = None
            if last.node and equation.left is first.node and set(statement.relations) <= {"=", "≈"}:
                variables = first.variables | last.variables
                final = Equation(first.node, last.node, variables, equation.start, last.end)
                final.derived = equation.derived
        if final and (solved := final.solved) and statement.relations[-1] == "=":
            worked = equation is not final and len(equation.variables) == 1 and not judged
            self.solutions.note(final, *solved, self.known, judged=judged or worked)
        if final is not equation and not equation.solved:
            self.remember(equation)
        if final and len(final.variables) <= MAX_VARIABLES:
            self.remember(final)
        return final


def _equation(link: Link) -> Equation | None:
    left, right = link.left, link.right
    variables = left.variables | right.variables
    if left.node is None or right.node is None or link.modulus or link.relation not in "=<>≤≥":
        return None
    if left.size + right.size > MAX_TOKENS or not 0 < len(variables) <= MAX_VARIABLES:
        return None
    return Equation(left.node, right.node, variables, *link.span, link.relation)


def _is_final(node: Node) -> bool:
    """Whether the expression may be a finished value, so that the next line gives another."""
    is_exponential = node.op == "^" and node.args[0].op == "const"
    return (
        is_fraction(node)
        or node.op in ("call", "either")
        or node.text == "implied"
        or is_exponential
    )
