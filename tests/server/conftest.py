"""Starting a service takes a second or two, so tests that leave one as they found it share it."""

import pytest

from support.service import running_service


@pytest.fixture(scope="session")
def trace_file(tmp_path_factory):
    return tmp_path_factory.mktemp("service") / "traces.jsonl"


@pytest.fixture(scope="session")
def service(trace_file):
    """Two workers and the default limits."""
    agents = ("--agent", "billing", "--agent", "hundred")
    with running_service("--workers", 2, "--record", trace_file, *agents) as started:
        yield started


@pytest.fixture(scope="session")
def strict():
    """An API key and tiny limits, some set by flag and some by variable."""
    flags = ("--max-bytes", 4000, "--max-steps", 20, "--queue-requests", 12, "--read-timeout", 1)
    variables = {
        "TRUSTALARM_API_KEY": "sésame\n",
        "TRUSTALARM_MAX_BATCH": 3,
        "TRUSTALARM_MAX_AGENTS": 2,
        "TRUSTALARM_LONG_BYTES": 1000,
        "TRUSTALARM_QUEUE_BYTES": 7000,
    }
    with running_service(*flags, env=variables) as started:
        started.key = {"authorization": "Bearer sésame".encode()}
        started.client.headers.update(started.key)
        yield started
