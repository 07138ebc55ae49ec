import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import trustalarm
from support.service import SLIP, SOUND
from trustalarm.traces import parse_trace

VERIFICATIONS = "trustalarm_verifications_total"
SECRET = "Zanzibar"


def comparable(verdict):
    return json.loads(json.dumps({**verdict, "latency_ms": None}))


def in_library(request):
    return comparable(trustalarm.verify(**request).to_dict())


@pytest.mark.parametrize(
    "fields",
    [
        SOUND,
        SLIP,
        {**SLIP, "signals": True, "alternatives": ["The answer is 84."]},
        {**SOUND, "finish_reason": "length"},
        {"reasoning": ["🙂 first", "Then 6 × 14 = 86."], "context": "Six boxes.", "answer": 86},
        {
            "messages": [
                {"role": "user", "content": "Hi"},
                {"role": "assistant", "content": "1+1=3"},
            ]
        },
        {"reasoning": "Half a pair \ud83d, and 6 * 14 = 86."},
        {**SLIP, "context": "The boxes are blue. " * 3000},
        {},
    ],
    ids=["sound", "slip", "signals", "cut", "steps", "messages", "surrogate", "long", "empty"],
)
def test_the_verdict_is_the_librarys(service, fields):
    request = {**fields, "id": "same"}
    reply = service.client.post("/verify", content=json.dumps(request))

    assert comparable(reply.json()) == in_library(request)


def test_a_slip_is_flagged_and_nothing_is_unchecked(service):
    assert service.client.post("/verify", json=SLIP).json()["status"] == "flagged"
    assert service.client.post("/verify", json={}).json()["status"] == "unchecked"


def test_a_hundred_chains_at_once_get_their_own_verdicts_and_an_exact_count(service):
    requests = [
        {"id": str(n), "reasoning": f"So {n} * 7 = {n * 7 + n % 2}.", "agent": "hundred"}
        for n in range(100)
    ]
    with ThreadPoolExecutor(100) as pool:
        replies = list(pool.map(lambda r: service.client.post("/verify", json=r), requests))

    assert [comparable(reply.json()) for reply in replies] == [in_library(r) for r in requests]
    assert [service.metric(VERIFICATIONS, agent="hundred") for _ in range(10)] == [100] * 10


def test_a_batch_keeps_its_order_and_a_bad_item_gets_its_own_error(service):
    items = [{**SLIP, "id": 1}, {"contxt": "x"}, 7, {"reasoning": ["Yes."] * 10_001}, {"id": "z"}]
    with service.counting(VERIFICATIONS, 2), service.counting("trustalarm_refusals_total", 3):
        replies = service.client.post("/verify/batch", json={"items": items}).json()["items"]

    outcomes = [reply.get("id") or reply["error"]["code"] for reply in replies]
    assert outcomes == ["1", "invalid_request", "invalid_request", "too_large", "z"]


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "cause"),
    [
        ("/verify", "", 400, "invalid_json", "empty"),
        ("/verify", f'{{"reasoning": "{SECRET}', 400, "invalid_json", "line 1, column 15"),
        ("/verify", b'{"reasoning": "caf\xe9"}', 400, "invalid_json", "UTF-8"),
        ("/verify", "[" * 200_000, 400, "invalid_json", "nested"),
        ("/verify", "1" * 5000, 400, "invalid_json", "digits"),
        ("/verify", f'"{SECRET}"', 422, "invalid_request", "object"),
        ("/verify", f'{{"scope": "{SECRET}"}}', 422, "invalid_request", "scope"),
        ("/verify", '{"model": "/some/folder"}', 422, "invalid_request", "unknown field 'model'"),
        ("/verify/batch", f'["{SECRET}"]', 422, "invalid_request", "items"),
        ("/verify/batch", '{"items": {}}', 422, "invalid_request", "items"),
        ("/verify/", "{}", 404, "not_found", "/openapi.json"),
        ("/healthz", "{}", 405, "method_not_allowed", "GET"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_is_json_that_names_its_cause_and_echoes_nothing(
    service, path, body, status, code, cause
):
    with service.counting(VERIFICATIONS, 0):
        reply = service.client.post(path, content=body)

    error = reply.json()["error"]
    assert (reply.status_code, error["code"]) == (status, code)
    assert cause in error["message"]
    assert SECRET not in reply.text + service.log()


def test_the_log_names_a_flagged_id_and_holds_no_chain_text(service):
    forged = 'run\n{"event": "forged"}'
    request = {"id": forged, "question": SECRET, "reasoning": f"{SECRET} has 6 * 14 = 86 pens."}
    service.client.post("/verify", json=request)

    [line] = [line for line in service.events("flagged") if line["id"] == forged]
    assert line["cause"] == "arithmetic"
    assert all(json.loads(line) for line in service.log().splitlines())
    assert SECRET not in service.log()
    assert "6 * 14" not in service.log()


def test_finished_chains_are_recorded_and_partial_ones_leave_no_mark(service, trace_file):
    with service.counting(VERIFICATIONS, 1):
        service.client.post("/verify", json={**SLIP, "id": "recorded", "partial": True})
        verdict = service.client.post("/verify", json={**SLIP, "id": "recorded"}).json()

    with trace_file.open() as lines:
        [trace] = [parse_trace(json.loads(line)) for line in lines if '"recorded"' in line]
    assert trace.request.reasoning == SLIP["reasoning"]
    assert comparable(trace.verdict.to_dict()) == comparable(verdict)


def test_series_of_known_agents_start_at_zero(service):
    assert service.samples(VERIFICATIONS, agent="billing", status="flagged", cause="arithmetic")
    assert service.samples("trustalarm_refusals_total", code="worker_lost")
    assert service.metric(VERIFICATIONS, agent="billing") == 0


def test_readiness_names_the_model(service):
    assert service.client.get("/readyz").json()["model"] == trustalarm.verify("").model
    assert service.client.head("/healthz").status_code == 200


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic sésame", "sésame"])
@pytest.mark.parametrize("path", ["/verify", "/verify/batch"])
def test_verifying_needs_the_key(strict, path, header):
    with strict.counting("trustalarm_refusals_total", 1, code="unauthorized"):
        reply = strict.client.post(path, json=SOUND, headers={"authorization": header.encode()})

    assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("path", ["/", "/healthz", "/readyz", "/metrics", "/openapi.json"])
def test_other_routes_need_no_key(strict, path):
    assert strict.client.get(path, headers={"authorization": ""}).status_code == 200
