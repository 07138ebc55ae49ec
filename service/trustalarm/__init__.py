"""Checks a language model's reasoning step by step, in milliseconds on a CPU."""

from trustalarm.chain import Chain
from trustalarm.errors import InputError, ModelError, PolicyError, TrustAlarmError
from trustalarm.policy import Policy
from trustalarm.request import Limits
from trustalarm.verdict import Finding, Verdict
from trustalarm.verifier import Verifier, verify

__all__ = [
    "Chain",
    "Finding",
    "InputError",
    "Limits",
    "ModelError",
    "Policy",
    "PolicyError",
    "TrustAlarmError",
    "Verdict",
    "Verifier",
    "verify",
]
