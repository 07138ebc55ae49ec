"""A chain of reasoning, as the reader hands it to checks and features."""

from dataclasses import dataclass
from typing import Any, Literal

StepSource = Literal["thinking", "reply", "call"]
PassageOrigin = Literal["context", "tool", "user", "system", "history"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Any
    """Parsed JSON where the arguments were JSON, else their text."""
    result: str | None = None


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    source: StepSource = "reply"
    message_index: int | None = None
    call: ToolCall | None = None


@dataclass(frozen=True, slots=True)
class Passage:
    """Text that the model was given. `history` is its own turns from before the scope."""

    text: str
    origin: PassageOrigin = "context"
    first_step: int = 0
    """The first step that could have seen it."""


@dataclass(frozen=True, slots=True)
class Chain:
    steps: tuple[Step, ...]
    question: str = ""
    answer: str | None = None
    """The model's own final answer: given with the request, or read from the text."""
    evidence: tuple[Passage, ...] = ()
    truncated: bool = False
    """The model was cut off before it finished."""
    hint: str | None = None
    """Why there are no steps, and what to do about it."""
