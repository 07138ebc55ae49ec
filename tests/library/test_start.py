import subprocess
import sys

import pytest

import trustalarm

LOADED_ON_FIRST_USE = {
    "asyncio",
    "httpx2",
    "tomli_w",
    "tomllib",
    *(
        f"trustalarm.{name}"
        for name in ("intervention", "metrics", "recording", "remedies", "stream", "traces")
    ),
    *(
        f"trustalarm.signals.{name}"
        for name in ("agreement", "answers", "behaviors", "confidence", "reflection")
    ),
}


def printed_by(code):
    """In a new interpreter, since this one has loaded everything."""
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_first_verdict_loads_only_what_it_needs():
    status, *modules = printed_by(
        "import sys, trustalarm; print(trustalarm.verify('6 * 14 = 86.').status, *sys.modules)"
    )
    assert status == "flagged"
    assert LOADED_ON_FIRST_USE.intersection(modules) == set()


def test_every_public_name_is_listed_and_can_be_imported():
    code = "import trustalarm; print(*dir(trustalarm)); from trustalarm import *"
    assert set(trustalarm.__all__) <= set(printed_by(code))


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'gaurd'"):
        trustalarm.gaurd  # noqa: B018
