"""A real Prometheus scrapes the real service, with the shipped rules."""

import subprocess
import time
from contextlib import contextmanager

import httpx2
import pytest
import yaml
from prometheus_client import CollectorRegistry, start_http_server

from support.deploy import dashboard, free_port, grafana_rules, load
from support.needs import need_program
from support.service import SLIP, SOUND, running_service, wait_until
from trustalarm.metrics import Metrics

TRAFFIC = {"careful": SOUND, "sloppy": SLIP, "mute": {"reasoning": ""}}
VARIABLES = {"$__rate_interval": "1m", "$__range": "3h", "$agent": ".+"}
TARGETS = [(p["title"], t["expr"]) for p in dashboard()["panels"] for t in p["targets"]]


@contextmanager
def running_prometheus(folder, ports):
    """Only the clock is changed: it scrapes and evaluates twice a second, and waits one second."""
    rules = load("prometheus/rules.yml")
    for rule in (rule for group in rules["groups"] for rule in group["rules"] if "for" in rule):
        rule["for"] = "1s"
    config = load("prometheus/prometheus.yml")
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{p}" for p in ports]}]
    (folder / "rules.yml").write_text(yaml.safe_dump(rules))
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    command = [need_program("prometheus"), f"--web.listen-address={address}", "--log.level=error"]
    command += [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    with (
        subprocess.Popen(command) as process,
        httpx2.Client(base_url=f"http://{address}", trust_env=False, timeout=30) as client,
    ):

        def is_ready():
            try:
                return client.get("/-/ready").is_success
            except httpx2.TransportError:
                return False

        def query(expression):
            reply = client.get("/api/v1/query", params={"query": expression}).json()
            assert reply["status"] == "success", reply
            return [(row["metric"], float(row["value"][1])) for row in reply["data"]["result"]]

        try:
            wait_until(is_ready)
            yield query
        finally:
            process.kill()


@contextmanager
def guarded_application():
    """A second target, since only a guard has the series of interventions."""
    registry = CollectorRegistry()
    metrics = Metrics(registry)
    metrics.announce_interventions(agent="guarded")
    server, _ = start_http_server(0, "127.0.0.1", registry)
    try:
        yield metrics, server.server_port
    finally:
        server.shutdown()
        server.server_close()


def firing(query, alert):
    rows = query(f'ALERTS{{alertname="{alert}", alertstate="firing"}}')
    return [labels.get("agent", "") for labels, _ in rows]


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    need_program("prometheus")
    folder = tmp_path_factory.mktemp("prometheus")
    with (
        running_service(env={"TRUSTALARM_AGENTS": " ".join(TRAFFIC)}) as service,
        guarded_application() as (metrics, port),
        running_prometheus(folder, [service.port, port]) as query,
    ):
        wait_until(lambda: query("sum(up) == 2"))
        for agent, request in TRAFFIC.items():
            for _ in range(60):
                assert service.client.post("/verify", json={**request, "agent": agent}).is_success
        assert service.client.post("/verify", json={"typo": 1}).is_client_error
        metrics.count_intervention("retry", "fixed", agent="guarded")
        sent = time.time()
        wait_until(lambda: query(f"min(timestamp(up)) > {sent + 1}"))
        yield service, query


@pytest.fixture
def query(stack):
    return stack[1]


def test_flawed_traffic_fires_the_flagged_rate_alert_for_its_agent(query):
    assert wait_until(lambda: firing(query, "TrustalarmFlaggedRateHigh")) == ["sloppy"]
    assert query("sum(trustalarm_verifications_total)") == [({}, 180)]


def test_chains_without_reasoning_fire_the_unchecked_alert(query):
    assert wait_until(lambda: firing(query, "TrustalarmUncheckedRateHigh")) == ["mute"]


@pytest.mark.parametrize(("title", "expression"), TARGETS, ids=[title for title, _ in TARGETS])
def test_every_query_of_the_dashboard_has_data(query, title, expression):
    for name, value in VARIABLES.items():
        expression = expression.replace(name, value)
    assert any(value >= 0 for _, value in query(expression))


def test_the_dashboard_lists_the_agents(query):
    [variable] = [v for v in dashboard()["templating"]["list"] if v["type"] == "query"]
    metric, label = variable["query"].removeprefix("label_values(").removesuffix(")").split(", ")
    assert {labels[label] for labels, _ in query(metric)} >= TRAFFIC.keys()


def test_grafanas_alerts_would_fire_for_the_same_agents(query):
    over = {}
    for rule in grafana_rules():
        source, threshold = (part["model"] for part in rule["data"])
        [limit] = threshold["conditions"][0]["evaluator"]["params"]
        over[rule["uid"]] = [row["agent"] for row, value in query(source["expr"]) if value > limit]
    assert over == {"trustalarm-flagged-rate": ["sloppy"], "trustalarm-unchecked-rate": ["mute"]}


# Last, because it stops the service.
def test_stopping_the_service_fires_the_down_alert(stack):
    service, query = stack
    wait_until(lambda: not firing(query, "TrustalarmDown"))
    service.process.terminate()
    assert wait_until(lambda: firing(query, "TrustalarmDown")) == [""]
