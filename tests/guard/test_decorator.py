import asyncio
import inspect
import json
import logging
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.guarding import CHECKS_ONLY, QUESTION, SLIP, SOUND, counted, scripted
from trustalarm import (
    Limits,
    Policy,
    PolicyError,
    ReasoningFlagged,
    Verifier,
    guard,
    last_attempts,
    last_verdict,
    observe_only,
)

strict = guard(on_flag="raise", verifier=CHECKS_ONLY)


def request_of(function, *args, options=None, **kwargs):
    guard(verifier=CHECKS_ONLY, **options or {})(function)(*args, **kwargs)
    return {k: v for k, v in last_attempts()[0].request.items() if k not in ("agent", "reasoning")}


def test_bare_guard_observes_logs_and_counts(caplog):
    reply = {"role": "assistant", "content": SLIP}
    before = counted("verifications", status="flagged", agent="default")
    with caplog.at_level(logging.WARNING, "trustalarm"):
        assert guard(lambda question: reply)(QUESTION) is reply
    assert last_verdict().cause == "arithmetic"
    assert counted("verifications", status="flagged", agent="default") == before + 1
    assert last_verdict().id in caplog.text
    assert "6 * 14" not in caplog.text


def test_raise_keeps_the_verdict_and_the_result():
    assert strict(lambda question: SOUND)(QUESTION) == SOUND
    with pytest.raises(ReasoningFlagged, match="84") as raised:
        strict(lambda question: SLIP)(QUESTION)
    assert raised.value.verdict is last_verdict()
    assert pickle.loads(pickle.dumps(raised.value)).attempts[0].result == SLIP


def test_kinds_and_signatures_are_kept():
    def plain(question: str, *, tries: int = 1) -> str:
        """Words."""

    async def coroutine(question): ...

    def generator(question):
        yield

    async def async_generator(question):
        yield

    kinds = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
    for function in (plain, coroutine, generator, async_generator):
        guarded = guard(function)
        assert [kind(guarded) for kind in kinds] == [kind(function) for kind in kinds]
        assert inspect.signature(guarded) == inspect.signature(function)
        assert (guarded.__name__, guarded.__doc__) == (function.__name__, function.__doc__)


def test_methods_of_every_kind():
    class Agent:
        @strict
        def method(self, text):
            return SLIP

        @strict
        @classmethod
        def of_class(cls, text):
            return SLIP

        @strict
        @staticmethod
        def static(text):
            return SLIP

    for solve in (Agent().method, Agent.of_class, Agent().static):
        with pytest.raises(ReasoningFlagged):
            solve(QUESTION)
        assert last_attempts()[0].request["question"] == QUESTION


def test_a_plain_function_that_returns_a_coroutine():
    with pytest.raises(ReasoningFlagged):
        asyncio.run(strict(lambda question: asyncio.sleep(0, SLIP))(QUESTION))


def test_arguments_are_found_by_name_and_shape():
    chat = [{"role": "user", "content": QUESTION}]
    assert request_of(lambda style, query, docs: SOUND, "terse", QUESTION, ("a",)) == {
        "question": QUESTION,
        "context": ["a"],
    }
    assert request_of(lambda **kw: SOUND, model="m", messages=chat) == {"messages": chat}
    assert request_of(lambda prompt: SOUND, chat) == {"messages": chat}
    assert request_of(lambda *args: SOUND, 3, QUESTION) == {"question": QUESTION}
    assert request_of(lambda api_key, context, q: SOUND, "k", object(), QUESTION) == {
        "question": QUESTION
    }


def test_extractors_override_the_usual_names():
    options = {"question": lambda job, facts: job["text"], "context": "facts"}
    options["reasoning"] = lambda result: result[1]
    found = request_of(lambda job, facts: (0, SLIP), {"text": QUESTION}, "x", options=options)
    assert found == {"question": QUESTION, "context": "x"}
    assert last_verdict().cause == "arithmetic"


