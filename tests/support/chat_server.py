"""A scripted OpenAI-compatible server on loopback.

    with ChatServer([rate_limited(), Turn("42", reasoning="6 * 7 = 42")]) as server:
        OpenAI(base_url=server.url, api_key="none").chat.completions.create(...)
        assert len(server.requests) == 2

The script is a list of turns, whose last one repeats, or a function from a request's JSON body to
a turn. A string stands for a turn with that content. A request with `stream` gets events.
"""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Turn:
    content: str | None = None
    reasoning: str | None = None
    reasoning_field: str = "reasoning_content"
    tool_calls: list = field(default_factory=list)
    """Pairs of a name and its arguments, as a dict or as text."""
    finish_reason: str | None = None
    usage: tuple | None = None
    """Prompt and completion tokens. By default, words are counted."""
    logprobs: Any = None
    delay: float = 0.0
    chunk_delay: float = 0.0
    """Between the events of a stream, or between the bytes of `body`."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    """Sent in place of a completion."""
    hang_up: bool = False


@dataclass
class Received:
    path: str
    headers: dict
    """With lower-case names."""
    body: dict
    at: float
    abandoned: bool = False
    """The client closed the connection before the reply was all written."""


def failure(status, message="scripted failure", **headers):
    body = json.dumps({"error": {"message": message, "type": "error", "code": status}})
    return Turn(status=status, body=body.encode(), headers=headers)


def rate_limited(retry_after=0):
    return failure(429, "slow down", **{"Retry-After": str(retry_after)})


def junk():
    return Turn(body=b"<html>Not a completion \xff</html>")


def grades(*scores, error="calculation", **fields):
    """A judge's reply in the rubric's format, with one score for each step."""
    steps = [
        {"step": n, "score": s, **({"note": f"Step {n} is off.", "error": error} if s < 1 else {})}
        for n, s in enumerate(scores, 1)
    ]
    return json.dumps({"steps": steps, "behaviors": {}, "failure_modes": [], **fields})


def judged_steps(body):
    """The texts of the steps that a request asks a judge to grade."""
    return [step["text"] for step in json.loads(body["messages"][-1]["content"])["chain"]]


class ChatServer:
    def __init__(self, script):
        self.script = [script] if isinstance(script, str | Turn) else script
        self.requests = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def sleep(self, seconds):
        self._closing.wait(seconds)

    def take(self, received):
        """Record a request, and return its number and its turn."""
        with self._lock:
            self.requests.append(received)
            number = len(self.requests)
        if callable(self.script):
            turn = self.script(received.body)
        else:
            turn = self.script[min(number, len(self.script)) - 1]
        return number, Turn(turn) if isinstance(turn, str) else turn


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        model = {"id": "scripted", "object": "model", "created": 0, "owned_by": "tests"}
        self._send(Turn(), json.dumps({"object": "list", "data": [model]}).encode())

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not raw:
            return  # The client was killed between its headers and its body.
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = Received(self.path, headers, json.loads(raw), time.monotonic())
        if not self.path.partition("?")[0].endswith("/chat/completions"):
            self._send(Turn(status=404), failure(404, "only chat completions are served").body)
            return
        number, turn = self.server.owner.take(received)
        self.server.owner.sleep(turn.delay)
        try:
            if turn.hang_up:
                return
            if turn.body is not None:
                self._send(turn, turn.body)
            elif received.body.get("stream"):
                self._stream(turn, _chunks(turn, received.body, number))
            else:
                self._send(turn, json.dumps(_completion(turn, received.body, number)).encode())
        except ConnectionError:
            received.abandoned = True

    def _start(self, turn, headers):
        self.send_response(turn.status)
        for name, value in {**headers, **turn.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _write(self, turn, pieces):
        for piece in pieces:
            self.wfile.write(piece)
            self.server.owner.sleep(turn.chunk_delay)

    def _send(self, turn, body):
        self._start(turn, {"Content-Type": "application/json", "Content-Length": len(body)})
        slowly = turn.body is not None and turn.chunk_delay
        self._write(turn, [bytes([byte]) for byte in body] if slowly else [body])

    def _stream(self, turn, chunks):
        self._start(turn, {"Content-Type": "text/event-stream"})
        events = [*map(json.dumps, chunks), "[DONE]"]
        self._write(turn, (f"data: {event}\n\n".encode() for event in events))


def _envelope(kind, request, number):
    model = request.get("model", "scripted")
    return {"id": f"chatcmpl-{number}", "object": kind, "created": 1_700_000_000, "model": model}


def _calls(turn, number):
    return [
        {
            "id": f"call_{number}_{index}",
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for index, (name, a) in enumerate(turn.tool_calls)
    ]


def _finish_reason(turn):
    return turn.finish_reason or ("tool_calls" if turn.tool_calls else "stop")


def _usage(turn, request):
    asked = " ".join(str(message.get("content") or "") for message in request.get("messages", []))
    written = f"{turn.reasoning or ''} {turn.content or ''}"
    prompt, reply = turn.usage or (len(asked.split()), len(written.split()))
    return {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply}


def _completion(turn, request, number):
    message = {"role": "assistant", "content": turn.content}
    if turn.reasoning is not None:
        message[turn.reasoning_field] = turn.reasoning
    if turn.tool_calls:
        message["tool_calls"] = _calls(turn, number)
    choice = {"message": message, "logprobs": turn.logprobs, "finish_reason": _finish_reason(turn)}
    return {
        **_envelope("chat.completion", request, number),
        "choices": [{"index": 0, **choice}],
        "usage": _usage(turn, request),
    }


def _deltas(turn, number):
    yield {"role": "assistant", "content": ""}
    for name, text in ((turn.reasoning_field, turn.reasoning), ("content", turn.content)):
        for word in re.findall(r"\s*\S{1,16}|\s+", text or ""):
            yield {name: word}
    for index, call in enumerate(_calls(turn, number)):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        yield {
            "tool_calls": [{**call, "index": index, "function": {"name": name, "arguments": ""}}]
        }
        for piece in (arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _chunks(turn, request, number):
    envelope = _envelope("chat.completion.chunk", request, number)
    for delta in _deltas(turn, number):
        yield {**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    last = {"index": 0, "delta": {}, "finish_reason": _finish_reason(turn)}
    yield {**envelope, "choices": [last]}
    if (request.get("stream_options") or {}).get("include_usage"):
        yield {**envelope, "choices": [], "usage": _usage(turn, request)}
