"""What the HTTP process and its workers say to each other over their private pipes.

A frame is a small pickled head and a body of bytes, which the HTTP process passes on unread.
"""

import pickle
import struct
from typing import Any, BinaryIO, NamedTuple

from trustalarm.metrics import Tally

_SIZES = struct.Struct("<IQ")


class Hello(NamedTuple):
    """A worker's first frame: it has scored a chain, or else `error` says why it cannot."""

    model: str = ""
    agents: tuple[str, ...] = ()
    error: str | None = None


class Report(NamedTuple):
    """The head of a reply: its status and what to count."""

    status: int
    tallies: list[Tally]
    refusals: list[str]
    record_failures: int
    seconds: float


def pack_frame(head: Any, body: bytes = b"") -> bytes:
    pickled = pickle.dumps(head)
    return b"".join((_SIZES.pack(len(pickled), len(body)), pickled, body))


def read_frame(pipe: BinaryIO) -> tuple[Any, bytes]:
    """Wait for the next frame. Raises `EOFError` once the other end has gone."""

    def exactly(size: int) -> bytes:
        data = pipe.read(size)
        if len(data) < size:
            raise EOFError
        return data

    head_size, body_size = _SIZES.unpack(exactly(_SIZES.size))
    return pickle.loads(exactly(head_size)), exactly(body_size)


def take_frame(received: bytearray) -> tuple[Any, bytes] | None:
    """Remove the first frame from `received`, if all of it has come."""
    if len(received) < _SIZES.size:
        return None
    head_size, body_size = _SIZES.unpack_from(received)
    body_start = _SIZES.size + head_size
    end = body_start + body_size
    if len(received) < end:
        return None
    with memoryview(received) as view:
        frame = pickle.loads(view[_SIZES.size : body_start]), bytes(view[body_start:end])
    del received[:end]
    return frame
