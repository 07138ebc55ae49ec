"""Wrapping a source, sync and async alike."""

import asyncio
import itertools

import pytest

from support.replies import REPLY, THINKING
from support.streams import LOOP, SLIP, VERIFIER, pieces

CALL = {"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"name": "pay"}}]}}]}


class Source:
    """Like an SDK's stream: iterable, with a `close` that its iterator does not have."""

    def __init__(self, chunks):
        self.chunks = chunks
        self.sent = 0
        self.closed = False

    def __iter__(self):
        for chunk in self.chunks:
            if isinstance(chunk, Exception):
                raise chunk
            self.sent += 1
            yield chunk

    def close(self):
        self.closed = True


class AsyncSource(Source):
    async def __aiter__(self):
        for chunk in self:
            yield chunk

    async def close(self):
        self.closed = True


class Run:
    def __init__(self, is_async):
        self.is_async = is_async
        self.stream = VERIFIER.stream()
        self.shown = []
        self.sent_when_shown = []

    def __call__(self, chunks, take=None, **options):
        self.source = (AsyncSource if self.is_async else Source)(chunks)
        if self.is_async:
            asyncio.run(self.consume(take, options))
            return
        watched = self.stream.watch(self.source, **options)
        for chunk in itertools.islice(watched, take):
            self.show(chunk)
        watched.close()

    async def consume(self, take, options):
        watched = self.stream.awatch(self.source, **options)
        async for chunk in watched:
            self.show(chunk)
            if len(self.shown) == take:
                await watched.aclose()

    def show(self, chunk):
        self.shown.append(chunk)
        self.sent_when_shown.append(self.source.sent)


@pytest.fixture(params=["sync", "async"])
def run(request):
    return Run(request.param == "async")


@pytest.mark.parametrize("hold_back", [False, True])
def test_a_sound_reply_comes_through_unchanged_as_it_is_written(run, hold_back):
    chunks = pieces(f"{THINKING} {REPLY}")
    run(chunks, hold_back=hold_back)
    assert run.shown == chunks
    assert run.sent_when_shown[0] < len(chunks) / 2
    assert (run.stream.verdict.status, run.source.closed) == ("passed", True)


def test_an_endless_loop_is_stopped_and_its_source_closed(run):
    run(itertools.cycle(pieces(LOOP)))
    assert run.source.sent < 30 * len(pieces(LOOP))
    assert (run.stream.verdict.cause, run.source.closed) == ("loops", True)


@pytest.mark.parametrize("size", [1, 5, 17, 200])
def test_no_byte_of_a_rejected_step_is_released(run, size):
    sound = "She has 6 boxes of 14 pens. "
    run(pieces(f"{sound}{SLIP} She is glad. The answer is 86.", size), hold_back=True)
    assert sound.startswith("".join(run.shown))
    assert len("".join(run.shown)) >= len(sound) - 1 - size
    assert run.stream.verdict.flagged


def test_a_slip_in_the_last_step_is_held_too(run):
    run(pieces(SLIP), hold_back=True)
    assert run.shown == []


@pytest.mark.parametrize("call", [CALL, '<tool_call>{"name": "pay"}</tool_call>', "Action: pay[1]"])
def test_a_call_waits_for_the_verdict(run, call):
    run(["I will pay.\n", call, "\nThought: That is done. ", SLIP], hold_back=True)
    assert call not in run.shown


def test_a_source_that_breaks_off_cannot_pass(run):
    with pytest.raises(ConnectionError):
        run([REPLY, ConnectionError()])
    assert (run.stream.close().cause, run.source.closed) == ("truncated", True)


def test_a_reader_that_leaves_early_closes_the_source(run):
    run([REPLY, " More."], take=1)
    assert (run.stream.close().cause, run.source.closed) == ("truncated", True)
