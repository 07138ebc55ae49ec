import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from trustalarm import Verdict
from trustalarm.recording import Recorder
from trustalarm.traces import parse_trace

PASSED = Verdict(id="1", status="passed", cause=None, reason="", action="allow")
FLAGGED = replace(PASSED, id="2", status="flagged", cause="risk")
REQUEST = {"reasoning": "Two and two\u2028make four.", "agent": "sums"}

WRITER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from trustalarm import Verdict
from trustalarm.recording import Recorder

recorder = Recorder(sys.argv[1])
verdict = Verdict(id="1", status="passed", cause=None, reason="", action="allow")
def record(_):
    return recorder.record({"reasoning": "x" * 70_000}, verdict)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "traces.jsonl"


def traces(path):
    return [parse_trace(json.loads(line)) for line in path.read_text().splitlines()]


def test_a_trace_reads_back_from_a_private_file(path):
    assert Recorder(path).record(REQUEST, PASSED)

    [trace] = traces(path)
    assert (trace.request.reasoning, trace.request.agent) == (REQUEST["reasoning"], "sums")
    assert trace.verdict == PASSED
    assert path.stat().st_mode & 0o777 == 0o600


def test_only_flagged_leaves_out_the_rest_and_partial_chains_are_never_kept(path):
    recorder = Recorder(path, only_flagged=True)
    assert recorder.record(REQUEST, PASSED)
    assert recorder.record({**REQUEST, "partial": True}, FLAGGED)
    assert recorder.record(REQUEST, FLAGGED)

    assert [trace.verdict.id for trace in traces(path)] == ["2"]


def test_a_path_that_cannot_be_written_fails_at_once(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"cannot record to .*missing"):
        Recorder(tmp_path / "missing" / "traces.jsonl")


def test_half_a_line_left_by_a_killed_writer_spoils_no_other(path):
    path.write_text('{"reasoning": "cut o')
    Recorder(path).record(REQUEST, PASSED)

    assert json.loads(path.read_text().splitlines()[1])["agent"] == "sums"


def test_a_file_that_was_moved_away_is_started_again(path):
    recorder = Recorder(path)
    recorder.record(REQUEST, PASSED)
    path.rename(path.with_suffix(".1"))
    recorder.record(REQUEST, FLAGGED)

    assert [trace.verdict.id for trace in traces(path)] == ["2"]


def test_threads_and_processes_write_whole_lines(path):
    code = WRITER + "assert all(ThreadPoolExecutor(4).map(record, range(40)))"
    writers = [subprocess.Popen([sys.executable, "-c", code, path]) for _ in range(2)]

    assert [writer.wait() for writer in writers] == [0, 0]
    assert [len(trace.request.reasoning) for trace in traces(path)] == [70_000] * 80


def test_a_line_that_does_not_fit_is_taken_back(path):
    code = WRITER + (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))\n"
        "assert [record(0), record(1)] == [True, False]"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True, capture_output=True)

    assert len(traces(path)) == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_raises_nothing_and_is_logged_once(caplog):
    recorder = Recorder("/dev/full")

    assert [recorder.record(REQUEST, PASSED) for _ in range(3)] == [False] * 3
    assert caplog.messages == ["cannot record to /dev/full: No space left on device"]
