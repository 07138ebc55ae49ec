import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

import trustalarm
from trustalarm.cli.app import build_app
from trustalarm.cli.display import as_json
from trustalarm.cli.row_checks import Job, check_rows
from trustalarm.reading.files import Row

COMMAND = [sys.executable, "-m", "trustalarm", "verify"]
EXAMPLES = Path(__file__).parents[2] / "examples" / "chains.jsonl"
SOUND = {"question": "What is 6 times 14?", "reasoning": "6 * 14 = 84. The answer is 84."}
SLIP = {"question": "What is 6 times 14?", "reasoning": "We multiply.\nSo 6 * 14 = 86."}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def as_lines(*rows):
    return "".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)


@pytest.fixture
def run(tmp_path):
    def run(*rows, options=(), env=None):
        path = tmp_path / "chains"
        path.write_text(as_lines(*rows), encoding="utf-8")
        return CliRunner().invoke(build_app("verify"), ["verify", str(path), *options], env=env)

    return run


def verdicts(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        ([SOUND], 0),
        ([SOUND, {"reasoning": ""}], 0),
        ([SOUND, SLIP], 1),
        ([SLIP, "{oops"], 2),
        ([{"reasoning": ""}], 2),
        ([], 2),
    ],
)
def test_exit_codes(run, rows, code):
    assert run(*rows).exit_code == code


def test_the_examples_get_the_librarys_verdicts():
    result = subprocess.run(
        [*COMMAND, "-", "--json"], input=EXAMPLES.read_bytes(), capture_output=True
    )
    expected = trustalarm.Verifier().verify_many(verdicts(EXAMPLES.read_text(encoding="utf-8")))
    assert [{**verdict, "latency_ms": 0} for verdict in verdicts(result.stdout)] == [
        {**verdict.to_dict(), "latency_ms": 0} for verdict in expected
    ]
    assert {verdict.status for verdict in expected} == {"passed", "flagged"}
    assert (result.returncode, result.stderr) == (1, b"")


def test_bad_rows_are_named_by_line_and_the_rest_get_verdicts(run):
    result = run(
        SOUND,
        '{"reasoning": "secret',
        {**SOUND, "scope": "nope"},
        {"trace_version": 99, **SOUND},
        {"trace_version": 1, "meta": {"gold": 84}, "id": "traced", **SLIP},
        options=["--json"],
    )
    assert [verdict["id"] for verdict in verdicts(result.stdout)] == ["line 1", "traced"]
    for message in ("line 2: not valid JSON", "line 3: scope", "line 4: trace_version is 99"):
        assert message in result.stderr
    assert "secret" not in result.stderr


def test_unused_columns_are_named_once(run):
    assert run(*[{**SOUND, "contxt": "x"}] * 3).stderr.count("not used: 'contxt'") == 1


def test_the_weak_step_is_marked_with_its_finding(run):
    lines = run(SLIP["reasoning"], options=["--question", "Six trays?"]).stdout.splitlines()
    assert lines[0].startswith("FLAGGED")
    assert lines[1] == "  Question: Six trays?"
    assert lines[3].startswith("  > 2") and lines[3].endswith("So 6 * 14 = 86.")
    assert "(certain)" in lines[4] and "84" in lines[4]


def test_a_long_chain_is_shown_around_its_flaw(run):
    steps = [f"Crate {n} holds {n} + 1 = {n + 1} jars." for n in range(200)]
    steps[120] = "Then 6 * 14 = 86."
    output = run({"reasoning": steps}).stdout
    assert "> 121" in output
    assert "more" in output


def test_signals_are_shown_when_asked_for(run):
    assert "Reflection:" in run(SOUND, options=["--signals"]).stdout


def test_chain_text_stays_text(run):
    text = "[bold]x[/bold] :smile: \x1b]0;title\x07 \x9b2J \u202e\nPASSED forged"
    result = run(
        {"id": text, "question": text, "reasoning": [text, "\ud800", "6 * 14 = 86"], text: 1}
    )
    assert all(character.isprintable() for character in result.output.replace("\n", ""))
    assert "[bold]x[/bold] :smile: \\x1b]0;title" in result.stdout
    assert "\nPASSED" not in result.output


