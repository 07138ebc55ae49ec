"""Rows of JSON Lines, of a JSON list, or of objects one after another, however indented."""

import json
import re
from collections.abc import Iterator
from typing import Any

from trustalarm.reading.files.columns import holds_chain, is_message, is_reply_part
from trustalarm.reading.files.lines import Lines, Row

_DECODER = json.JSONDecoder()
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_WRAPPERS = ("items", "data", "rows", "records", "chains", "results", "examples", "samples")


class _UnreadableError(Exception):
    pass


class _Cursor:
    """A place in the stream. It holds the text from the value being read, and little more."""

    def __init__(self, lines: Lines) -> None:
        self.line = 1
        self._lines = lines
        self._text = ""
        self._at = 0
        self._indent = 0

    def next_character(self) -> str:
        """Move to the next value or bracket and return its first character, or "" at the end."""
        while True:
            gap = _BETWEEN_VALUES.match(self._text, self._at)
            assert gap is not None
            if "\n" in gap[0] or not self._at:
                self._indent = len(gap[0].rpartition("\n")[2])
            self.advance(len(gap[0]))
            if self._at < len(self._text):
                return self._text[self._at]
            if not self._read_more():
                return ""

    def advance(self, count: int) -> None:
        self.line += self._text.count("\n", self._at, self._at + count)
        self._at += count

    def opens_list_of_rows(self) -> bool:
        """False for a list that is itself one chain: of steps, messages or parts of a reply."""
        while not (start := self._text[self._at + 1 :].lstrip()) and self._read_more():
            pass
        if not start.startswith("{"):
            return start.startswith(("[", "]"))
        try:
            first, _ = self._decode(self._text.index("{", self._at) - self._at)
        except _UnreadableError:
            return True
        return not (is_message(first) or is_reply_part(first))

    def take_value(self) -> tuple[Any, int]:
        """A value and its length, or `_UnreadableError` after moving on to the next row."""
        try:
            value, length = self._decode(0)
        except _UnreadableError:
            self._skip_row()
            raise
        problem = self._lines.problem_with(self._text[self._at : self._at + length])
        self.advance(length)
        if problem:
            raise _UnreadableError(problem)
        return value, length

    def _decode(self, offset: int) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at + offset)
                return value, end - self._at
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so more text cannot mend a line that has ended.
                if self._text.find("\n", error.pos) >= 0:
                    raise _UnreadableError(self._describe(error)) from None
                if len(self._text) - self._at > self._lines.max_row:
                    raise _UnreadableError(self._lines.problem_with(self._text)) from None
                if not self._read_more():
                    raise _UnreadableError(self._describe(error)) from None
            except (RecursionError, ValueError):
                raise _UnreadableError("JSON nested too deeply, or a number too long") from None

    def _describe(self, error: json.JSONDecodeError) -> str:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        if self._text[error.pos : error.pos + 1] in ("", "\n"):
            cause = "It ends too soon"
        line = self.line + self._text.count("\n", self._at, error.pos)
        where = f" on line {line}" if line != self.line else ""
        return f"not valid JSON: {cause[0].lower()}{cause[1:]}{where}"

    def _read_more(self) -> bool:
        """Double the text in hand, so that retries stay linear, but stop where a value may end."""
        pieces = [self._text[self._at :]]
        wanted = len(pieces[0])
        while wanted >= 0 and (piece := self._lines.read()):
            pieces.append(piece)
            wanted -= len(piece)
            if piece.startswith(("{", "}", "]")) and piece.endswith("\n"):
                break
        self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1

    def _skip_row(self) -> None:
        """Move to the next line that is indented no deeper than the row's first."""
        opens_row = re.compile(rf"[ \t]{{0,{self._indent}}}[^\s}}]")
        while True:
            end = self._text.find("\n", self._at)
            self.advance((end + 1 if end >= 0 else len(self._text)) - self._at)
            if self._at == len(self._text) and not self._read_more():
                return
            if end >= 0 and opens_row.match(self._text, self._at):
                return


def read_json(lines: Lines) -> Iterator[Row]:
    cursor = _Cursor(lines)
    item: int | None = None
    while character := cursor.next_character():
        line = cursor.line
        if item is None and character == "[" and cursor.opens_list_of_rows():
            cursor.advance(1)
            item = 0
        elif item is not None and character == "]":
            cursor.advance(1)
            item = None
        else:
            item = None if item is None else item + 1
            try:
                yield from _rows_of(*cursor.take_value(), line, item)
            except _UnreadableError as error:
                yield Row(line, error=str(error), item=item)
    if item is not None:
        yield Row(cursor.line, error="the JSON list was not read to its end")


def _rows_of(value: Any, size: int, line: int, item: int | None) -> Iterator[Row]:
    if item is None and isinstance(value, dict) and not holds_chain(value):
        wrapped = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list)), None)
        if wrapped is not None:
            for number, inner in enumerate(wrapped, 1):
                yield from _rows_of(inner, size // len(wrapped), line, number)
            return
    if isinstance(value, dict):
        yield Row(line, value, item=item, size=size)
    elif isinstance(value, list) and value and is_message(value[0]):
        yield Row(line, {"messages": value}, item=item, size=size)
    elif isinstance(value, list | str):
        yield Row(line, {"reasoning": value}, item=item, size=size)
    else:
        yield Row(line, error="a row must be a JSON object", item=item)


def is_json_row(line: str) -> bool:
    try:
        return line.startswith("{") and holds_chain(json.loads(line))
    except (ValueError, RecursionError):
        return False
