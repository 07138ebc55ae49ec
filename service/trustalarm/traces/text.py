"""The text that labels point at.

Stored labels hold offsets into this text and its hash, so the rules here are frozen with trace
version 1. They use nothing from the reader, which is free to change.
"""

import dataclasses
import enum
import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trustalarm.errors import InputError
from trustalarm.request import Request

# Keys are ordered here because jq and databases reorder them. This is the order of writing.
_LEADING_KEYS = (
    *("reasoning", "reasoning_content", "thinking", "additional_kwargs"),
    *("content", "text", "name"),
)
_KEY_RANK = {key: rank for rank, key in enumerate(_LEADING_KEYS)}
_SKIPPED_KEYS = frozenset({"role", "type", "id", "logprobs"})
_ARGUMENT_KEYS = frozenset({"arguments", "args", "input"})
_MAX_DEPTH = 100


def to_json(value: Any, depth: int = 0) -> Any:
    """A provider's objects as plain JSON values. Infinities and NaN become null."""
    if depth > _MAX_DEPTH:
        raise InputError(f"a trace may not nest more than {_MAX_DEPTH} levels deep")
    if isinstance(value, enum.Enum):
        return to_json(value.value, depth + 1)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): to_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return [to_json(item, depth + 1) for item in value]
    return to_json(_unwrap(value), depth + 1)


def _unwrap(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, bytes | bytearray):
        return None  # Images and audio. Their repr would be read back as reasoning.
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    public = {k: v for k, v in getattr(value, "__dict__", {}).items() if not k.startswith("_")}
    return public or str(value)


def canonical_parts(request: Request) -> list[str]:
    """The text of `reasoning`, or else of `messages`. A list gives one text for each item."""
    given = to_json(request.messages if request.reasoning is None else request.reasoning)
    return ["\n".join(_leaves(item)) for item in (given if isinstance(given, list) else [given])]


def canonical_text(request: Request) -> str:
    """A string as it is; the strings of any other structure, joined by newlines."""
    return "\n".join(canonical_parts(request))


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    elif isinstance(value, dict):
        for key in sorted(value, key=lambda key: (_KEY_RANK.get(key, len(_KEY_RANK)), key)):
            if key in _ARGUMENT_KEYS and isinstance(value[key], dict):
                yield json.dumps(value[key], sort_keys=True, ensure_ascii=False)
            elif key not in _SKIPPED_KEYS:
                yield from _leaves(value[key])
