"""Finding the plain sums in a step, and carrying a changed value through a chain."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

NUMBER = re.compile(
    r"(?<![\w.^{])(?<!Step )\d{1,9}(?:,\d{3}){0,3}(?:\.\d{1,6})?(?!\d)|(?<=\{)\d{1,9}(?=\})"
)
OPERATOR = re.compile(r"\\times|\\cdot|\\div|[-+*/×÷]|(?<= )x(?= )")
_UNIT = r"(?: ?\\text\{[^{}]{1,30}\}| [a-z]{2,12}(?:/[a-z]{2,12})?(?: per [a-z]{2,12})?)?"
_OPERAND = rf"\(?(?:\\?\$)?\d[\d,]{{0,12}}(?:\.\d{{1,6}})?(?:\\?%)?{_UNIT}\)?"
_SUM = re.compile(
    rf"(?<![\w.,])(?P<left>{_OPERAND}(?: ?(?:{OPERATOR.pattern}) ?{_OPERAND}){{1,5}}) ?= ?"
    r"(?:\\?\$)?(?P<result>\d{1,9}(?:,\d{3}){0,3}(?:\.\d{1,6})?)"
)
_TOKEN = re.compile(
    rf"\\text\{{[^{{}}]*\}}|[a-z]{{2,}}(?:/[a-z]+)?|(\d[\d,.]*|[()%]|{OPERATOR.pattern})"
)
_PYTHON = {"\\times": "*", "\\cdot": "*", "×": "*", "x": "*", "\\div": "/", "÷": "/", "%": "/100"}
_OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


class Sum(NamedTuple):
    left: tuple[int, int]
    result: tuple[int, int]
    stated: float
    value: float

    @property
    def holds(self) -> bool:
        return abs(self.stated - self.value) < 0.006


def value_of(number: str) -> float:
    return float(number.replace(",", ""))


def written(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def find_sums(text: str) -> Iterator[Sum]:
    for match in _SUM.finditer(text):
        tokens = (_PYTHON.get(t, t).replace(",", "") for t in _TOKEN.findall(match["left"]) if t)
        try:
            value = _compute(ast.parse(" ".join(tokens), mode="eval").body)
        except (SyntaxError, ValueError, ZeroDivisionError):
            continue
        yield Sum(match.span("left"), match.span("result"), value_of(match["result"]), value)


def _compute(node: ast.expr) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return float(node.value)
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        return _OPERATIONS[type(node.op)](_compute(node.left), _compute(node.right))
    raise ValueError("not a plain sum")


def substitute(text: str, changes: dict[float, float]) -> str:
    def changed(match: re.Match[str]) -> str:
        value = value_of(match[0])
        return written(changes[value]) if value in changes else match[0]

    return NUMBER.sub(changed, text)


def carry_through(steps: Sequence[str], changes: dict[float, float]) -> list[str] | None:
    """Apply `changes` to the steps and redo their sums, adding each new result to `changes`.

    None if a result turns negative or stops being whole, which would give the change away.
    """
    redone = []
    for step in steps:
        text = substitute(step, changes)
        for _ in range(text.count("=")):
            wrong = next((found for found in find_sums(text) if not found.holds), None)
            if wrong is None:
                break
            if wrong.value <= 0 or (wrong.stated.is_integer() and not wrong.value.is_integer()):
                return None
            change = {wrong.stated: round(wrong.value, 2)}
            text = text[: wrong.result[0]] + substitute(text[wrong.result[0] :], change)
            changes |= change
        redone.append(text)
    return redone
