"""The files under deploy/, as the tests of several kinds read them."""

import json
import socket
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def load(name):
    text = (DEPLOY / name).read_text()
    return json.loads(text) if name.endswith(".json") else yaml.safe_load(text)


def dashboard():
    return load("grafana/dashboards/trustalarm.json")


def grafana_rules():
    groups = load("grafana/provisioning/alerting/trustalarm.yaml")["groups"]
    return [rule for group in groups for rule in group["rules"]]


def prometheus_alerts():
    groups = load("prometheus/rules.yml")["groups"]
    return [rule for group in groups for rule in group["rules"] if "alert" in rule]


def lost_keys(ours, theirs, path=""):
    """What a schema's classes dropped or changed, on reading `ours` and writing it back."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        pairs = [(key, value, theirs.get(key)) for key, value in ours.items()]
    elif isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        pairs = list(zip(range(len(ours)), ours, theirs, strict=True))
    else:
        return [] if ours == theirs else [path]
    return [lost for key, a, b in pairs for lost in lost_keys(a, b, f"{path}/{key}")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
