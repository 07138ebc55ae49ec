import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import BaseModel

from trustalarm import InputError, Limits, verify
from trustalarm.reading import read_chain
from trustalarm.request import parse_request
from trustalarm.traces import Trace, canonical_text, parse_trace, read_traces, scores_on_steps

# Written by the first release. Never regenerate it: users hold files like it.
VERSION_1 = Path(__file__).with_name("version_1.jsonl")


@pytest.mark.parametrize(
    ("index", "flaw"),
    [(0, "6 × 14 = 86"), (1, "A week has 8 days"), (2, "is 100 metres"), (4, "= 26")],
)
def test_version_1_labels_land_on_todays_steps(index, flaw):
    trace = list(read_traces(VERSION_1))[index].trace
    steps = read_chain(trace.request, Limits()).steps
    scores = scores_on_steps(trace.labels, trace.request, steps)
    wrong = [step.text for step, score in zip(steps, scores, strict=True) if score.score == 0]
    assert len(wrong) == 1
    assert flaw in wrong[0]
    assert scores[-1] == (0.5, "inherited")


def with_keys_of(stored, value):
    """`value` without the keys that later releases have added."""
    if isinstance(stored, dict):
        return {key: with_keys_of(stored[key], value[key]) for key in stored}
    if isinstance(stored, list):
        return [with_keys_of(*pair) for pair in zip(stored, value, strict=True)]
    return value


def test_version_1_rows_are_written_back_with_nothing_lost():
    rows = map(json.loads, VERSION_1.read_text().splitlines())
    for row, (_, trace, _) in zip(rows, read_traces(VERSION_1), strict=True):
        assert with_keys_of(row, trace.to_dict()) == row
        assert trace.labels.fits(trace.request)
        assert verify(**dict(trace.request)).status != "unchecked"


def test_the_order_of_keys_does_not_change_the_text():
    row = json.loads(VERSION_1.read_text().splitlines()[2])
    reordered = parse_trace(json.loads(json.dumps(row, sort_keys=True)))
    assert reordered.labels.fits(reordered.request)
    assert canonical_text(reordered.request) == (
        "Convert 3 km to metres.\nA kilometre is 100 metres.\nI will multiply.\n"
        'multiply\n{"a": 3, "b": 100}'
    )


def test_provider_objects_and_awkward_values_become_strict_json():
    class Message(BaseModel):
        role: str = "assistant"
        content: str = "One\u2028line \ud83d."

    @dataclass
    class Token:
        logprob: float

    request = parse_request({"messages": [Message()], "logprobs": [Token(float("-inf"))]})
    line = Trace(request).to_line()
    assert len(line.encode().splitlines()) == 1
    again = parse_trace(json.loads(line)).request
    assert again.logprobs == [{"logprob": None}]
    assert canonical_text(again) == canonical_text(request) == Message().content


def test_a_circular_object_is_refused():
    reply = {}
    reply["self"] = reply
    with pytest.raises(InputError, match="levels deep"):
        Trace(parse_request({"reasoning": reply})).to_line()


def spans(*pairs, score=1):
    return {"text_sha256": "0", "steps": [{"start": a, "end": b, "score": score} for a, b in pairs]}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"trace_version": 2}, "upgrade trustalarm"),
        ({"trace_version": "1"}, "whole number"),
        ({"contxt": "x"}, "unknown field 'contxt'"),
        ({"meta": 3}, "meta"),
        ({"verdict": {"status": "passed"}}, "verdict"),
        ({"verdict": "passed"}, "verdict"),
        ({"labels": {"flawd": True}}, "labels.flawd"),
        ({"labels": {"flawed": "no"}}, "labels.flawed"),
        ({"labels": {"behaviors": {"musing": []}}}, "labels.behaviors"),
        ({"labels": spans((0, 2), score=0.7)}, "1, 0.5 or 0"),
        ({"labels": spans((0, 3), (2, 4))}, "not overlapping"),
        ({"labels": {**spans((0, 3)), "text_sha256": None}}, "need the text_sha256"),
    ],
)
def test_a_bad_row_is_refused_by_name(fields, message):
    with pytest.raises(InputError, match=message):
        parse_trace({"reasoning": "2 + 2 = 4.", **fields})


def test_a_spreadsheet_keeps_its_labels_and_other_columns(tmp_path):
    path = tmp_path / "chains.csv"
    path.write_text("Question;Response;Flawed;Ticket\nq;a;TRUE;7\nq;b;no;8\nq;c;;9\nq;d;maybe;0\n")
    *good, bad = read_traces(path)
    assert [row.trace.labels and row.trace.labels.is_flawed for row in good] == [True, False, None]
    assert good[0].trace.meta == {"Ticket": "7"}
    assert (bad.place, bad.trace) == ("line 5", None)
    assert bad.error.startswith("flawed:")


def test_labels_in_another_layout_are_not_passed_over(tmp_path):
    path = tmp_path / "chains.jsonl"
    path.write_text('{"reasoning": ["a", "b"], "labels": [true, false]}\n')
    assert next(read_traces(path)).error.startswith("labels: must be an object")


def test_a_version_that_pandas_wrote_as_a_float_is_read():
    assert parse_trace({"trace_version": 1.0, "reasoning": "a"}).to_dict()["trace_version"] == 1
