import pytest
from typer.main import get_command

from support.service import running_service
from trustalarm.cli.app import build_app


@pytest.fixture(scope="session")
def service():
    with running_service() as started:
        yield started


@pytest.fixture(scope="session")
def commands():
    """Each command, by what a user types to call it."""
    root = get_command(build_app())
    return {"trustalarm": root, **{f"trustalarm {n}": c for n, c in root.commands.items()}}
