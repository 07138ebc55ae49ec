"""The value of a short answer such as `\\frac{\\sqrt{2}}{2}` or `2x + 1`.

Letters stand for fixed, unrelated numbers, so that equal expressions get equal values.
"""

import cmath
import math
import re
from fractions import Fraction

Value = Fraction | complex
"""Exact for as long as the arithmetic is rational."""

_MAX_TOKENS = 80
_MAX_BITS = 4096
_TOKEN = re.compile(r"(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,3}(?!\d))?|frac|sqrt|pi|\S")
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_CONSTANTS = {"pi": complex(math.pi), "e": complex(math.e), "i": 1j}


def value_of(text: str) -> Value | None:
    """None unless all of `text` is one expression, in lower case and without backslashes."""
    tokens = _TOKEN.findall(text)
    if len(tokens) > _MAX_TOKENS:
        return None
    parser = _Parser(tokens)
    try:
        value = parser.sum()
    except (ValueError, ArithmeticError):
        return None
    finite = isinstance(value, Fraction) or cmath.isfinite(value)
    return value if finite and not parser.peek() else None


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._rest = tokens[::-1]

    def peek(self) -> str:
        return self._rest[-1] if self._rest else ""

    def _take(self) -> str:
        return self._rest.pop() if self._rest else ""

    def sum(self) -> Value:
        value = self._product()
        while self.peek() in ("+", "-"):
            value += self._product()
        return value

    def _product(self) -> Value:
        value = self._signed()
        while True:
            if self.peek() in ("*", "/"):
                value = value * self._signed() if self._take() == "*" else value / self._signed()
            elif self.peek().isalpha() or self.peek() in ("(", "{"):
                value *= self._signed()
            else:
                return value

    def _signed(self) -> Value:
        if self.peek() in ("+", "-"):
            return self._signed() if self._take() == "+" else -self._signed()
        base = self._atom()
        if self.peek() != "^":
            return base
        self._take()
        return _power(base, self._signed())

    def _atom(self) -> Value:
        token = self._take()
        if token in _CLOSERS:
            value = self.sum()
            if self._take() != _CLOSERS[token]:
                raise ValueError("unclosed bracket")
            return value
        if token == "frac":
            return self._atom() / self._atom()
        if token == "sqrt":
            degree = self._atom() if self.peek() == "[" else Fraction(2)
            return _power(self._atom(), 1 / degree)
        if token.isalpha():
            return _CONSTANTS.get(token) or complex(1.5 + math.sin(ord(token) ** 2))
        return Fraction(token)


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        bits = max(base.numerator.bit_length(), base.denominator.bit_length())
        if bits * abs(exponent) > _MAX_BITS:
            raise OverflowError("too large to compute")
        if exponent.denominator == 1:
            return base**exponent.numerator
        if base < 0 and exponent.numerator == 1 and exponent.denominator % 2:
            return -(complex(-base) ** complex(exponent))
    return complex(base) ** complex(exponent)
