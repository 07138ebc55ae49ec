import json

import pytest

import trustalarm
from support.needs import need_module

SLIP = "So 6 * 14 = 86."


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    """A local Ray that talks to nothing but loopback."""
    home = tmp_path_factory.mktemp("home")
    # Without this file Ray asks the clouds' metadata addresses where it is, even with usage
    # statistics off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # On every system, despite its name: 0 makes the node's address the loopback one.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        ray = need_module("ray")
        ray.init("local", num_cpus=3, include_dashboard=False, object_store_memory=100 * 2**20)
        yield ray
        ray.shutdown()


def test_each_row_gets_the_librarys_verdict_or_its_own_error(ray, tmp_path):
    from trustalarm.integrations.ray_data import verify_dataset

    asked = {"role": "user", "content": "What is 6 times 14?"}
    rows = [{"id": n, "worked": f"{n} + 2 = {n + 2}.", "gold": "x"} for n in range(300)]
    rows[5] = {"id": 5, "worked": SLIP}
    rows[6] = {"id": 6, "worked": SLIP, "scope": "nope"}
    rows[7] = {"id": 7, "messages": [asked, {"role": "assistant", "content": SLIP}]}
    rows[8] = {"id": 8}
    path = tmp_path / "chains.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    policy = trustalarm.Policy(threshold=0.999)

    stage = verify_dataset(
        ray.data.read_json(str(path)), policy=policy, fields={"reasoning": "worked"}, workers=2
    )
    results = {row["id"]: row for row in stage.take_all()}

    statuses = [results[n]["trustalarm_status"] for n in range(300)]
    assert statuses == ["passed"] * 5 + ["flagged", None, "flagged", "unchecked"] + ["passed"] * 291
    assert results[6]["trustalarm_error"].startswith("scope")
    assert results[0]["gold"] == "x"
    expected = trustalarm.Verifier(policy=policy).verify(SLIP, id=5).to_dict()
    verdict = json.loads(results[5]["trustalarm_verdict"])
    assert {**verdict, "latency_ms": 0} == {**expected, "latency_ms": 0}
    assert results[5]["trustalarm_risk"] == expected["risk"]


def test_a_misnamed_field_is_refused_before_the_job_starts(ray):
    from trustalarm.integrations.ray_data import verify_dataset

    with pytest.raises(trustalarm.InputError, match="no field is named 'thoughts'"):
        verify_dataset(ray.data.from_items([{"x": SLIP}]), fields={"thoughts": "x"})
