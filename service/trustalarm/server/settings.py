"""What `trustalarm serve` was asked for."""

from dataclasses import dataclass, field
from pathlib import Path

from trustalarm.metrics import MAX_AGENTS
from trustalarm.request import Limits


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    """The command's flags say what each one means. Times are in seconds."""

    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    model: Path | None = None
    policy: Path | None = None
    api_key: str | None = field(default=None, repr=False)
    record: Path | None = None
    record_only_flagged: bool = False
    agents: tuple[str, ...] = ()
    max_agents: int = MAX_AGENTS
    limits: Limits = field(default_factory=Limits)
    long_bytes: int = 32 * 1024
    queue_requests: int = 256
    queue_bytes: int = 32 * 1024 * 1024
    read_timeout: float = 30
    deadline: float = 120
    drain_delay: float = 0
    drain_timeout: float = 300
    log_level: str = "info"
