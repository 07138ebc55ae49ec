"""How many other replies to the same question reach the same answer."""

from trustalarm.signals.answers import same_answer

__all__ = ["same_answer"]
