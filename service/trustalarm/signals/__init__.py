"""Measurements that are reported beside the risk."""

from typing import Any

from trustalarm.checks import Inspection
from trustalarm.request import Limits, Request


def measure_signals(request: Request, inspection: Inspection, limits: Limits) -> dict[str, Any]:
    """The `signals` of a verdict, as JSON values: only those that apply to this request."""
    return {}
