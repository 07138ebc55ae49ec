"""The way of a request: key, admission, body, worker, counters, reply."""

import asyncio
import contextlib
import hashlib
import hmac
import json
import logging
import os
import time
from collections.abc import Mapping

from starlette.datastructures import Headers
from starlette.types import Message, Receive, Scope, Send

from trustalarm.server.instruments import Instruments
from trustalarm.server.lane import Lane, Shape
from trustalarm.server.logs import log_event
from trustalarm.server.process import Job
from trustalarm.server.refusal import Refusal, as_refusal
from trustalarm.server.settings import Settings
from trustalarm.server.wire import Report

# Each item has a fixed cost, so a batch is more work than one chain of its size.
_BATCH_WEIGHT = 4
_LINGER_SECONDS = 2


class _Upload:
    """A body on its way in. Its bytes count against a lane's queue until `close`."""

    def __init__(self, service: "Service", receive: Receive, *, batch: bool) -> None:
        self.lane = service.short
        self.finished = False
        self._service = service
        self._receive = receive
        self._weight = _BATCH_WEIGHT if batch else 1
        self._held = 0

    async def read(self, declared_size: int) -> bytes:
        self._hold(declared_size)
        body = bytearray()
        seconds = self._service.settings.read_timeout
        try:
            async with asyncio.timeout(seconds):
                while not self.finished:
                    chunk = await self._next_chunk()
                    if len(body) + len(chunk) > self._held:
                        self._hold(len(body) + len(chunk))
                    body += chunk
        except TimeoutError:
            raise Refusal("timeout", f"the body did not arrive in {seconds:g} seconds") from None
        return bytes(body)

    async def discard_rest(self) -> None:
        """Closing on unread data resets the connection, and the caller loses the reason."""
        with contextlib.suppress(TimeoutError, ConnectionAbortedError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while not self.finished:
                    await self._next_chunk()

    def close(self) -> None:
        self.lane.held_bytes -= self._held
        self._held = 0

    def _hold(self, size: int) -> None:
        service, limit = self._service, self._service.settings.limits.max_bytes
        self.close()
        if size > limit:
            raise Refusal("too_large", f"the body is over the limit: max_bytes is {limit}")
        is_long = size * self._weight > service.settings.long_bytes
        self.lane = service.long if is_long else service.short
        self.lane.check_room(size)
        self.lane.held_bytes += size
        self._held = size

    async def _next_chunk(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ConnectionAbortedError
        self.finished = not message.get("more_body")
        chunk: bytes = message.get("body", b"")
        return chunk


class Service:
    """Short and long requests have a lane each, so that a long one delays no short one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.short = Lane(Shape("short", settings.workers, depth=32, niceness=0), settings)
        self.long = Lane(Shape("long", 1, depth=1, niceness=5), settings)
        self.instruments = Instruments([self.short, self.long], settings.max_agents)
        self.model = ""
        self.draining = False
        self._key_digest = settings.api_key and _digest(os.fsencode(settings.api_key))

    async def start(self) -> None:
        """Raises `TrustAlarmError` for a model, policy or record file that cannot be used."""
        try:
            async with asyncio.TaskGroup() as group:
                short = group.create_task(self.short.start())
                group.create_task(self.long.start())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        self.model = short.result().model
        for agent in (None, *self.settings.agents, *short.result().agents):
            self.instruments.verdicts.announce(agent=agent, model=self.model)

    async def stop(self) -> None:
        await self.short.stop()
        await self.long.stop()

    async def verify(self, scope: Scope, receive: Receive, send: Send, *, batch: bool) -> None:
        arrived, headers = time.perf_counter(), Headers(scope=scope)
        upload = _Upload(self, receive, batch=batch)
        try:
            with contextlib.closing(upload):
                self._check_key(headers)
                job = Job(await upload.read(int(headers.get("content-length", 0))), batch)
                submitted = time.perf_counter()
                report, reply = await _run(job, upload.lane, receive)
        except ConnectionAbortedError:
            return
        except asyncio.CancelledError:
            # Only the end of the drain cancels a request. uvicorn's own reply would not be JSON.
            await self._refuse(Refusal("not_ready", "the service is shutting down"), upload, send)
            return
        except Exception as error:
            await self._refuse(as_refusal(error), upload, send)
            return
        _log_verdicts(report)
        await send(self._head(report.status, reply, {}))
        await send({"type": "http.response.body", "body": reply})
        # Counting comes last to spare the caller the wait. No scrape can get in between.
        now = time.perf_counter()
        self.instruments.count_report(report)
        self.instruments.time_request(
            upload.lane, total=now - arrived, queued=now - submitted - report.seconds
        )

    async def _refuse(self, refusal: Refusal, upload: _Upload, send: Send) -> None:
        self.instruments.count_refusal(refusal.code)
        reply = json.dumps(refusal.to_dict()).encode()
        await send(self._head(refusal.status, reply, refusal.headers))
        await send({"type": "http.response.body", "body": reply, "more_body": not upload.finished})
        if not upload.finished:
            await upload.discard_rest()
            await send({"type": "http.response.body"})

    def _head(self, status: int, reply: bytes, extra: Mapping[str, str]) -> Message:
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
        headers += [(name.encode(), value.encode()) for name, value in extra.items()]
        if self.draining or status == 408:
            headers.append((b"connection", b"close"))
        return {"type": "http.response.start", "status": status, "headers": headers}

    def _check_key(self, headers: Headers) -> None:
        if not self._key_digest:
            return
        scheme, _, key = headers.get("authorization", "").partition(" ")
        # Digests have one length, so the time taken does not tell the key's length either.
        matches = hmac.compare_digest(_digest(key.strip(" ").encode("latin-1")), self._key_digest)
        if not matches or scheme.lower() != "bearer":
            raise Refusal("unauthorized", "send the API key as `Authorization: Bearer KEY`")


async def _run(job: Job, lane: Lane, receive: Receive) -> tuple[Report, bytes]:
    must_wait = lane.submit(job)
    if not must_wait:
        return await job.reply

    # A caller that timed out and asked again must not cost two turns in the queue.
    async def withdraw_on_disconnect() -> None:
        await receive()
        lane.withdraw(job)

    watcher = asyncio.create_task(withdraw_on_disconnect())
    try:
        return await job.reply
    finally:
        watcher.cancel()


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def _log_verdicts(report: Report) -> None:
    for tally in report.tallies:
        if tally.status != "passed":
            log_event(
                tally.status,
                logging.WARNING if tally.status == "flagged" else logging.INFO,
                id=tally.id,
                cause=tally.cause,
                agent=tally.agent,
                risk=tally.risk,
                action=tally.action,
            )
