"""A request's body in, the reply's body out. This runs in a worker."""

import json
import time
from typing import Any

from trustalarm.errors import InputError, LimitError, ModelError
from trustalarm.metrics import Tally
from trustalarm.policy_file import load_policies
from trustalarm.recording import Recorder
from trustalarm.request import parse_request
from trustalarm.server.refusal import Refusal, as_refusal
from trustalarm.server.settings import Settings
from trustalarm.server.wire import Hello, Report
from trustalarm.verifier import Verifier

_WARM_UP = "So there are 6 * 14 = 84 pens in all."
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


class Answerer:
    """Answers one request at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._verifier = Verifier(
            model=settings.model, policy=settings.policy, limits=settings.limits
        )
        self._recorder = settings.record and Recorder(
            settings.record, only_flagged=settings.record_only_flagged
        )
        self._start_report()

    def warm_up(self) -> Hello:
        verdict = self._verifier.verify([_WARM_UP])
        if verdict.risk is None:
            raise ModelError(f"the model {verdict.model} cannot score a chain: {verdict.reason}")
        return Hello(
            verdict.model, tuple(load_policies(self._settings.policy, verdict.model).agents)
        )

    def answer(self, body: bytes, *, batch: bool) -> tuple[Report, bytes]:
        started = time.perf_counter()
        self._start_report()
        try:
            given = _parse_json(body)
            status, reply = 200, _encode(self._batch(given) if batch else self._verdict(given))
        except Exception as error:
            self._start_report()
            refusal = self._refuse(error)
            status, reply = refusal.status, _encode(refusal.to_dict())
        seconds = time.perf_counter() - started
        report = Report(status, self._tallies, self._refusals, self._record_failures, seconds)
        return report, reply.encode()

    def _start_report(self) -> None:
        self._tallies: list[Tally] = []
        self._refusals: list[str] = []
        self._record_failures = 0

    def _batch(self, given: Any) -> dict[str, Any]:
        if not (isinstance(given, dict) and [*given] == ["items"] and type(given["items"]) is list):
            raise InputError('a batch must be {"items": [...]}, with a request for each item')
        limit = self._settings.limits.max_batch
        if len(given["items"]) > limit:
            raise LimitError(f"the batch has {len(given['items'])} items; max_batch is {limit}")
        return {"items": [self._item(item) for item in given["items"]]}

    def _item(self, given: Any) -> dict[str, Any]:
        try:
            return self._verdict(given)
        except Exception as error:
            return self._refuse(error).to_dict()

    def _verdict(self, given: Any) -> dict[str, Any]:
        request = parse_request(given)
        verdict = self._verifier.verify(**vars(request))
        if not request.partial:
            self._tallies.append(Tally.of(verdict, request.agent))
            if self._recorder and not self._recorder.record(request, verdict):
                self._record_failures += 1
        return verdict.to_dict()

    def _refuse(self, error: Exception) -> Refusal:
        refusal = as_refusal(error)
        self._refusals.append(refusal.code)
        return refusal


def _parse_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        problem = f"is not JSON ({error.msg}: {where})" if body.strip() else "is empty"
    except UnicodeDecodeError as error:
        problem = f"is not uncompressed UTF-8 text (see byte {error.start})"
    except RecursionError:
        problem = "is nested too deeply"
    except ValueError:
        problem = "holds a number with too many digits"
    raise Refusal("invalid_json", f"the body {problem}")
