"""What the training commands share."""

import importlib.util
import logging
from pathlib import Path
from typing import Annotated

import typer

from trustalarm.errors import TrustAlarmError

Mirror = Annotated[
    Path | None,
    typer.Option(
        envvar="TRUSTALARM_MIRROR",
        help="A folder of the sources' files, in place of downloading them.",
    ),
]


def start(command: str, extra: str, *modules: str) -> None:
    """Check that the command's extra is installed, and show its progress on standard error."""
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        raise TrustAlarmError(
            f"`trustalarm {command}` needs {missing[0]}: install the {extra} extra, with "
            f"`pip install '.[{extra}]'` in a clone"
        )
    log = logging.getLogger("trustalarm_training")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler()]
