"""Checking a reply while it is being written."""

from trustalarm.stream.hold_back import HoldBack
from trustalarm.stream.session import Stream, StreamedStep

__all__ = ["HoldBack", "Stream", "StreamedStep"]
