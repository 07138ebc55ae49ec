"""One client for any OpenAI-compatible chat endpoint."""

import asyncio
import functools
import json
import random
import ssl
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import httpx2

from trustalarm.errors import InputError, TrustAlarmError
from trustalarm.judge.pacing import Pacer, retry_after

Messages = Sequence[Mapping[str, Any]]

_FIRST_BACKOFF_SECONDS = 0.5
_PASSING_STATUSES = frozenset({408, 409, 425, 429})
_KEY_STATUSES = frozenset({401, 403})
_MAX_DETAIL_LENGTH = 300


class ChatError(TrustAlarmError):
    """An endpoint gave no usable reply. `status` is the HTTP status, if it was an error."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _TransientError(ChatError):
    """A failure that another try may get past."""

    asked_wait: float | None = None


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    content: str
    finish_reason: str | None
    usage: Usage
    raw: dict[str, Any] = field(repr=False)
    """The whole completion, with any reasoning and tool calls; `verify` takes it as it is."""


class ChatClient:
    """One model on one endpoint. Share it across threads and event loops; it needs no closing.

    Args:
        url: The base URL, such as `http://localhost:8080/v1`.
        model: The model's name on that endpoint.
        api_key: Sent as a bearer token. No key is taken from the environment.
        timeout: Seconds for one try.
        retries: Further tries after a time-out, a lost connection, a 429, a 5xx or a broken body.
        max_wait: The longest wait before a retry. A longer `Retry-After` fails the call.
        requests_per_minute: The most requests to start, retries included.
        options: Fields for every request's body, such as `max_tokens`. None leaves one out.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        api_key: str | None = None,
        timeout: float = 120.0,
        retries: int = 3,
        max_wait: float = 60.0,
        requests_per_minute: float | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not (timeout > 0 and retries >= 0 and max_wait >= 0):
            raise InputError("timeout must be positive, and retries and max_wait not negative")
        if requests_per_minute is not None and not requests_per_minute > 0:
            raise InputError("requests_per_minute must be positive")
        self.model = model
        self._url = _completions_url(url)
        self._key = (api_key or "").strip()
        # The HTTP library's own complaint about such a header would quote it.
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the API key holds characters that cannot be sent in a header")
        self._timeout, self._retries, self._max_wait = timeout, retries, max_wait
        self._options = dict(options or {})
        self._pacer = Pacer(requests_per_minute)
        self._usage = Usage()
        self._usage_lock = threading.Lock()

    def __repr__(self) -> str:
        return f"ChatClient({self.model!r} at {self._url.netloc.decode()})"

    @property
    def usage(self) -> Usage:
        """The tokens of every reply so far, as the endpoint counted them."""
        return self._usage

    def complete(self, messages: Messages, **options: Any) -> Reply:
        """Ask once, with retries. `options` join the request's body. Raises `ChatError`."""
        request, failures = self._request(messages, options), 0
        while True:
            for wait in self._pacer.waits():
                time.sleep(wait)
            try:
                return self._send(request)
            except _TransientError as error:
                failures += 1
                time.sleep(self._backoff(error, failures))

    async def acomplete(self, messages: Messages, **options: Any) -> Reply:
        """`complete` for async code."""
        request, failures = self._request(messages, options), 0
        while True:
            for wait in self._pacer.waits():
                await asyncio.sleep(wait)
            try:
                return await self._asend(request)
            except _TransientError as error:
                failures += 1
                await asyncio.sleep(self._backoff(error, failures))

    def _request(self, messages: Messages, options: Mapping[str, Any]) -> bytes:
        body = {"model": self.model, "messages": list(messages), **self._options, **options}
        return json.dumps({k: v for k, v in body.items() if v is not None}).encode()

    def _settings(self) -> dict[str, Any]:
        headers = {"Content-Type": "application/json"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        return {"headers": headers, "timeout": self._timeout, "verify": _tls_context()}

    # A connection for each call costs little beside a model's reply, and ties us to no event loop.
    def _send(self, request: bytes) -> Reply:
        deadline, body = time.monotonic() + self._timeout, bytearray()
        try:
            with (
                httpx2.Client(**self._settings()) as http,
                http.stream("POST", self._url, content=request) as response,
            ):
                # Gateways send blanks to keep a connection open, which defeats a read time-out.
                for chunk in response.iter_bytes():
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    body += chunk
        except (httpx2.HTTPError, TimeoutError) as error:
            raise self._no_response(error) from None
        return self._read(response, bytes(body))

    async def _asend(self, request: bytes) -> Reply:
        settings = await asyncio.to_thread(self._settings)  # The first call loads certificates.
        try:
            async with httpx2.AsyncClient(**settings) as http, asyncio.timeout(self._timeout):
                response = await http.post(self._url, content=request)
        except (httpx2.HTTPError, TimeoutError) as error:
            raise self._no_response(error) from None
        return self._read(response, response.content)

    def _no_response(self, error: Exception) -> _TransientError:
        if isinstance(error, httpx2.TimeoutException | TimeoutError):
            return _TransientError(f"{self.model} did not reply within {self._timeout:g} s")
        return _TransientError(
            f"{self.model} at {self._url.netloc.decode()} could not be reached "
            f"({type(error).__name__}: {self._printable(str(error))})"
        )

    def _read(self, response: httpx2.Response, body: bytes) -> Reply:
        if not response.is_success:
            raise self._refusal(response, body)
        try:
            reply = _parse_reply(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _TransientError(f"{self.model} sent no chat completion") from None
        with self._usage_lock:
            self._usage += reply.usage
        return reply

    def _refusal(self, response: httpx2.Response, body: bytes) -> ChatError:
        status = response.status_code
        # Providers quote part of a wrong key, which no replacing would catch.
        detail = "check the API key" if status in _KEY_STATUSES else _error_detail(body)
        message = f"{self.model} answered HTTP {status}: {self._printable(detail)}"
        if status < 500 and status not in _PASSING_STATUSES:
            return ChatError(message, status)
        error = _TransientError(message, status)
        error.asked_wait = retry_after(response.headers)
        return error

    def _printable(self, text: str) -> str:
        text = text.replace(self._key, "[key]") if self._key else text
        return "".join(c if c.isprintable() else " " for c in text[:_MAX_DETAIL_LENGTH]).strip()

    def _backoff(self, error: _TransientError, failures: int) -> float:
        """Seconds to wait before the next try. Raises `ChatError` if there is to be none."""
        asked = error.asked_wait
        if asked is not None:
            if asked > self._max_wait:
                message = f"{error} (it asks for a wait of {asked:.0f} s)"
                raise ChatError(message, error.status) from None
            self._pacer.pause(asked)
        if failures > self._retries:
            tries = f" (tried {failures} times)" if failures > 1 else ""
            raise ChatError(f"{error}{tries}", error.status) from None
        if asked is not None:
            return 0.0
        doubled = _FIRST_BACKOFF_SECONDS * 2.0 ** min(failures - 1, 20)
        return min(doubled, self._max_wait) * random.uniform(0.5, 1)


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _completions_url(base: str) -> httpx2.URL:
    try:
        url = httpx2.URL(base)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("an endpoint's URL must look like http://localhost:8080/v1")
    if url.userinfo:
        raise InputError("a password in an endpoint's URL would reach logs; give it as the API key")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return url.copy_with(path=f"{path}/chat/completions")


def _parse_reply(completion: Any) -> Reply:
    choice = completion["choices"][0]
    content = choice["message"].get("content") or ""
    if not isinstance(content, str):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    counts = completion.get("usage") or {}
    usage = Usage(int(counts.get("prompt_tokens") or 0), int(counts.get("completion_tokens") or 0))
    finish_reason = choice.get("finish_reason")
    return Reply(content=content, finish_reason=finish_reason, usage=usage, raw=completion)


def _error_detail(body: bytes) -> str:
    try:
        return str(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return body.decode(errors="replace") or "no reason given"
