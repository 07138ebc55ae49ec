"""What a test needs from outside: a user without it gets a skip, and CI a failure."""

import importlib
import importlib.util
import os
import shutil

import pytest


def _missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed, and CI may not skip", pytrace=False)
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def need_program(name):
    return shutil.which(name) or _missing(name)


def need_module(name):
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        _missing(name)
    return importlib.import_module(name)