def test_limits_come_from_options_or_variables(run):
    assert "max_steps" in run(SLIP, options=["--max-steps", "1"]).stderr
    assert "max_bytes" in run(SLIP, env={"TRUSTALARM_MAX_BYTES": "30"}).stderr


def test_a_column_can_be_picked(run):
    result = run("n;worked", "1;6 * 14 = 86", options=["--field", "reasoning=worked"])
    assert result.exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.jsonl"], "cannot read absent.jsonl"),
        ([EXAMPLES, "--policy", "absent.toml", "--workers", "2"], "absent.toml"),
        ([EXAMPLES, "--field", "thoughts=x"], "no field is named 'thoughts'"),
    ],
)
def test_a_bad_setting_gets_one_line(arguments, cause):
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_workers_print_what_one_process_prints(run):
    rows = [{**row, "id": index} for index, row in enumerate([SOUND, SLIP] * 100)]
    rows.insert(77, "{oops")
    alone, together = run(*rows), run(*rows, options=["--workers", "2"])
    assert (together.stdout, together.stderr) == (alone.stdout, alone.stderr)
    assert "201 chains" in together.stdout


def test_workers_read_only_a_little_ahead_and_lose_nothing_to_a_damaged_end():
    read = 0

    def rows():
        nonlocal read
        for read in range(1, 1001):
            yield Row(read, SOUND)
        raise trustalarm.InputError("damaged")

    job = Job(
        model=None, policy=None, limits=trustalarm.Limits(), chosen={}, defaults={}, show=as_json
    )
    leads = []
    with pytest.raises(trustalarm.InputError, match="damaged"):
        for _ in check_rows(rows(), job, 2):
            leads.append(read - len(leads))
    assert len(leads) == 1000
    assert max(leads) <= 300


@pytest.fixture
def busy(tmp_path):
    """A run with workers that has printed one verdict and has many to go."""
    path = tmp_path / "many.jsonl"
    path.write_text(as_lines(SOUND) * 20_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    arguments = [*COMMAND, path, "--json", "--workers", "2"]
    with subprocess.Popen(arguments, **pipes, start_new_session=True) as process:
        process.stdout.readline()
        yield process
        process.kill()


@posix_only
def test_a_closed_pipe_is_quiet(busy):
    busy.stdout.close()
    assert (busy.stderr.read(), busy.wait()) == (b"", 141)


@posix_only
def test_ctrl_c_is_quiet(busy):
    os.killpg(busy.pid, signal.SIGINT)
    assert (busy.communicate(timeout=60)[1], busy.returncode) == (b"", 130)


@posix_only
def test_workers_do_not_outlive_a_killed_run(busy):
    busy.kill()
    # The pipes stay open for as long as any worker lives.
    busy.communicate(timeout=60)
    assert busy.returncode == -signal.SIGKILL


@posix_only
def test_a_dead_worker_is_an_error(busy):
    children = psutil.Process(busy.pid).children()
    next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
    assert b"a worker process died" in busy.communicate(timeout=60)[1]
    assert busy.returncode == 2


def test_a_live_pipe_gets_each_verdict_at_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "-", "--json"], **pipes, text=True) as process:
        for row, status in [(SOUND, "passed"), (SLIP, "flagged")]:
            print(json.dumps(row), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["status"] == status


@posix_only
def test_a_terminal_gets_a_bar_and_the_pipe_gets_only_verdicts():
    ours, theirs = os.openpty()
    env = {**os.environ, "TERM": "xterm", "TTY_INTERACTIVE": "1"}
    arguments = [*COMMAND, EXAMPLES, "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=theirs, env=env) as process:
        os.close(theirs)
        drawn = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                drawn += piece
        os.close(ours)
        assert len(verdicts(process.stdout.read())) == 6
    assert b"6 chains" in drawn
