"""Steps from text that is still being written, at a cost that does not grow with its length."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from trustalarm.chain import Step, StepSource
from trustalarm.reading.builder import encodable
from trustalarm.reading.json_reply import FIELD_END, FIELD_START, unescape, with_line_breaks
from trustalarm.reading.parts import PartKind
from trustalarm.reading.react import LABEL
from trustalarm.reading.sentences import MAX_CODE_LENGTH
from trustalarm.reading.steps import LOOK_BEHIND, Piece, finished_pieces, split_pieces
from trustalarm.reading.tags import TAG, TagState, is_quoted

_MAX_PENDING = MAX_CODE_LENGTH + 4_000
_SLICE = 2_000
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
    """Keeps only the unfinished step. Its steps are provisional: `read_chain` has the last word.

    Calls and observations give no steps here, since a call can be judged only when it is whole.
    """

    def __init__(self, kind: PartKind) -> None:
        self.fed = 0
        self.first_call: int | None = None
        """How many characters had been fed when a tool call began in the text."""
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

    def switch(self, kind: PartKind) -> list[LiveStep]:
        """End the block that was being written, and begin one of this kind."""
        steps = list(self._read(finished=True))
        self._text, self._done = "", 0
        self._tags, self._label = TagState(kind), None
        self._in_field = self._after_field = False
        return steps

    def _read(self, *, finished: bool) -> Iterator[LiveStep]:
        self._unread = 0
        while edge := self._next_edge():
            yield from self._steps(edge.start(), finished=True)
            self._cross(edge)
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
        return label[1] == "Thought" or (self._label is not None and label[1] != "Question")

    def _cross(self, edge: re.Match[str]) -> None:
        self._in_field, self._after_field = edge.re is FIELD_START, edge.re is FIELD_END
        if edge.re is LABEL:
            self._label = _LABELLED[edge[1]]
        elif edge.re is TAG:
            self._label = None
            self._tags.advance(edge)
        if self.first_call is None and (self._label or self._tags.kind) == "call":
            self.first_call = self._fed_at(edge.start())

    def _fed_at(self, position: int) -> int:
        return self.fed - len(self._text) + position

    def _steps(self, end: int, *, finished: bool) -> Iterator[LiveStep]:
        kind = self._label or self._tags.kind
        if kind not in ("thinking", "reply") or self._after_field:
            # Only the next edge matters here, and none is longer than this.
            self._done = max(self._done, end - 500)
            return
        source: StepSource = "thinking" if kind == "thinking" else "reply"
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
