"""Every way in which a request gets no verdict, with its HTTP status."""

from typing import NamedTuple

from trustalarm.errors import InputError, LimitError
from trustalarm.server.logs import log_fault


class Code(NamedTuple):
    status: int
    meaning: str


CODES = {
    "invalid_json": Code(400, "The body is not JSON."),
    "unauthorized": Code(401, "The API key is missing or wrong."),
    "timeout": Code(408, "The body did not arrive in time."),
    "too_large": Code(413, "The request is past a limit, which the message names."),
    "invalid_request": Code(422, "A field is unknown or cannot be read."),
    "overloaded": Code(429, "The queue is full. Try again after `Retry-After` seconds."),
    "internal": Code(500, "A fault in the service."),
    "not_ready": Code(503, "No worker can score, or the service is shutting down."),
    "worker_lost": Code(503, "Two workers in turn died on this request."),
    "deadline": Code(504, "Scoring took too long and was stopped."),
}


class Refusal(Exception):
    """The message goes to the caller, so it never quotes the body."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    @property
    def status(self) -> int:
        return CODES[self.code].status

    @property
    def headers(self) -> dict[str, str]:
        if self.status in (429, 503):
            return {"retry-after": "1"}
        return {"www-authenticate": "Bearer"} if self.status == 401 else {}

    def to_dict(self) -> dict[str, dict[str, str]]:
        return error_body(self.code, self.message)


def as_refusal(error: Exception) -> Refusal:
    """What the caller is told of the exception being handled. An unexpected one is logged."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        code = "too_large" if isinstance(error, LimitError) else "invalid_request"
        return Refusal(code, str(error))
    log_fault()
    return Refusal("internal", f"the service failed with {type(error).__name__}")


def error_body(code: str, message: str) -> dict[str, dict[str, str]]:
    return {"error": {"code": code, "message": message}}