def test_only_the_new_reply_is_judged():
    def chat(messages, reply):
        messages.append({"role": "assistant", "content": reply})
        return reply

    def history(earlier):
        return [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": earlier}]

    strict(chat)(history(SLIP), SOUND)
    assert last_verdict().status == "passed"
    strict(chat)(history(SOUND), None)
    assert last_verdict().status == "unchecked"


def test_a_returned_transcript_is_read():
    state = {"messages": [("user", QUESTION), ("assistant", SLIP)]}
    for result in (state, state["messages"]):
        with pytest.raises(ReasoningFlagged):
            strict(lambda messages, result=result: result)([("user", QUESTION)])


@pytest.mark.parametrize("result", [None, "", b"6 * 14 = 84", 42, object(), iter([SOUND])])
def test_what_cannot_be_read_is_unchecked_and_handed_back(result):
    assert strict(lambda question: result)(QUESTION) is result
    assert (last_verdict().status, last_verdict().action) == ("unchecked", "warn")


@pytest.mark.parametrize(
    "options",
    [
        {"on_unchecked": "block"},
        {"policy": Policy(on_unchecked="block")},
        {"policy": Policy(on_unchecked="block"), "on_flag": lambda v, result, a, r: result},
        {"verifier": Verifier(policy=Policy(on_unchecked="block")), "on_flag": "raise"},
    ],
)
def test_failing_closed(options):
    for result in ("", b"bytes"):
        with pytest.raises(ReasoningFlagged) as raised:
            guard(**options)(lambda question, result=result: result)(QUESTION)
        assert raised.value.verdict.status == "unchecked"


def test_a_limit_or_a_failing_extractor_is_counted_as_unchecked():
    small = Verifier(limits=Limits(max_bytes=10))
    guard(verifier=small, agent="faulty")(lambda question: SOUND)(QUESTION)
    assert "max_bytes" in last_verdict().reason
    guard(question=lambda q: q["secret"], agent="faulty")(lambda q: SOUND)({})
    assert last_verdict().reason == "Verifying failed with KeyError."
    assert counted("verifications", agent="faulty", status="unchecked", cause="fault") == 2
    assert counted("verifications", agent="faulty", status="passed") == 0


def test_the_functions_exception_passes_through_and_leaves_no_stale_verdict():
    error = KeyError("mine")

    def failing(question):
        raise error

    strict(lambda question: SOUND)(QUESTION)
    with pytest.raises(KeyError) as raised:
        strict(failing)(QUESTION)
    assert raised.value is error
    assert last_verdict() is None
    with pytest.raises(TypeError, match="failing"):
        strict(failing)()


def test_a_failing_observer_changes_nothing():
    seen = []

    async def observer(verdict):
        seen.append(verdict.status)
        raise RuntimeError

    watched = guard(verifier=CHECKS_ONLY, on_verdict=observer)
    assert watched(lambda question: SOUND)(QUESTION) == SOUND
    assert asyncio.run(watched(lambda question: asyncio.sleep(0, SLIP))(QUESTION)) == SLIP
    assert seen == ["passed", "flagged"]


def test_every_attempt_is_recorded(tmp_path):
    solve, _ = scripted(SLIP, SOUND)
    path = tmp_path / "traces.jsonl"
    guard(on_flag=lambda v, r, a, retry: retry(), verifier=CHECKS_ONLY, record=path)(solve)(
        QUESTION
    )
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    assert [row["verdict"]["status"] for row in rows] == ["flagged", "passed"]


def test_observe_only_is_scoped():
    solve = strict(lambda question: SLIP)
    with observe_only():
        assert solve(QUESTION) == SLIP
    with pytest.raises(ReasoningFlagged):
        solve(QUESTION)


def test_threads_and_tasks_each_get_their_own_verdict():
    chains = [f"We have {n} crates. {n} * 14 = {n * 14 + n % 2 * 20}." for n in range(2, 102)]
    serial = [(v.status, v.risk, v.steps) for v in map(CHECKS_ONLY.verify, chains)]
    watched = guard(verifier=CHECKS_ONLY)

    def seen():
        return last_verdict().status, last_verdict().risk, last_verdict().steps

    def in_thread(n):
        watched(lambda n: chains[n])(n)
        return seen()

    async def in_task(n):
        await watched(lambda n: asyncio.sleep(0, chains[n]))(n)
        await asyncio.sleep(0)
        return seen()

    async def in_tasks():
        return await asyncio.gather(*map(in_task, range(100)))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(in_thread, range(100))) == serial
    assert asyncio.run(in_tasks()) == serial
    assert {status for status, _, _ in serial} == {"passed", "flagged"}


def test_the_loop_runs_while_a_check_and_a_hook_wait():
    beat = threading.Event()
    heard = []

    def wait_for_heartbeat(*args):
        beat.clear()
        heard.append(beat.wait(10))
        return ()

    @guard(verifier=Verifier(checks=[wait_for_heartbeat]), on_flag=wait_for_heartbeat)
    async def solve(question):
        return SLIP

    async def main():
        task = asyncio.create_task(solve(QUESTION))
        while not task.done():
            beat.set()
            await asyncio.sleep(0.01)

    asyncio.run(main())
    assert heard == [True, True]


@pytest.mark.parametrize(
    "options",
    [
        {"on_flag": "retry"},
        {"on_flag": {"flagged": "raise"}},
        {"on_flag": lambda verdict: None},
        {"max_retries": -1},
        {"on_unfixed": "block"},
        {"on_unchecked": "raise"},
        {"verifier": "http://127.0.0.1:8000"},
        {"verifier": CHECKS_ONLY, "policy": Policy()},
        {"question": "missing"},
        {"reasoning": "text"},
        {"hold_back": True},
    ],
)
def test_bad_options_fail_when_decorating(options):
    with pytest.raises(PolicyError):
        guard(**options)(lambda question: SOUND)


def test_a_bad_default_policy_stops_a_guard_that_would_step_in(monkeypatch, tmp_path):
    monkeypatch.setattr("trustalarm.verifier._default", None)
    monkeypatch.setenv("TRUSTALARM_POLICY", str(tmp_path / "missing.toml"))
    with pytest.raises(PolicyError):
        guard(on_flag="raise")
    assert guard(lambda question: SOUND)(QUESTION) == SOUND
    assert "missing.toml" in last_verdict().reason


def test_importing_the_guard_loads_no_http_library():
    code = (
        "import sys, trustalarm.remedies; print({'httpx2', 'prometheus_client'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
