import pickle

import pytest

from trustalarm import Finding, Policy, PolicyError
from trustalarm.policy import Assessment


def finding(**changes):
    fields = {"step": 2, "start": 0, "end": 1, "quote": "x", "check": "arithmetic"}
    fields |= {"kind": "calculation", "message": "6 * 14 is 84, not 86.", "certain": True}
    return Finding(**fields | changes)


def decide(policy, risk=0.1, ris=0.9, findings=(), confidence=None):
    signals = {"confidence": confidence} if confidence else {}
    threshold = policy.threshold_on(lambda false_alarms: 0.55 - false_alarms)
    return policy.decide(Assessment(risk, ris, 1, tuple(findings), signals), threshold)


def outcome(*args, **kwargs):
    decision = decide(*args, **kwargs)
    return decision.cause, decision.action


def test_default_actions():
    assert outcome(Policy()) == (None, "allow")
    assert outcome(Policy(), risk=0.6) == ("risk", "escalate")
    assert outcome(Policy(), findings=[finding()]) == ("arithmetic", "retry")
    assert Policy() == Policy(false_alarms=0.05)


def test_only_a_standing_finding_flags():
    findings = [finding(certain=False), finding(recovered=True)]
    assert outcome(Policy(), findings=findings) == (None, "allow")


def test_reasons_count_steps_from_one_and_tell_close_numbers_apart():
    assert decide(Policy(), findings=[finding()]).reason == "Step 3: 6 * 14 is 84, not 86."
    assert decide(Policy(threshold=0.5), risk=0.5004).reason == (
        "The risk of 0.5004 is over the threshold of 0.5000; step 2 is the likeliest first flaw."
    )


def test_threshold_takes_the_place_of_false_alarms():
    assert outcome(Policy(false_alarms=0.3), risk=0.3)[0] == "risk"
    assert outcome(Policy(false_alarms=0.3, threshold=0.3), risk=0.3)[0] is None


def test_min_ris_alone_replaces_the_rule_on_risk():
    assert outcome(Policy(min_ris=0.8), risk=1.0, ris=0.8) == (None, "allow")
    assert outcome(Policy(min_ris=0.8), risk=0.0, ris=0.79) == ("risk", "escalate")
    assert outcome(Policy(min_ris=0.8, threshold=0.5), risk=0.6)[0] == "risk"


@pytest.mark.parametrize(
    ("risk", "expected"),
    [
        (0.1, (None, "allow")),
        (0.25, (None, "warn")),
        (0.45, ("risk", "retry")),
        (0.9, ("risk", "retry")),
        (0.91, ("risk", "block")),
    ],
)
def test_bands(risk, expected):
    assert outcome(Policy(bands={0.9: "block", 0.2: "warn", 0.4: "retry"}), risk=risk) == expected


def test_a_mild_band_changes_the_action_and_not_the_status():
    policy = Policy(bands={0: "warn"})
    assert outcome(policy, risk=0.01) == (None, "warn")
    assert outcome(policy, risk=0.9) == ("risk", "warn")


def test_only_a_blocking_band_overrides_the_action_for_certain_findings():
    assert outcome(Policy(bands={0.5: "warn"}), 0.99, findings=[finding()])[1] == "retry"
    assert outcome(Policy(bands={0.5: "block"}), 0.99, findings=[finding()])[1] == "block"
    assert outcome(Policy(on_certain="block"), findings=[finding()])[1] == "block"


def test_rules_on_measured_confidence():
    measured = {"available": True, "lowest": 0.4, "lowest_step": 0, "answer": 0.7}
    assert outcome(Policy(), confidence=measured)[0] is None
    assert "step 1" in decide(Policy(min_confidence=0.5), confidence=measured).reason
    assert outcome(Policy(min_answer_confidence=0.5), confidence=measured)[0] is None
    assert outcome(Policy(min_answer_confidence=0.8), confidence=measured)[0] == "confidence"


@pytest.mark.parametrize(
    "confidence",
    [None, {"available": False, "lowest": 0.0}, {"available": True, "lowest": 1, "answer": None}],
)
def test_unavailable_confidence_never_flags(confidence):
    policy = Policy(min_confidence=0.9, min_answer_confidence=0.9)
    assert outcome(policy, confidence=confidence) == (None, "allow")


@pytest.mark.parametrize(
    "settings",
    [
        {"false_alarms": 5},
        {"false_alarms": 0},
        {"threshold": float("nan")},
        {"threshold": "0.5"},
        {"min_ris": True},
        {"min_confidence": -0.1},
        {"on_unchecked": "raise"},
        {"on_certain": ["block"]},
        {"bands": [0.5]},
        {"bands": {2: "block"}},
        {"bands": {0.5: "stop"}},
    ],
)
def test_bad_values_are_named(settings):
    with pytest.raises(PolicyError, match=next(iter(settings)).removesuffix("s")):
        Policy(**settings)


def test_a_policy_can_be_hashed_and_sent_to_a_worker():
    policy = Policy(bands={0.9: "block"})
    assert pickle.loads(pickle.dumps(policy)) in {policy}
