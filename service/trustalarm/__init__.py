"""Checks a language model's reasoning step by step, in milliseconds on a CPU."""

from trustalarm import remedies
from trustalarm.chain import Chain
from trustalarm.errors import InputError, ModelError, PolicyError, TrustAlarmError
from trustalarm.intervention import (
    Attempt,
    Attempts,
    Client,
    ReasoningFlagged,
    guard,
    last_attempts,
    last_verdict,
    observe_only,
)
from trustalarm.policy import Policy
from trustalarm.request import Limits
from trustalarm.verdict import Finding, Verdict
from trustalarm.verifier import Verifier, verify

__all__ = [
    "Attempt",
    "Attempts",
    "Chain",
    "Client",
    "Finding",
    "InputError",
    "Limits",
    "ModelError",
    "Policy",
    "PolicyError",
    "ReasoningFlagged",
    "TrustAlarmError",
    "Verdict",
    "Verifier",
    "guard",
    "last_attempts",
    "last_verdict",
    "observe_only",
    "remedies",
    "verify",
]
