"""Grafana's files, against the classes that Grafana generates from its own schemas."""

import json
import typing

import pytest

from support.deploy import DEPLOY, dashboard, grafana_rules, load, lost_keys
from support.needs import need_module

need_module("grafana_foundation_sdk.cog.plugins").register_default_plugins()
Encoder = need_module("grafana_foundation_sdk.cog.encoder").JSONEncoder
Dashboard = need_module("grafana_foundation_sdk.models.dashboard").Dashboard
alerting = need_module("grafana_foundation_sdk.models.alerting")
Threshold = need_module("grafana_foundation_sdk.models.expr").TypeThreshold
PrometheusQuery = need_module("grafana_foundation_sdk.models.prometheus").Dataquery

[SOURCE] = load("grafana/provisioning/datasources/prometheus.yaml")["datasources"]


def unknown_to(schema, data):
    return lost_keys(data, json.loads(json.dumps(schema.from_json(data), cls=Encoder)))


def test_the_schema_knows_every_key_of_the_dashboard():
    assert unknown_to(Dashboard, dashboard()) == []


def test_a_misspelt_key_would_be_noticed():
    board = dashboard()
    board["panels"][4]["targets"][0]["legendFromat"] = "x"
    assert unknown_to(Dashboard, board) == ["/panels/4/targets/0/legendFromat"]


@pytest.mark.parametrize("rule", grafana_rules(), ids=lambda rule: rule["uid"])
def test_an_alert_rule_is_complete(rule):
    query, threshold = rule["data"]
    assert unknown_to(alerting.Rule, rule) == []
    assert unknown_to(PrometheusQuery, query["model"]) == []
    assert unknown_to(Threshold, threshold["model"]) == []
    # Grafana does not start if one of these is missing or out of range.
    assert rule["title"] and rule["for"] and len(rule["uid"]) <= 40
    allowed = typing.get_type_hints(alerting.Rule)
    assert rule["noDataState"] in typing.get_args(allowed["no_data_state"])
    assert rule["execErrState"] in typing.get_args(allowed["exec_err_state"])
    assert rule["condition"] == threshold["refId"]
    assert threshold["model"]["expression"] == query["refId"]
    # A threshold takes one number for each agent, and not a series.
    assert query["model"]["instant"] and not query["model"]["range"]
    assert query["datasourceUid"] == SOURCE["uid"]
    board, links = dashboard(), rule["annotations"]
    assert links["__dashboardUid__"] == board["uid"]
    assert int(links["__panelId__"]) in [panel["id"] for panel in board["panels"]]


@pytest.mark.parametrize(
    ("name", "section", "required"),
    [
        ("datasources/prometheus.yaml", "datasources", {"name", "type", "access"}),
        ("dashboards/trustalarm.yaml", "providers", {"name", "options"}),
        ("alerting/trustalarm.yaml", "groups", {"name", "folder", "interval", "rules"}),
    ],
)
def test_a_provisioning_file_has_the_documented_keys(name, section, required):
    name = f"grafana/provisioning/{name}"
    content = load(name)
    assert content["apiVersion"] == 1
    assert content[section] and all(required <= entry.keys() for entry in content[section])
    # Provisioning would replace `$labels` with an environment variable of that name.
    assert "$" not in (DEPLOY / name).read_text()
