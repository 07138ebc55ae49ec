import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.service import SLIP, SOUND, paused, read_reply, send_request

REFUSALS = "trustalarm_refusals_total"
VERIFICATIONS = "trustalarm_verifications_total"
QUEUED = "trustalarm_queue_requests"
HELD = "trustalarm_queue_bytes"
MIB = 1024 * 1024


def body_of(size):
    """A slip at the very end of the body, so that a body cut short cannot be flagged."""
    return json.dumps(SLIP).encode().rjust(size)


def in_chunks(body):
    return (body[start : start + 300] for start in range(0, len(body), 300))


@pytest.mark.parametrize("framing", [bytes, in_chunks])
def test_a_body_is_read_up_to_the_limit_and_refused_one_byte_past_it(strict, framing):
    assert strict.client.post("/verify", content=framing(body_of(4000))).json()["flagged"]
    with strict.counting(REFUSALS, 1, code="too_large"):
        reply = strict.client.post("/verify", content=framing(body_of(4001)))

    assert reply.status_code == 413
    assert "max_bytes is 4000" in reply.json()["error"]["message"]
    assert strict.metric(HELD) == 0


def test_the_default_limit_reaches_a_client_that_sends_all_before_it_reads(service):
    close = {"connection": "close"}

    assert read_reply(send_request(service, body_of(4 * MIB), headers=close))[1]["flagged"]
    assert read_reply(send_request(service, body_of(4 * MIB + 1), headers=close))[0] == 413


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ({"content-length": "4001"}, b""),
        ({"transfer-encoding": "chunked"}, b"1388\r\n" + b" " * 5000),
    ],
    ids=["declared", "chunked"],
)
def test_too_large_a_body_is_refused_before_it_ends(strict, header, start):
    assert read_reply(send_request(strict, start, headers={**strict.key, **header}))[0] == 413


@pytest.mark.parametrize(
    ("path", "field", "item", "limit", "name"),
    [
        ("/verify", "reasoning", "Yes.", 20, "max_steps"),
        ("/verify/batch", "items", {}, 3, "max_batch"),
    ],
)
def test_steps_and_items_past_their_limit_are_refused_by_name(
    strict, path, field, item, limit, name
):
    assert strict.client.post(path, json={field: [item] * limit}).status_code == 200
    with strict.counting(REFUSALS, 1, code="too_large"):
        reply = strict.client.post(path, json={field: [item] * (limit + 1)})

    assert reply.status_code == 413
    assert name in reply.json()["error"]["message"]


def test_a_body_that_stalls_is_given_up(strict):
    stalled = send_request(strict, b"{", headers={**strict.key, "content-length": "3000"})

    assert read_reply(stalled)[0] == 408
    assert strict.metric(HELD) == 0


def test_a_caller_that_leaves_in_mid_body_frees_its_room(service):
    leaving = send_request(service, b"{", headers={"content-length": "3000"})
    service.wait_for(HELD, 3000)
    leaving.close()

    service.wait_for(HELD, 0)
    assert not service.events("fault")


def test_a_full_queue_answers_429_at_once_and_serves_what_it_took(strict):
    with strict.counting(VERIFICATIONS, 12), strict.counting(REFUSALS, 1, code="overloaded"):
        with paused(strict.workers("short")):
            accepted = [send_request(strict, SOUND, headers=strict.key) for _ in range(12)]
            strict.wait_for(QUEUED, 12)
            refused = strict.client.post("/verify", json=SOUND)
            assert strict.client.get("/healthz").status_code == 200
        assert [read_reply(connection)[0] for connection in accepted] == [200] * 12

    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert "queue_requests is 12" in refused.json()["error"]["message"]


def test_long_requests_are_bounded_in_bytes_and_hold_up_no_short_one(strict):
    with paused(strict.workers("long")):
        accepted = [send_request(strict, body_of(3000), headers=strict.key) for _ in range(2)]
        strict.wait_for(QUEUED, 2, lane="long")
        refused = strict.client.post("/verify", content=body_of(3000))
        assert strict.client.post("/verify", json=SOUND).status_code == 200

    assert [read_reply(connection)[0] for connection in accepted] == [200, 200]
    assert refused.status_code == 429
    assert "queue_bytes is 7000" in refused.json()["error"]["message"]


def test_a_waiting_request_whose_caller_left_is_not_scored(strict):
    with strict.counting(VERIFICATIONS, 1):
        with paused(strict.workers("long")):
            first = send_request(strict, body_of(2000), headers=strict.key)
            strict.wait_for(QUEUED, 1)
            abandoned = send_request(strict, body_of(2000), headers=strict.key)
            strict.wait_for(QUEUED, 2)
            abandoned.close()
            strict.wait_for(QUEUED, 1)
        assert read_reply(first)[0] == 200


def test_under_overload_the_counters_equal_the_replies(strict):
    before = strict.metric(VERIFICATIONS), strict.metric(REFUSALS, code="overloaded")
    with ThreadPoolExecutor(60) as pool:
        replies = pool.map(lambda _: strict.client.post("/verify", json=SOUND), range(400))
        statuses = [reply.status_code for reply in replies]

    assert set(statuses) <= {200, 429}
    assert strict.metric(VERIFICATIONS) - before[0] == statuses.count(200)
    assert strict.metric(REFUSALS, code="overloaded") - before[1] == statuses.count(429)
    assert strict.metric(QUEUED) == strict.metric(HELD) == 0


def test_agent_labels_are_capped(strict):
    for number in range(6):
        strict.client.post("/verify", json={**SOUND, "agent": f"agent-{number}"})

    agents = {sample.labels["agent"] for sample in strict.samples(VERIFICATIONS)}
    assert len(agents - {"default", "other"}) == 2
