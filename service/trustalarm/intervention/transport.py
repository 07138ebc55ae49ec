"""Posts to a trustalarm service, with a time-out and bounded retries."""

import json
import random
import time
from typing import Any

import httpx2

from trustalarm.errors import InputError, LimitError, TrustAlarmError
from trustalarm.judge.pacing import retry_after

_FIRST_BACKOFF_SECONDS = 0.1
_REFUSALS = {400: InputError, 413: LimitError, 422: InputError}
_MAX_DETAIL_LENGTH = 400


class _TransientError(ConnectionError):
    asked_wait: float | None = None


class Transport:
    def __init__(self, url: str, key: str, timeout: float, retries: int, connections: int) -> None:
        if not (timeout > 0 and retries >= 0):
            raise InputError("timeout must be positive, and retries not negative")
        key = key.strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("the API key holds characters that cannot be sent in a header")
        headers = {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        self._timeout, self._retries = timeout, retries
        self._http = httpx2.Client(
            base_url=_base_url(url),
            headers=headers,
            timeout=timeout,
            limits=httpx2.Limits(max_keepalive_connections=connections),
        )

    def post(self, route: str, body: bytes) -> dict[str, Any]:
        """The reply's JSON. Raises `ConnectionError` when the tries are used up."""
        failures = 0
        while True:
            try:
                return self._post_once(route, body)
            except _TransientError as error:
                failures += 1
                asked = error.asked_wait or 0.0
                if failures > self._retries or asked > self._timeout:
                    raise
                backoff = _FIRST_BACKOFF_SECONDS * 2 ** min(failures - 1, 6)
                time.sleep(asked + backoff * random.uniform(0.5, 1))

    def close(self) -> None:
        self._http.close()

    def _post_once(self, route: str, body: bytes) -> dict[str, Any]:
        try:
            response, content = self._fetch(route, body)
        except (httpx2.TimeoutException, TimeoutError):
            raise _TransientError(f"the service did not reply in {self._timeout:g} s") from None
        except httpx2.HTTPError as error:
            name = type(error).__name__
            raise _TransientError(f"the service could not be reached ({name})") from None
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        if not response.is_success:
            raise _failure(response, reply)
        if not isinstance(reply, dict):
            raise _TransientError("the service's reply is not a JSON object")
        return reply

    def _fetch(self, route: str, body: bytes) -> tuple[httpx2.Response, bytes]:
        # The library times each read, so a reply that trickles in needs a deadline of its own.
        deadline = time.monotonic() + self._timeout
        pieces = []
        with self._http.stream("POST", route, content=body) as response:
            for piece in response.iter_bytes():
                if time.monotonic() > deadline:
                    raise TimeoutError
                pieces.append(piece)
        return response, b"".join(pieces)


def _failure(response: httpx2.Response, reply: Any) -> Exception:
    status = response.status_code
    answered = f"the service answered HTTP {status}"
    if status >= 500 or status in (408, 429):
        error = _TransientError(answered)
        error.asked_wait = retry_after(response.headers)
        return error
    if status not in _REFUSALS:
        return TrustAlarmError(f"{answered}; check the {'API key' if status == 401 else 'URL'}")
    match reply:
        case {"error": {"message": str(message)}} if message.isprintable():
            return _REFUSALS[status](message[:_MAX_DETAIL_LENGTH])
    return _REFUSALS[status](answered)


def _base_url(given: str) -> httpx2.URL:
    try:
        url = httpx2.URL(given)
    except (httpx2.InvalidURL, TypeError):
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("the service's URL must look like http://127.0.0.1:8000")
    return url.copy_with(path=url.path.rstrip("/").removesuffix("/verify") + "/")
