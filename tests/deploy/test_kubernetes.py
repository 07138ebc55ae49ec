import subprocess
import tomllib

import pytest
import yaml

from support.deploy import DEPLOY, ROOT, load, lost_keys
from support.needs import need_module, need_program

KUSTOMIZATION = load("kubernetes/kustomization.yaml")
MANIFESTS = {m["kind"]: m for m in (load(f"kubernetes/{n}") for n in KUSTOMIZATION["resources"])}
POD = MANIFESTS["Deployment"]["spec"]["template"]
[CONTAINER] = POD["spec"]["containers"]


def unknown_to_the_operator(manifest):
    models = need_module("cloudcoil.models.prometheus_operator.v1")
    parsed = getattr(models, manifest["kind"]).model_validate(manifest)
    return lost_keys(manifest, parsed.model_dump(mode="json", by_alias=True))


@pytest.mark.parametrize("version", ["1.30", "1.37"])
@pytest.mark.parametrize("kind", sorted(MANIFESTS.keys() - {"ServiceMonitor"}))
def test_a_manifest_fits_the_strict_schema(kind, version):
    validate = need_module("kubernetes_validate").validate
    assert validate(MANIFESTS[kind], version, strict=True) == version


def test_the_service_monitor_fits_the_operators_schema():
    assert unknown_to_the_operator(MANIFESTS["ServiceMonitor"]) == []


def test_the_rules_can_be_handed_to_the_operator():
    script = DEPLOY / "kubernetes/prometheus-rule.sh"
    manifest = yaml.safe_load(subprocess.check_output([need_program("sh"), script]))
    assert manifest["spec"] == load("prometheus/rules.yml")
    assert unknown_to_the_operator(manifest) == []


def test_the_manifests_point_at_each_other():
    spec = {kind: manifest["spec"] for kind, manifest in MANIFESTS.items()}
    labels = POD["metadata"]["labels"]
    assert spec["Deployment"]["selector"]["matchLabels"] == labels
    assert spec["PodDisruptionBudget"]["selector"]["matchLabels"] == labels
    assert spec["Service"]["selector"] == labels
    service = MANIFESTS["Service"]["metadata"]
    assert spec["ServiceMonitor"]["selector"]["matchLabels"] == service["labels"]
    [port] = spec["Service"]["ports"]
    assert spec["ServiceMonitor"]["endpoints"][0]["port"] == port["name"]
    assert port["targetPort"] == CONTAINER["ports"][0]["name"]
    scaled = spec["HorizontalPodAutoscaler"]["scaleTargetRef"]["name"]
    assert scaled == MANIFESTS["Deployment"]["metadata"]["name"]


def test_a_pod_has_time_to_drain():
    env = {variable["name"]: variable.get("value") for variable in CONTAINER["env"]}
    needed = float(env["TRUSTALARM_DRAIN_DELAY"]) + float(env["TRUSTALARM_DRAIN_TIMEOUT"])
    assert POD["spec"]["terminationGracePeriodSeconds"] > needed


def test_the_image_is_this_release():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    [image] = KUSTOMIZATION["images"]
    assert (image["name"], image["newTag"]) == (CONTAINER["image"], version)
