"""Per-step measures, kept as named fields and handed on as rows."""

from collections.abc import Iterable
from dataclasses import fields
from operator import attrgetter
from typing import Any

from trustalarm.verdict import Finding

Result = tuple[list[Finding], list[list[float]]]
"""A check's findings, and its row of measures for each step."""


class Columns:
    """The fields of a dataclass, as columns whose names share a prefix."""

    def __init__(self, prefix: str, tally: Any) -> None:
        names = [field.name for field in fields(tally)]
        self.names = tuple(f"{prefix}_{name}" for name in names)
        self._read = attrgetter(*names)

    def zeros(self, steps: int) -> list[list[float]]:
        """For steps with nothing to measure. They share one row, which nobody writes to."""
        return [[0.0] * len(self.names)] * steps

    def rows(self, tallies: Iterable[object]) -> list[list[float]]:
        return list(map(list, map(self._read, tallies)))
