import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest

from trustalarm import Finding, Verdict
from trustalarm.metrics import Metrics, default_metrics

SLIP = Finding(
    step=0, start=0, end=2, quote="86", check="arithmetic", kind="calculation", message="",
    certain=True,
)  # fmt: skip
PASSED = Verdict(
    id="1", status="passed", cause=None, reason="", action="allow", risk=0.1, ris=0.9, model="m"
)
FLAGGED = Verdict(
    id="2", status="flagged", cause="arithmetic", reason="", action="retry", risk=0.95, ris=0.4,
    findings=(SLIP, SLIP), model="m", latency_ms=3,
)  # fmt: skip
UNCHECKED = Verdict(id="3", status="unchecked", cause="fault", reason="", action="warn", model="m")


@pytest.fixture
def registry():
    return CollectorRegistry()


def series(registry, name, **labels):
    return [
        sample
        for family in registry.collect()
        for sample in family.samples
        if sample.name == f"trustalarm_{name}" and labels.items() <= sample.labels.items()
    ]


def total(registry, name, **labels):
    return sum(sample.value for sample in series(registry, name, **labels))


def test_a_verdict_is_counted_with_its_findings_action_and_scores(registry):
    Metrics(registry).count_verdict(FLAGGED, agent="billing")

    labels = {"status": "flagged", "cause": "arithmetic", "agent": "billing", "model": "m"}
    assert registry.get_sample_value("trustalarm_verifications_total", labels) == 1
    assert total(registry, "verifications_total") == 1
    assert total(registry, "findings_total", kind="calculation", certain="true") == 2
    assert total(registry, "actions_total", action="retry") == 1
    assert total(registry, "risk_sum") == 0.95
    assert total(registry, "ris_sum") == 0.4
    assert total(registry, "verification_seconds_sum") == 0.003


def test_an_unchecked_chain_is_no_pass_and_has_no_risk(registry):
    Metrics(registry).count_verdict(UNCHECKED)

    assert total(registry, "verifications_total", status="unchecked", agent="default") == 1
    assert total(registry, "verifications_total", status="passed") == 0
    assert total(registry, "risk_count") == 0


def test_a_partial_chain_is_not_counted(registry):
    Metrics(registry).count_verdict(FLAGGED, partial=True)

    assert total(registry, "verifications_total") == 0


def test_flagged_series_stand_at_zero_before_the_first_flag(registry):
    metrics = Metrics(registry)
    metrics.announce(agent="known", model="m")
    metrics.announce_interventions(agent="known")
    metrics.count_verdict(PASSED, agent="new")

    for agent in ("known", "new"):
        [sample] = series(registry, "verifications_total", cause="arithmetic", agent=agent)
        assert sample.value == 0
    assert series(registry, "interventions_total", action="retry", outcome="fixed")


def test_agents_past_the_cap_share_a_label_and_are_still_counted(registry):
    metrics = Metrics(registry, max_agents=3)
    for number in range(20):
        metrics.count_verdict(PASSED, agent=f"a{number}")
    metrics.count_verdict(PASSED)

    agents = {sample.labels["agent"] for sample in series(registry, "verifications_total")}
    assert agents == {"a0", "a1", "a2", "other", "default"}
    assert total(registry, "verifications_total", agent="other") == 17


@pytest.mark.parametrize(
    ("agent", "label"), [("x" * 200, "x" * 64), ("a\nb\ud800", "a?b?"), ('é"}', 'é"}')]
)
def test_a_callers_label_is_short_printable_text(registry, agent, label):
    Metrics(registry).count_verdict(PASSED, agent=agent)

    assert total(registry, "verifications_total", agent=label) == 1
    assert generate_latest(registry)


def test_what_came_of_an_action_is_counted(registry):
    metrics = Metrics(registry)
    metrics.count_intervention("retry", "fixed", agent="a")
    metrics.count_intervention("retry", "made up", agent="a")

    assert total(registry, "interventions_total", outcome="fixed") == 1
    assert total(registry, "interventions_total", outcome="other") == 1


def test_counts_are_exact_across_threads(registry):
    metrics = Metrics(registry, max_agents=5)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: metrics.count_verdict(PASSED, agent=str(n % 9)), range(2000)))

    assert total(registry, "verifications_total") == 2000


def test_the_default_instruments_are_in_the_applications_registry():
    assert default_metrics() is default_metrics()
    assert "trustalarm_record_failures_total" in generate_latest(REGISTRY).decode()


def test_importing_does_not_load_the_prometheus_client():
    code = "import sys, trustalarm.metrics; sys.exit('prometheus_client' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
