"""From a risk and findings to a status and an action."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from trustalarm.verdict import Action, Finding


class Assessment(NamedTuple):
    """What the model and the checks made of a chain."""

    risk: float
    ris: float
    weakest_step: int
    findings: tuple[Finding, ...]
    signals: Mapping[str, Any]


class Decision(NamedTuple):
    cause: str | None
    """None if the chain passes."""
    reason: str
    action: Action


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    false_alarms: float = 0.05
    threshold: float | None = None
    on_unchecked: Action = "warn"

    def threshold_on(self, threshold_for: Callable[[float], float]) -> float:
        """The threshold to apply, given a model's map from a false-alarm rate to a threshold."""
        return threshold_for(self.false_alarms) if self.threshold is None else self.threshold

    def decide(self, assessment: Assessment, threshold: float) -> Decision:
        for finding in assessment.findings:
            if finding.stands:
                return Decision(finding.check, finding.message, "retry")
        if assessment.risk > threshold:
            return Decision("risk", "The risk is over the threshold.", "escalate")
        return Decision(None, "No flaw was found.", "allow")
