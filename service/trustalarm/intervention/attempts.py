"""The history of one guarded call, and how a caller gets at it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, overload

from trustalarm.chain import Chain
from trustalarm.errors import TrustAlarmError
from trustalarm.policy import LETS_THROUGH
from trustalarm.reading import read_chain
from trustalarm.request import Limits, parse_request
from trustalarm.verdict import Verdict

_NO_LIMITS = Limits(max_bytes=2**40, max_steps=2**40)


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Attempt:
    """One result, with its verdict."""

    result: Any
    verdict: Verdict
    request: Mapping[str, Any] = field(repr=False)
    """The fields that were verified, such as `question` and `context`."""
    feedback: str | None = None
    """What the retry was told."""
    passages: tuple[Any, ...] = ()
    """What the retry added to the context."""
    cleared_by: str | None = None
    """The outside opinion that overruled the flag."""

    @property
    def accepted(self) -> bool:
        """True if it was read, and either the policy or an outside opinion lets it through."""
        read = self.verdict.status != "unchecked"
        return self.cleared_by is not None or (read and self.verdict.action in LETS_THROUGH)

    @property
    def certainly_flawed(self) -> bool:
        return any(finding.stands for finding in self.verdict.findings)

    def chain(self) -> Chain:
        """The request as the verifier read it, with its question and evidence."""
        # It has already been let in under the verifier's own limits, which may be the larger.
        return read_chain(parse_request(self.request), _NO_LIMITS)


class RetriesSpent(BaseException):
    """Ends a hook. It is no `Exception`, so a hook's `except Exception` cannot loop on it."""


class Attempts(Sequence[Attempt]):
    """The attempts so far, oldest first. It grows as a hook retries."""

    def __init__(
        self,
        first: Attempt,
        check: Callable[[Any, Sequence[Any]], Attempt],
        rerun: Callable[[str | None], Any],
        retries: int,
    ) -> None:
        self._attempts = [first]
        self._check = check
        self._rerun = rerun
        self._retries_left = retries

    @overload
    def __getitem__(self, index: int) -> Attempt: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Attempt]: ...
    def __getitem__(self, index: int | slice) -> Attempt | Sequence[Attempt]:
        return self._attempts[index]

    def __len__(self) -> int:
        return len(self._attempts)

    def __iter__(self) -> Iterator[Attempt]:
        return iter(self._attempts)

    @property
    def retries_left(self) -> int:
        return self._retries_left

    @property
    def best(self) -> Attempt:
        """An accepted one, else the least risky. One that was not read displaces no other."""
        return min(self._attempts, key=_badness)

    def retry(self, feedback: str | None = None, *, context: Sequence[Any] = ()) -> Any:
        """Run the function again and return its result, which is verified with `context` added."""
        if self._retries_left <= 0:
            raise RetriesSpent
        self._retries_left -= 1
        result = self._rerun(feedback)
        passages = (context,) if isinstance(context, str) else tuple(context)
        attempt = self._check(result, passages)
        self._attempts.append(replace(attempt, feedback=feedback, passages=passages))
        return result

    def add(self, result: Any) -> Attempt:
        """Verify a result that came from elsewhere, and keep it in the history."""
        self._attempts.append(self._check(result, ()))
        return self._attempts[-1]

    def clear(self, attempt: Attempt, *, by: str) -> None:
        """Note that an outside opinion found an attempt sound. Its verdict stays as it was."""
        self._attempts[self._attempts.index(attempt)] = replace(attempt, cleared_by=by)


def _badness(attempt: Attempt) -> tuple[bool, bool, bool, bool, float]:
    verdict = attempt.verdict
    return (
        not attempt.accepted,
        verdict.status == "unchecked",
        verdict.action == "block",
        attempt.certainly_flawed,
        verdict.risk or 0.0,
    )


def holding(attempts: Sequence[Attempt], result: Any) -> Attempt | None:
    """The attempt that gave this very result; None if a hook made it up."""
    return min((a for a in attempts if a.result is result), key=_badness, default=None)


class ReasoningFlagged(TrustAlarmError):
    """A guard refused a result. `attempts` keeps it, and every other that was tried."""

    def __init__(self, verdict: Verdict, attempts: Sequence[Attempt] = ()) -> None:
        super().__init__(verdict)
        self.verdict = verdict
        self.attempts = tuple(attempts)

    def __str__(self) -> str:
        return self.verdict.reason


_last: ContextVar[tuple[Verdict | None, tuple[Attempt, ...]]] = ContextVar(
    "trustalarm_last", default=(None, ())
)


def remember(verdict: Verdict | None, attempts: Sequence[Attempt] = ()) -> None:
    _last.set((verdict, tuple(attempts)))


def last_verdict() -> Verdict | None:
    """The verdict on what the last guarded call in this thread or task returned or refused.

    None before any call, and after one whose function raised.
    """
    return _last.get()[0]


def last_attempts() -> tuple[Attempt, ...]:
    """Every attempt of the last guarded call in this thread or task, oldest first."""
    return _last.get()[1]
