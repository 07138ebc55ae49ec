"""A worker process. It answers frames until the HTTP process closes the pipe, or dies."""

import contextlib
import gc
import os
import sys
from typing import BinaryIO

from trustalarm.errors import TrustAlarmError
from trustalarm.server.answering import Answerer
from trustalarm.server.logs import configure_logging
from trustalarm.server.wire import Hello, pack_frame, read_frame


def _work(requests: BinaryIO, replies: BinaryIO) -> None:
    def send(head: object, body: bytes = b"") -> None:
        replies.write(pack_frame(head, body))
        replies.flush()

    (settings, niceness), _ = read_frame(requests)
    configure_logging(settings.log_level)
    try:
        answerer = Answerer(settings)
        hello = answerer.warm_up()
    except (TrustAlarmError, OSError) as error:
        send(Hello(error=str(error)))
        return
    # A full collection would otherwise walk every imported module in the middle of a request.
    gc.freeze()
    if hasattr(os, "nice"):
        os.nice(niceness)
    send(hello)
    while True:
        batch, body = read_frame(requests)
        send(*answerer.answer(body, batch=batch))


if __name__ == "__main__":
    with contextlib.suppress(EOFError, BrokenPipeError), os.fdopen(os.dup(1), "wb") as pipe:
        # Whatever a library prints must not land among the frames.
        os.dup2(2, 1)
        _work(sys.stdin.buffer, pipe)
