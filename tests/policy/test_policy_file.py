from pathlib import Path

import pytest

from trustalarm import Policy, PolicyError, Verifier
from trustalarm.policy_file import Policies, load_policies, save_policies


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.toml"


def test_a_version_1_file_opens_whole():
    policies = load_policies(Path(__file__).with_name("version_1.toml"), "shop-1+0a1b2c3d")
    payments = Policy(
        min_ris=0.8,
        on_certain="block",
        on_unchecked="escalate",
        min_confidence=0.5,
        min_answer_confidence=0.75,
        bands={0.2: "allow", 0.4: "warn", 0.9: "retry"},
    )
    assert policies.default == Policy(false_alarms=0.02, threshold=0.7125)
    assert policies.agents == {"payments": payments, "help desk": Policy(false_alarms=0.05)}


def test_round_trip_with_awkward_agent_names(path):
    strict = Policy(threshold=0.2, bands={0.9: "block"}, on_unchecked="block", min_confidence=0.5)
    policies = Policies(Policy(min_ris=0.8), {'a.b "c"\n]': strict, "支援": Policy()})
    save_policies(path, policies, "model-1")
    assert load_policies(path, "model-1") == policies


def test_another_model_is_refused_at_start_up(path):
    save_policies(path, Policies(Policy(threshold=0.3)), "older-model")
    with pytest.raises(PolicyError, match=r"older-model.*calibrate"):
        Verifier(policy=path)


def test_the_agent_picks_the_policy(path):
    path.write_text('version = 1\n[agents.bank]\non_unchecked = "block"\n', encoding="utf-8-sig")
    verifier = Verifier(policy=str(path))
    assert verifier.verify("", agent="bank").action == "block"
    assert verifier.verify("", agent="other").action == "warn"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "version = 1"),
        ("version = 2\nnew = 1", "upgrade"),
        ("version = ", "not valid TOML"),
        ("version = 1\nthreshold = 0.5", "'threshold' is unknown"),
        ("version = 1\ndefault = 3", "table"),
        ("version = 1\nagents = 3", "agents"),
        ("version = 1\n[default]\ntreshold = 0.5", "'treshold' is unknown"),
        ("version = 1\n[agents.a]\nthreshold = 50", "agents.a.*threshold"),
        ('version = 1\n[default]\nbands = [{over = [], action = "warn"}]', "bands must"),
        (
            "version = 1\n[default]\n"
            'bands = [{over = 0.5, action = "warn"}, {over = 0.5, action = "block"}]',
            "same risk",
        ),
    ],
)
def test_a_bad_file_is_named_with_its_fault(path, text, complaint):
    path.write_text(text)
    with pytest.raises(PolicyError, match=rf"policy\.toml.*{complaint}"):
        load_policies(path, "model-1")


def test_a_missing_file_or_wrong_type_is_refused(path):
    with pytest.raises(PolicyError, match="cannot read"):
        load_policies(path, "model-1")
    with pytest.raises(PolicyError, match="not dict"):
        load_policies({"threshold": 0.5}, "model-1")
