"""Scores for an inspected chain."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from trustalarm.checks import Inspection


class Scores(NamedTuple):
    steps: list[float]
    risk: float
    weakest_step: int


class Scorer:
    """Scores from the findings alone, with no learned model."""

    model_id = "findings-only"

    def threshold_for(self, false_alarms: float) -> float:
        return 0.5

    def score(self, inspection: Inspection, agreement: Mapping[str, Any] | None = None) -> Scores:
        flawed = {finding.step for finding in inspection.findings if finding.stands}
        steps = [float(index not in flawed) for index in range(len(inspection.parsed.steps))]
        return Scores(steps, float(bool(flawed)), inspection.first_flaw or 0)


def load_scorer(folder: str | os.PathLike[str] | None) -> Scorer:
    return Scorer()
