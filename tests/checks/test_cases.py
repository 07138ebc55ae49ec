"""Small chains, each standing for a kind of flaw or of sound reasoning that looks like one."""

import json
from pathlib import Path

import pytest

import trustalarm
from support.inspecting import inspect

LINES = Path(__file__).with_name("cases.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
FLAWED = [case for case in CASES if case["flawed_step"] is not None]
SOUND = [case for case in CASES if case["flawed_step"] is None]


@pytest.mark.parametrize("case", FLAWED, ids=lambda case: case["name"])
def test_a_flaw_is_found_in_its_step(case):
    findings = inspect(**case["request"]).findings
    assert case["kind"] in [found.kind for found in findings if found.step == case["flawed_step"]]


@pytest.mark.parametrize("case", SOUND, ids=lambda case: case["name"])
def test_nothing_stands_against_a_sound_chain(case):
    assert [found for found in inspect(**case["request"]).findings if found.stands] == []


@pytest.mark.parametrize(("cases", "status"), [(FLAWED, "flagged"), (SOUND, "passed")])
def test_nine_in_ten_get_the_right_verdict(cases, status):
    missed = [c["name"] for c in cases if trustalarm.verify(**c["request"]).status != status]
    assert len(missed) <= len(cases) / 10, missed
