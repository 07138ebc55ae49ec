import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import trustalarm
from trustalarm import InputError, Limits, Policy, Verdict, Verifier

QUESTION = "A crate holds 6 boxes of 14 pears. 9 pears are bruised. How many are good?"
SOUND = "There are 6 * 14 = 84 pears. So 84 - 9 = 75 are good. The answer is 75."
SLIP = "There are 6 * 14 = 86 pears. So 86 - 9 = 77 are good. The answer is 77."

verifier = Verifier()


def stable(verdict):
    return {k: v for k, v in verdict.to_dict().items() if k not in ("id", "latency_ms")}


def test_a_sound_chain_passes():
    verdict = trustalarm.verify(SOUND, question=QUESTION, id=7)
    assert (verdict.status, verdict.cause, verdict.action) == ("passed", None, "allow")
    assert (verdict.id, verdict.answer, verdict.flagged) == ("7", "75", False)
    assert 0 < verdict.risk < verdict.threshold < 1
    assert verdict.ris == pytest.approx(sum(step.score for step in verdict.steps) / 3, abs=1e-3)
    assert verdict.weakest_step in range(3)


def test_a_certain_finding_zeroes_its_step_and_lifts_the_risk():
    verdict = trustalarm.verify(SLIP, question=QUESTION)
    assert (verdict.status, verdict.cause, verdict.action) == ("flagged", "arithmetic", "retry")
    assert (verdict.weakest_step, verdict.steps[0].score) == (0, 0)
    assert verdict.risk > 0.85
    finding = verdict.findings[0]
    assert verdict.steps[0].text[finding.start : finding.end] == finding.quote


def test_a_verdict_survives_json_and_later_keys():
    verdict = verifier.verify(SLIP, question=QUESTION)
    data = json.loads(json.dumps(verdict.to_dict()))
    assert all(hasattr(verdict, key) for key in data)
    assert Verdict.from_dict({**data, "later": 1}) == verdict


def test_every_way_of_asking_gives_the_same_verdict():
    requests = [{"reasoning": f"{n} + 3 = {n + 3 + n % 2}. So it is done."} for n in range(100)]
    serial = [stable(verifier.verify(**request)) for request in requests]

    async def at_once():
        return await asyncio.gather(*(verifier.averify(**request) for request in requests))

    with ThreadPoolExecutor(8) as pool:
        threaded = list(pool.map(lambda request: trustalarm.verify(**request), requests))
    for verdicts in (verifier.verify_many(requests), asyncio.run(at_once()), threaded):
        assert [stable(verdict) for verdict in verdicts] == serial


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"reasoning": " \n"}, "no_reasoning"),
        ({"reasoning": SOUND, "question": QUESTION, "finish_reason": "length"}, "truncated"),
        ({"reasoning": "Primero contamos las cajas, y luego quitamos las que sobran."}, "language"),
    ],
)
def test_what_was_not_read_whole_is_unchecked(request_, cause):
    verdict = verifier.verify(**request_)
    assert (verdict.status, verdict.cause, verdict.action) == ("unchecked", cause, "warn")
    assert verdict.risk is None and verdict.reason
    assert Verifier(policy=Policy(on_unchecked="block")).verify(**request_).action == "block"


def test_a_slip_flags_even_a_cut_off_or_foreign_chain():
    assert verifier.verify(SLIP, finish_reason="length").flagged
    assert verifier.verify("Primero contamos las peras de las cajas: 6 * 14 = 86.").flagged


def test_a_fault_is_unchecked_and_logs_no_chain_text(caplog):
    def broken(chain):
        raise RuntimeError(chain.steps[0].text)

    verdict = Verifier(checks=[broken]).verify("A private thought.")
    assert (verdict.status, verdict.cause) == ("unchecked", "fault")
    assert "RuntimeError" in caplog.text and "private" not in caplog.text + verdict.reason


def test_a_disabled_check_drops_its_findings():
    verdict = Verifier(disable=["arithmetic"]).verify(SLIP, question=QUESTION)
    assert all(finding.check != "arithmetic" for finding in verdict.findings)
    with pytest.raises(InputError, match="no check is named 'sums'"):
        Verifier(disable=["sums"])


def test_bad_input_is_named():
    with pytest.raises(InputError, match="unknown field 'contxt'"):
        verifier.verify(SOUND, contxt="A passage.")
    with pytest.raises(InputError, match="request 1: scope"):
        verifier.verify_many([{"reasoning": SOUND}, {"reasoning": SOUND, "scope": "some"}])
    with pytest.raises(InputError, match="max_steps"):
        Verifier(limits=Limits(max_steps=2)).verify(SOUND)


def test_a_larger_false_alarm_budget_lowers_the_threshold():
    budgets = (0.02, 0.05, 0.2, 0.5)
    thresholds = [Verifier(policy=Policy(false_alarms=b)).verify(SOUND).threshold for b in budgets]
    assert thresholds == sorted(set(thresholds), reverse=True)


def test_other_models_answers_move_the_risk():
    agreed, alone, disputed = (
        verifier.verify(SOUND, question=QUESTION, alternatives=others).risk
        for others in (["75", "75"], None, ["93", "93"])
    )
    assert agreed < alone < disputed


@pytest.mark.parametrize(
    "reply",
    [
        "Hey there, good to see you!",
        "Lisbon.",
        "The capital of Australia is Canberra.",
        '{"ok": true, "rows": [4, 9]}',
        "```python\nfor line in open('log'):\n    print(line.upper())\n```",
    ],
)
def test_ordinary_traffic_is_not_flagged(reply):
    assert not verifier.verify(reply).flagged


def test_a_slip_whose_right_value_is_huge_is_still_checked():
    assert verifier.verify("So 2^{1100} = 48. Then we add 3 to it.").cause != "fault"


def test_a_step_names_the_passage_that_supports_it():
    context = ["The ferry runs twice a day.", "The lighthouse was built in 1871 from granite."]
    steps = [
        "The lighthouse was built in 1871.",
        "The lighthouse was built in 1817.",
        "Let me see.",
    ]
    verdict = verifier.verify(steps, context=context)
    assert [step.supported_by for step in verdict.steps] == ["passage 2", None, None]


def test_a_step_that_a_passage_contradicts_is_not_supported_even_if_put_right_later():
    text = "Each shelf holds 9 jars. No, the note says 8."
    verdict = verifier.verify(text, context=["Each shelf holds 8 jars."])
    (finding,) = verdict.findings
    assert (finding.step, finding.message) == (0, "passage 1 says 8, not 9")
    assert finding.recovered
    assert verdict.steps[0].supported_by is None
