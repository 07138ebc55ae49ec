import asyncio
import runpy
import sys
from pathlib import Path

import pytest

from support.chat_server import ChatServer
from support.frameworks import DONE, SLIP, SOUND
from support.needs import need_module

EXAMPLES = Path(__file__).parents[2] / "examples" / "frameworks"


@pytest.mark.parametrize(
    ("name", "module", "printed"),
    [
        ("langchain", "langchain_deepseek", "Ordering 84 melons."),
        ("pydantic_ai", "pydantic_ai", "Ordering 84 melons."),
        ("openai_agents", "agents", "Stopped. Step 2"),
        ("litellm", "litellm", "Stopped. Step 2"),
    ],
)
def test_example(name, module, printed, monkeypatch, capsys):
    framework = need_module(module)
    if name == "litellm":
        monkeypatch.setattr(framework, "callbacks", [])
    with ChatServer([SLIP, SOUND, DONE]) as server, asyncio.Runner():
        monkeypatch.setattr(sys, "argv", ["example", server.url, "small"])
        runpy.run_path(str(EXAMPLES / f"with_{name}.py"), run_name="__main__")
    shown = capsys.readouterr().out
    assert printed in shown
    assert "Ordering 86" not in shown
