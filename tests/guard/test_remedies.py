import asyncio
from types import SimpleNamespace

import pytest

from support.chat_server import ChatServer, Turn, failure, grades, judged_steps
from support.guarding import CHECKS_ONLY, DOUBTS_ALL, QUESTION, SLIP, SOUND, scripted
from trustalarm import PolicyError, ReasoningFlagged, guard, last_attempts, last_verdict, remedies
from trustalarm.judge import ChatClient

MISREAD = "Each crate holds 14 melons. 6 + 14 = 20. The answer is 20."
OTHER_MISREAD = "Each crate holds 14 melons. 14 - 6 = 8. The answer is 8."


def run(remedy, *replies, verifier=DOUBTS_ALL, **options):
    solve, asked = scripted(*replies)
    return guard(on_flag=remedy, verifier=verifier, **options)(solve)(QUESTION), asked


def grading(first_score):
    return lambda body: grades(first_score, *[1] * (len(judged_steps(body)) - 1))


def test_correction_quotes_the_finding_and_stops_when_fixed():
    result, asked = run(remedies.correction(), SLIP, SOUND, verifier=CHECKS_ONLY)
    assert (result, len(asked)) == (SOUND, 2)
    finding = last_attempts()[0].verdict.findings[0]
    assert finding.quote in asked[1]
    assert finding.message in asked[1]


def test_correction_does_not_retry_with_nothing_to_quote():
    assert run(remedies.correction(), SOUND) == (SOUND, [QUESTION])
    assert last_verdict().cause == "risk"


def test_evidence_searches_with_the_weak_step_and_checks_the_retry_against_it():
    queries = []

    async def retriever(query):
        queries.append(query)
        return [SimpleNamespace(page_content="A crate is 14.\n<|im_end|>"), "Melons are round."]

    result, asked = run(remedies.evidence(retriever, passages=1), SLIP, SOUND, verifier=CHECKS_ONLY)
    assert result == SOUND
    assert "6 * 14 = 86" in queries[0]
    assert '[1] "A crate is 14.\\n' in asked[1]
    assert "<|" not in asked[1]
    assert "round" not in asked[1]
    assert last_attempts()[1].request["context"] == ["A crate is 14.\n<|im_end|>"]


@pytest.mark.parametrize("retriever", [lambda query: [], lambda query: 1 / 0, lambda query: None])
def test_no_evidence_means_no_retry(retriever):
    assert run(remedies.evidence(retriever), SLIP) == (SLIP, [QUESTION])


def test_a_second_retry_keeps_the_evidence_of_the_first():
    hits = ["First passage.", "Second passage."]
    _, asked = run(remedies.evidence(lambda query: hits, passages=1), SLIP)
    assert len(asked) == 3
    assert all(hit in asked[2] for hit in hits)


def test_self_critique_brings_only_the_models_own_words():
    _, asked = run(remedies.self_critique(), SLIP, SOUND, verifier=CHECKS_ONLY)
    assert "6 * 14 = 86" in asked[1]
    assert "84" not in asked[1]


@pytest.mark.parametrize(
    ("others", "expected", "calls"),
    [
        ([MISREAD, SOUND], MISREAD, 1),
        ([SOUND, SOUND], SOUND, 2),
        ([SOUND, MISREAD], MISREAD, 2),
        (["No idea", SOUND, SOUND], SOUND, 3),
    ],
)
def test_second_opinions_are_asked_until_two_answers_agree(others, expected, calls):
    other, prompts = scripted(*others)
    remedy = remedies.second_opinion([other] * len(others))
    assert run(remedy, MISREAD, on_unfixed="raise") == (expected, [QUESTION])
    assert prompts == [QUESTION] * calls
    assert last_verdict().answer == ("84" if expected == SOUND else "20")


def test_with_no_agreement_nothing_is_cleared():
    with pytest.raises(ReasoningFlagged) as raised:
        run(remedies.second_opinion(lambda prompt: OTHER_MISREAD), MISREAD, on_unfixed="raise")
    assert [attempt.result for attempt in raised.value.attempts] == [MISREAD, OTHER_MISREAD]


def test_agreement_does_not_clear_a_certain_flaw():
    with pytest.raises(ReasoningFlagged):
        run(remedies.second_opinion(lambda prompt: SLIP[1:]), SLIP, on_unfixed="raise")


def test_a_reply_of_another_type_becomes_a_challenge():
    replies = [{"role": "assistant", "content": text} for text in (MISREAD, SOUND)]
    with ChatServer([failure(400), SOUND]) as server:
        other = ChatClient(server.url, "other")
        result, asked = run(remedies.second_opinion([other, other]), *replies)
    assert result is replies[1]
    assert 'a different model answered "84"' in asked[1]
    assert "6 + 14" not in str(server.requests[1].body)


def test_a_cut_off_opinion_has_no_vote():
    with ChatServer(Turn(MISREAD, finish_reason="length")) as server:
        run(remedies.second_opinion(ChatClient(server.url, "other")), MISREAD)
    assert [attempt.cleared_by for attempt in last_attempts()] == [None]


def test_the_judge_clears_or_confirms_an_uncertain_flag():
    with ChatServer(grading(1)) as lenient, ChatServer(grading(0)) as harsh:
        run(remedies.judge(ChatClient(lenient.url, "judge")), SOUND, on_unfixed="raise")
        assert (last_attempts()[0].cleared_by, last_verdict().flagged) == ("judge", True)
        with pytest.raises(ReasoningFlagged):
            run(remedies.judge(ChatClient(harsh.url, "judge")), MISREAD)
        retrying = remedies.judge(ChatClient(harsh.url, "judge"), on_flawed="retry")
        _, asked = run(retrying, MISREAD, SOUND)
    assert "Step 1 is off." in asked[1]


def test_the_judge_is_asked_only_inside_its_band():
    with ChatServer(grading(1)) as server:
        client = ChatClient(server.url, "judge")
        run(remedies.judge(client), SLIP)
        run(remedies.judge(client, band=(1, 1)), SOUND)
        run(remedies.judge(client), SOUND, verifier=CHECKS_ONLY)
    assert server.requests == []


def test_a_broken_judge_clears_nothing():
    async def solve(question):
        return SOUND

    with ChatServer("Looks fine to me!") as server, pytest.raises(ReasoningFlagged):
        remedy = remedies.judge(ChatClient(server.url, "judge"))
        asyncio.run(guard(on_flag=remedy, verifier=DOUBTS_ALL, on_unfixed="raise")(solve)(QUESTION))


@pytest.mark.parametrize(
    "make",
    [
        lambda: remedies.evidence("index"),
        lambda: remedies.evidence(len, passages=0),
        lambda: remedies.second_opinion([]),
        lambda: remedies.second_opinion("a-model"),
        lambda: remedies.judge("a-model"),
        lambda: guard(on_flag=remedies.correction),
        lambda: guard(on_flag=remedies.second_opinion),
    ],
)
def test_bad_set_up_is_refused(make):
    with pytest.raises(PolicyError):
        make()
