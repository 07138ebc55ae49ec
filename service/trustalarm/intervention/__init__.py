"""The guard: verify what a function returns, and step in when it is flagged."""

from trustalarm.intervention.attempts import (
    Attempt,
    Attempts,
    ReasoningFlagged,
    last_attempts,
    last_verdict,
)
from trustalarm.intervention.client import Client
from trustalarm.intervention.core import observe_only
from trustalarm.intervention.decorator import guard

__all__ = [
    "Attempt",
    "Attempts",
    "Client",
    "ReasoningFlagged",
    "guard",
    "last_attempts",
    "last_verdict",
    "observe_only",
]
