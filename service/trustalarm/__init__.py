"""Checks a language model's reasoning step by step, in milliseconds on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING

from trustalarm.chain import Chain
from trustalarm.errors import InputError, ModelError, PolicyError, TrustAlarmError
from trustalarm.policy import Policy
from trustalarm.request import Limits
from trustalarm.verdict import Finding, Verdict
from trustalarm.verifier import Verifier, verify

if TYPE_CHECKING:
    from trustalarm import remedies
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
else:
    # The guard and what it needs are loaded on first use, since `verify` can do without them.
    def __getattr__(name: str) -> object:
        if name == "remedies":
            return import_module("trustalarm.remedies")
        if name in __all__:
            return getattr(import_module("trustalarm.intervention"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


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
