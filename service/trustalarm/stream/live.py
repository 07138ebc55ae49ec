"""Steps from text that is still being written, at a cost that does not grow with its length."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trustalarm.chain import Step, StepSource
from trustalarm.reading import read_chain
from trustalarm.reading.builder import encodable
from trustalarm.reading.json_reply import FIELD_END, FIELD_START, unescape, with_line_breaks
from trustalarm.reading.parts import PartKind
from trustalarm.reading.react import LABEL
from trustalarm.reading.sentences import MAX_CODE_LENGTH
from trustalarm.reading.steps import LOOK_BEHIND, Piece, finished_pieces, split_pieces
from trustalarm.reading.tags import TAG, TagState, is_quoted
from trustalarm.request import Limits, Request

_MAX_PENDING = MAX_CODE_LENGTH + 4_000
_SLICE = 2_000
_MAX_EDGE_LENGTH = 500
_NO_LIMITS = Limits(max_steps=_MAX_PENDING)
_CALL_START = re.compile(r"[\w.-]{1,64}[\[(]")
_WORD_END = re.compile(r"[ \n>\]。\"]|\\n")
_MAYBE_FIELD_END = re.compile(r'(?<!\\)"\s*+,?\s*+(?:"[\w -]{0,41}"? ?)?\Z')
_AFTER_FIELD = re.compile(r"\}(?:\s*```(?![A-Za-z]))?")
_LABELLED: dict[str, PartKind] = {
    "Thought": "thinking",
    "Action": "call",
    "Action Input": "call",
    "Observation": "observation",
    "Question": "question",
    "Final Answer": "reply",
}


class LiveStep(NamedTuple):
    step: Step
    end: int
    """How many characters had been fed up to its end."""


class LiveReader:
    """Keeps only the unfinished step. What it reports is provisional until the stream closes."""

    def __init__(self, kind: PartKind) -> None:
        self.fed = 0
        self.first_call: int | None = None
        """How many characters had been fed when a tool call began in the text."""
        self._prose_start = 0
        self._calling = ""
        self._text = ""
        self._done = 0
        self._unread = 0
        self._tags = TagState(kind)
        self._label: PartKind | None = None
        self._in_field = False
        self._after_field = False

    def feed(self, text: str) -> list[LiveStep]:
        steps: list[LiveStep] = []
        for start in range(0, len(text), _SLICE):
            piece = text[start : start + _SLICE]
            self._text += piece
            self.fed += len(piece)
            self._unread += len(piece)
            pending = len(self._text) - self._done
            # A long unfinished step is looked at less often, which keeps the total linear.
            if pending > _SLICE:
                is_due = self._unread * 16 > pending
            else:
                is_due = _WORD_END.search(self._text, len(self._text) - len(piece) - 1) is not None
            if is_due:
                steps += self._read(finished=pending > _MAX_PENDING)
        return steps

    def prose_length(self) -> int:
        """How many of the latest characters are the model's prose, and not calls or results."""
        return self.fed - self._prose_start if self._in_prose() else 0

    def switch(self, kind: PartKind) -> list[LiveStep]:
        """End the block that was being written, and begin one of this kind."""
        steps = [*self._read(finished=True), *self._call_steps(self.fed)]
        self._text, self._done = "", 0
        self._tags, self._label = TagState(kind), None
        self._in_field = self._after_field = False
        return steps

    def _read(self, *, finished: bool) -> Iterator[LiveStep]:
        self._unread = 0
        while edge := self._next_edge():
            yield from self._steps(edge.start(), finished=True)
            yield from self._cross(edge)
            self._text, self._done = self._text[edge.end() :], 0
        yield from self._steps(len(self._text), finished=finished)
        keep = max(self._done - LOOK_BEHIND, 0)
        self._text, self._done = self._text[keep:], self._done - keep

    def _next_edge(self) -> re.Match[str] | None:
        text, done = self._text, self._done
        inner = FIELD_END if self._in_field else _AFTER_FIELD if self._after_field else FIELD_START
        edges = (
            next((tag for tag in TAG.finditer(text, done) if not is_quoted(tag)), None),
            next(filter(self._is_react, LABEL.finditer(text, done)), None),
            inner.search(text, done),
        )
        return min(filter(None, edges), key=lambda edge: edge.start(), default=None)

    def _is_react(self, label: re.Match[str]) -> bool:
        if label[1] == "Observation":
            return self._label == "call"
        if label[1] == "Action" and _CALL_START.match(label.string, label.end()):
            return True
        if label[1] in ("Thought", "Action Input"):
            return True
        return self._label is not None and label[1] != "Question"

    def _in_prose(self) -> bool:
        return (self._label or self._tags.kind) in ("thinking", "reply")

    def _cross(self, edge: re.Match[str]) -> Iterator[LiveStep]:
        was_prose = self._in_prose()
        self._in_field, self._after_field = edge.re is FIELD_START, edge.re is FIELD_END
        if edge.re is LABEL:
            self._label = _LABELLED[edge[1]]
        elif edge.re is TAG:
            self._label = None
            self._tags.advance(edge)
        if self.first_call is None and (self._label or self._tags.kind) == "call":
            self.first_call = self._fed_at(edge.start())
        if not self._in_prose():
            self._keep_for_call(edge[0])
        elif not was_prose:
            self._prose_start = self._fed_at(edge.end())
            yield from self._call_steps(self._fed_at(edge.start()))

    def _keep_for_call(self, text: str) -> None:
        self._calling += text[: _MAX_PENDING - len(self._calling)]

    def _call_steps(self, end: int) -> list[LiveStep]:
        """A call is read once it and its result are whole."""
        written, self._calling = self._calling, ""
        steps = read_chain(Request(reasoning=written), _NO_LIMITS).steps if written else ()
        return [LiveStep(step, end) for step in steps]

    def _fed_at(self, position: int) -> int:
        return self.fed - len(self._text) + position

    def _steps(self, end: int, *, finished: bool) -> Iterator[LiveStep]:
        if not self._in_prose() or self._after_field:
            # Only the next edge matters here, and it may have begun already.
            skipped = end if finished else max(self._done, end - _MAX_EDGE_LENGTH)
            if not self._after_field:
                self._keep_for_call(self._text[self._done : skipped])
            self._done = skipped
            return
        is_thinking = (self._label or self._tags.kind) == "thinking"
        source: StepSource = "thinking" if is_thinking else "reply"
        for piece in self._pieces(self._text[:end], finished):
            text = unescape(piece.text) if self._in_field else piece.text
            self._done = piece.end
            yield LiveStep(Step(encodable(text), source), self._fed_at(piece.end))
        if finished:
            self._done = end

    def _pieces(self, text: str, finished: bool) -> list[Piece]:
        if self._in_field:
            text = with_line_breaks(text if finished else _MAYBE_FIELD_END.sub("", text))
        return list((split_pieces if finished else finished_pieces)(text, self._done))
