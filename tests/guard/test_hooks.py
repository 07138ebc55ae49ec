import asyncio
import contextvars
import threading

import pytest

from support.guarding import CHECKS_ONLY, QUESTION, SLIP, SOUND, counted, scripted
from trustalarm import Policy, ReasoningFlagged, guard, last_attempts, last_verdict


def once(verdict, result, attempts, retry):
    return retry("Check the product.")


async def once_async(verdict, result, attempts, retry):
    return await retry("Check the product.")


def for_ever(verdict, result, attempts, retry):
    while True:
        try:
            retry()
        except Exception:
            continue


def guarded(function, on_flag, **options):
    return guard(on_flag=on_flag, verifier=CHECKS_ONLY, **options)(function)


@pytest.mark.parametrize("hook", [once, once_async])
@pytest.mark.parametrize("is_async", [False, True])
def test_any_hook_retries_any_function(hook, is_async):
    solve, asked = scripted(SLIP, SOUND)

    async def asolve(question):
        return solve(question)

    async def main():
        result = (
            await guarded(asolve, hook)(QUESTION) if is_async else guarded(solve, hook)(QUESTION)
        )
        return result, last_verdict(), last_attempts()

    result, verdict, attempts = asyncio.run(main())
    assert (result, verdict.status) == (SOUND, "passed")
    assert asked == [QUESTION, f"{QUESTION}\n\nCheck the product."]
    assert [(a.result, a.feedback) for a in attempts] == [
        (SLIP, None),
        (SOUND, "Check the product."),
    ]
    assert attempts[1].request["question"] == QUESTION


def test_nothing_is_retried_unless_asked_for():
    solve, asked = scripted(SLIP)
    assert guard(verifier=CHECKS_ONLY)(solve)(QUESTION) == SLIP
    assert (last_verdict().action, len(asked)) == ("retry", 1)


def test_retries_are_bounded_and_the_best_is_returned():
    solve, asked = scripted(SLIP, SOUND, SLIP)
    assert guarded(solve, for_ever, max_retries=3)(QUESTION) == SOUND
    assert len(asked) == len(last_attempts()) == 4


@pytest.mark.parametrize("is_async", [False, True])
def test_an_async_hook_is_bounded_too(is_async):
    solve, asked = scripted(SLIP)

    async def asolve(question):
        return solve(question)

    async def hook(verdict, result, attempts, retry):
        while True:
            await retry()

    result = guarded(asolve if is_async else solve, hook)(QUESTION)
    assert (asyncio.run(result) if is_async else result, len(asked)) == (SLIP, 3)


def test_an_unread_attempt_displaces_no_other():
    solve, _ = scripted(SLIP, "")
    assert guarded(solve, for_ever)(QUESTION) == SLIP
    with pytest.raises(ReasoningFlagged) as raised:
        guarded(scripted(SLIP, "")[0], for_ever, on_unfixed="raise")(QUESTION)
    assert len(raised.value.attempts) == 3


def test_a_feedback_parameter_gets_the_feedback():
    calls = []

    def solve(question, /, size=1, feedback=None):
        calls.append((question, size, feedback))
        return SOUND if feedback else SLIP

    guarded(solve, once)(QUESTION)
    assert calls == [(QUESTION, 1, None), (QUESTION, 1, "Check the product.")]


def test_feedback_joins_a_copy_of_the_messages():
    seen = []

    def chat(**request):
        seen.append([(m["role"], m["content"]) for m in request["messages"]])
        return f"<think>Easy.</think>{SLIP}"

    messages = [{"role": "user", "content": QUESTION}]
    guarded(chat, once)(model="m", messages=messages)
    assert seen[1] == [("user", QUESTION), ("assistant", SLIP), ("user", "Check the product.")]
    assert len(messages) == 1


def test_a_mapping_picks_by_action():
    fallback = {"warn": lambda *_: "I cannot say.", "retry": "raise"}
    assert guarded(lambda question: "", fallback)(QUESTION) == "I cannot say."
    assert last_verdict().status == "unchecked"
    with pytest.raises(ReasoningFlagged):
        guarded(lambda question: SLIP, fallback)(QUESTION)
    assert guarded(lambda question: SLIP, {"escalate": "raise"})(QUESTION) == SLIP


def test_only_a_hook_for_block_can_hand_back_a_blocked_result():
    def approve(verdict, result, attempts, retry):
        return result

    policy = Policy(on_certain="block")
    for on_flag in (None, approve, {"retry": approve}):
        with pytest.raises(ReasoningFlagged):
            guard(on_flag=on_flag, policy=policy)(lambda question: SLIP)(QUESTION)
    for on_flag in ("observe", {"block": approve}):
        assert guard(on_flag=on_flag, policy=policy)(lambda question: SLIP)(QUESTION) == SLIP


def test_outcomes_are_counted():
    def broken(*_):
        raise OSError("mine")

    guarded(scripted(SLIP)[0], "observe", agent="outcomes")(QUESTION)
    guarded(scripted(SLIP, SOUND)[0], once, agent="outcomes")(QUESTION)
    guarded(scripted(SLIP)[0], once, agent="outcomes")(QUESTION)
    guarded(scripted(SOUND)[0], once, agent="outcomes")(QUESTION)
    for on_flag, error in (("raise", ReasoningFlagged), (broken, OSError)):
        with pytest.raises(error):
            guarded(scripted(SLIP)[0], on_flag, agent="outcomes")(QUESTION)
        assert last_verdict().flagged
    for outcome in ("observed", "fixed", "unfixed", "raised", "failed"):
        assert counted("interventions", agent="outcomes", outcome=outcome) == 1
    assert counted("verifications", agent="outcomes") == 8


def test_a_retry_runs_in_the_callers_task_and_its_exception_gets_through():
    user = contextvars.ContextVar("user")
    error, seen = TimeoutError(), []

    async def solve(question):
        seen.append((asyncio.current_task(), user.get()))
        if len(seen) == 2:
            raise error
        return SLIP

    async def main():
        user.set("ada")
        with pytest.raises(TimeoutError):
            await guarded(solve, once)(QUESTION)

    asyncio.run(main())
    assert seen[0] == seen[1]


@pytest.mark.parametrize("during", ["retry", "hook"])
def test_cancelling_ends_the_retries(during):
    calls, paused, go_on, ended = [], threading.Event(), threading.Event(), threading.Event()

    async def solve(question):
        calls.append(question)
        if len(calls) == 2:
            paused.set()
            await asyncio.sleep(60)
        return SLIP

    def hook(*args):
        try:
            if during == "hook":
                paused.set()
                go_on.wait(10)
            for_ever(*args)
        finally:
            ended.set()

    async def main():
        task = asyncio.create_task(guarded(solve, hook, max_retries=9)(QUESTION))
        await asyncio.to_thread(paused.wait, 10)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        go_on.set()
        assert await asyncio.to_thread(ended.wait, 10)

    asyncio.run(main())
    assert len(calls) == (2 if during == "retry" else 1)


def test_many_hooks_at_once_do_not_starve_their_retries():
    async def solve(question, feedback=None):
        return await asyncio.to_thread(lambda: SOUND if feedback else SLIP)

    async def main():
        fixing = guarded(solve, once)
        return await asyncio.wait_for(asyncio.gather(*(fixing(QUESTION) for _ in range(100))), 60)

    assert asyncio.run(main()) == [SOUND] * 100
