"""A verdict as the text that `trustalarm verify` prints."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import typer

from trustalarm.verdict import Finding, Verdict

# Controls, line separators, marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLORS = {"passed": "green", "flagged": "red", "unchecked": "yellow"}
_QUESTION_LENGTH = 300
_LONG_CHAIN = 30
_NEIGHBOURS = 2


def printable(text: str) -> str:
    """The text on one line, with whatever would steer a terminal spelt out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def as_json(verdict: Verdict, place: str, request: Mapping[str, Any]) -> str:
    return json.dumps(verdict.to_dict())


def as_text(
    verdict: Verdict, place: str, request: Mapping[str, Any], *, width: int | None, color: bool
) -> str:
    page = _Page(width, color)
    name = place if verdict.id == place else f"{verdict.id} ({place})"
    title = f"{verdict.status.upper()}  {name}"
    if verdict.risk is not None:
        title += f"  risk {verdict.risk:.2f} (threshold {verdict.threshold:.2f})"
        title += f"  RIS {verdict.ris:.2f}"
    page.add("", f"{printable(title)}  action: {verdict.action}", _COLORS[verdict.status], True)
    if question := " ".join(str(request.get("question") or "").split()):
        cut = "..." if len(question) > _QUESTION_LENGTH else ""
        page.add("  Question: ", question[:_QUESTION_LENGTH] + cut)
    _add_steps(page, verdict)
    for line in _signal_lines(verdict.signals):
        page.add("  ", line)
    if verdict.status != "passed":
        page.add("  Why: ", verdict.reason)
    return "\n".join(page.lines) + "\n"


class _Page:
    def __init__(self, width: int | None, color: bool) -> None:
        self.lines: list[str] = []
        self._width = width
        self._color = color

    def add(self, prefix: str, text: str, color: str | None = None, bold: bool = False) -> None:
        """Later lines hang under the first, so that a chain cannot forge a line of ours."""
        for paragraph in text.replace("\r\n", "\n").expandtabs(4).split("\n"):
            line = printable(paragraph)
            room = max(self._width - len(prefix), 20) if self._width else len(line)
            for part in textwrap.wrap(line, room) if len(line) > room else [line]:
                part = (prefix + part).rstrip()
                styled = self._color and color
                self.lines.append(typer.style(part, fg=color, bold=bold) if styled else part)
                prefix = " " * len(prefix)


def _add_steps(page: _Page, verdict: Verdict) -> None:
    findings: dict[int, list[Finding]] = defaultdict(list)
    for finding in verdict.findings:
        findings[finding.step].append(finding)
    digits = len(str(len(verdict.steps)))
    shown = _steps_to_show(verdict)
    for previous, index in zip([-1, *shown], shown, strict=False):
        if index > previous + 1:
            page.add("    ", f"... {index - previous - 1:,} more")
        step = verdict.steps[index]
        weakest = index == verdict.weakest_step
        score = "   -" if step.score is None else f"{step.score:.2f}"
        prefix = f"  {'>' if weakest else ' '} {index + 1:>{digits}}  {score}  "
        source = "" if step.source == "reply" else f"[{step.source}] "
        page.add(prefix, source + step.text, "red" if weakest and verdict.flagged else None, True)
        for finding in findings[index]:
            color = "red" if finding.stands else "yellow"
            page.add(" " * len(prefix) + "^ ", _describe(finding), color)


def _steps_to_show(verdict: Verdict) -> list[int]:
    """All of a short chain. Of a long one, the ends, the findings and around the weakest step."""
    count = len(verdict.steps)
    if count <= _LONG_CHAIN:
        return list(range(count))
    weakest = verdict.weakest_step or 0
    around = range(max(weakest - _NEIGHBOURS, 0), min(weakest + _NEIGHBOURS + 1, count))
    return sorted({0, count - 1, *around, *(finding.step for finding in verdict.findings)})


def _describe(finding: Finding) -> str:
    state = "corrected later" if finding.recovered else "certain" if finding.certain else "possible"
    return f"{finding.check} ({state}): {finding.message}"


def _signal_lines(signals: Mapping[str, Any]) -> Iterator[str]:
    for name, values in signals.items():
        if name == "behaviors":
            present = [key for key, value in values.items() if value.get("present")]
            yield f"Behaviours: {', '.join(present) or 'none'}"
        elif isinstance(values, Mapping):
            figures = [
                f"{key} {value:.2f}" if isinstance(value, float) else f"{key} {value}"
                for key, value in values.items()
                # Steps count from 0 in data, and from 1 here.
                if isinstance(value, str | int | float) and not key.endswith(("available", "_step"))
            ]
            yield f"{name.capitalize()}: {', '.join(figures) or 'not available'}"
