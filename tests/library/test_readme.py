"""The README's examples run, and print what their comments say."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from support.service import running_service

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "code", blocks("README.md", "python") + blocks("docs/verdicts.md", "python")
)
def test_a_python_example_prints_its_comments(code, capsys):
    exec(code, {})  # noqa: S102
    expected = re.findall(r"print\(.*\)  # (.*)", code)
    assert expected and capsys.readouterr().out.splitlines() == expected


def test_the_verify_command_flags_the_examples():
    command = shlex.split(re.search(r"^trustalarm verify [^#\n]*", README, re.MULTILINE)[0])
    result = subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 1 and "PASSED" in result.stdout and "FLAGGED" in result.stdout


def test_the_curl_example_is_flagged():
    body = re.search(r"--json '(.*)'", README)[1]
    with running_service() as service:
        reply = httpx2.post(
            f"{service.url}/verify", content=body, headers={"content-type": "application/json"}
        )
    assert reply.json()["status"] == "flagged"


@pytest.mark.parametrize(
    "page", ["README.md", *sorted(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]
)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]+)?\)", (ROOT / page).read_text())
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
