"""A small HTTP load generator for `service.py`. It costs a fraction of what the server does."""

import contextlib
import itertools
import json
import re
import selectors
import socket
import time
from collections import Counter
from dataclasses import dataclass, field

_LENGTH = re.compile(rb"content-length: (\d+)")
_PATIENCE_SECONDS = 150


def post(body, path="/verify"):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {len(body)}\r\n\r\n"
    return head.encode() + body


def get(path):
    return f"GET {path} HTTP/1.1\r\nhost: localhost\r\n\r\n".encode()


class Connection:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), _PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.closing = False

    def send(self, request):
        self.sent_at = time.perf_counter()
        self._status = None
        self._head = b""
        self.socket.sendall(request)

    def receive(self):
        """Read what has come. Returns the status once the reply is whole."""
        data = self.socket.recv(65536)
        if not data:
            raise ConnectionResetError
        if self._status is None:
            self._head += data
            head, found, data = self._head.partition(b"\r\n\r\n")
            if not found:
                return None
            self._status, self._missing = int(head[9:12]), int(_LENGTH.search(head)[1])
            self.closing = b"connection: close" in head
        self._missing -= len(data)
        return None if self._missing else self._status

    def call(self, request):
        """The status and the seconds of one request."""
        self.send(request)
        while (status := self.receive()) is None:
            pass
        return status, time.perf_counter() - self.sent_at


@dataclass
class Load:
    statuses: Counter = field(default_factory=Counter)
    """By HTTP status, and `lost` for a request that was sent and got no reply."""
    latencies: list = field(default_factory=list)
    """Seconds, of the replies with status 200."""
    seconds: float = 0


def drive(port, requests, *, connections, seconds, rate=None):
    """Send for `seconds`, at most `rate` a second, or until the server closes its port."""
    load, requests = Load(), itertools.cycle(requests)
    idle = [Connection(port) for _ in range(connections)]
    started, sent = time.perf_counter(), 0
    with selectors.DefaultSelector() as busy:
        while True:
            elapsed = time.perf_counter() - started
            while idle and elapsed < seconds and (rate is None or sent < rate * elapsed):
                connection = idle.pop()
                busy.register(connection.socket, selectors.EVENT_READ, connection)
                # If this fails, so does the read that follows, which counts the loss.
                with contextlib.suppress(ConnectionError):
                    connection.send(next(requests))
                sent += 1
            if not busy.get_map() and (elapsed >= seconds or not idle):
                break
            if elapsed > seconds + _PATIENCE_SECONDS:
                load.statuses["lost"] += len(busy.get_map())
                break
            for key, _ in busy.select(0.001 if rate else 1):
                if _settle(key.data, load):
                    busy.unregister(key.fileobj)
                    idle += _usable(key.data, port)
    load.seconds = time.perf_counter() - started
    for connection in idle:
        connection.socket.close()
    return load


def _settle(connection, load):
    try:
        status = connection.receive()
    except ConnectionError:
        status, connection.closing = "lost", True
    if status is None:
        return False
    load.statuses[status] += 1
    if status == 200:
        load.latencies.append(time.perf_counter() - connection.sent_at)
    return True


def _usable(connection, port):
    if not connection.closing:
        return [connection]
    connection.socket.close()
    try:
        return [Connection(port)]
    except ConnectionError:
        return []
