"""A worker, as the HTTP process sees it."""

import asyncio
import os
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

from trustalarm.server.settings import Settings
from trustalarm.server.wire import Hello, Report, pack_frame, take_frame

# These pools size themselves by the host's cores, not by the container's quota.
_ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


@dataclass(slots=True, eq=False)
class Job:
    body: bytes
    batch: bool
    reply: asyncio.Future[tuple[Report, bytes]] = field(default_factory=asyncio.Future)
    has_lost_a_worker: bool = False

    def fail(self, error: Exception) -> None:
        if not self.reply.done():
            self.reply.set_exception(error)


class Worker(asyncio.SubprocessProtocol):
    """Answers its jobs in order, and calls `on_change` after each frame and when it has ended."""

    def __init__(self, on_change: Callable[["Worker"], None]) -> None:
        self.jobs: deque[Job] = deque()
        self.busy_since = time.monotonic()
        """When it began to load, or began its first job in line."""
        self.hello: asyncio.Future[Hello] = asyncio.Future()
        self.ended = asyncio.Event()
        self.ready = False
        self._on_change = on_change
        self._received = bytearray()

    async def start(self, settings: Settings, niceness: int) -> None:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: self,
            # The worker imports what this process does, whatever the current folder holds.
            *(sys.executable, "-P", "-m", "trustalarm.server.worker"),
            env={**_ONE_THREAD, **os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stderr=None,
            # Ctrl-C goes to the whole group, and workers must outlive it to finish the queue.
            process_group=0 if os.name == "posix" else None,
        )
        self._pipe.write(pack_frame((settings, niceness)))

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode()

    def give(self, job: Job) -> None:
        if not self.jobs:
            self.busy_since = time.monotonic()
        self.jobs.append(job)
        self._pipe.write(pack_frame(job.batch, job.body))

    def kill(self) -> None:
        self.ready = False
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._pipe = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._received += data
        while frame := take_frame(self._received):
            if isinstance(frame[0], Hello):
                self.ready = frame[0].error is None
                self.hello.set_result(frame[0])
            elif not (reply := self.jobs.popleft().reply).done():
                reply.set_result(frame)
            self.busy_since = time.monotonic()
            self._on_change(self)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self.ready = False

    def connection_lost(self, exc: Exception | None) -> None:
        self.kill()
        if not self.hello.done():
            self.hello.set_result(
                Hello(error=f"a worker exited with {self.exit_code} as it loaded")
            )
        self.ended.set()
        self._on_change(self)
