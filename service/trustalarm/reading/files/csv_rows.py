"""Rows of a table, with the delimiter and the header found from the columns' names."""

import csv
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from trustalarm.errors import InputError
from trustalarm.reading.files.columns import CHAIN_NAMES, KNOWN_NAMES, NO_CHAIN, plain_name
from trustalarm.reading.files.lines import Lines, Row

_DELIMITERS = ",;\t|"
_LINES_TO_SEARCH = 30


class Header(NamedTuple):
    lines_above: int
    delimiter: str
    names: list[str]


def find_header(lines: Iterable[str], columns: Collection[str], *, sure: bool) -> Header | None:
    """The line that names the columns. Unless `sure` that this is a table, prose is ruled out."""
    chosen = {plain_name(column) for column in columns}
    weak = None
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            names = [name.strip() for name in next(_reader([line], delimiter, strict=False), [])]
            plain = {plain_name(name) for name in names}
            header = Header(index, delimiter, names)
            if len(plain & (KNOWN_NAMES | chosen)) > 1 and (sure or not _is_prose(line)):
                return header
            if plain & (CHAIN_NAMES | chosen) and (sure or _is_terse(line, names)):
                # A title such as "Reasoning" may stand above the real header.
                weak = weak if weak and len(weak.names) >= min(len(names), 2) else header
    return weak


def _is_prose(line: str) -> bool:
    return line.startswith("|") or line.rstrip().endswith((".", ":", "?", "!"))


def _is_terse(line: str, names: list[str]) -> bool:
    several = len(names) > 1 and ", " not in line and not _is_prose(line)
    return several or names == ["reasoning"]


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def read_csv(lines: Lines, columns: Collection[str]) -> Iterator[Row]:
    header = find_header(lines.peek(_LINES_TO_SEARCH), columns, sure=True)
    if header is None:
        if any(line.strip() for line in lines.peek(_LINES_TO_SEARCH)):
            raise InputError(f"no header line was found: {NO_CHAIN}")
        return
    used = [name for name in map(plain_name, header.names) if name in KNOWN_NAMES]
    if repeated := next((name for name in used if used.count(name) > 1), None):
        raise InputError(f"line {header.lines_above + 1}: two columns are named {repeated!r}")
    csv.field_size_limit(max(csv.field_size_limit(), lines.max_row * 2))
    for _ in range(header.lines_above + 1):
        lines.read()
    line = header.lines_above + 2
    while True:
        taken: list[str] = []
        try:
            cells = next(_reader(_whole_lines(lines, taken), header.delimiter, strict=True), None)
        except csv.Error:
            # An unclosed quote swallows the rows below it, so they are read again.
            lines.unread(taken[1:])
            problem = lines.problem_with(taken[0])
            yield Row(line, error=problem or 'a quote is not closed, or not doubled ("") in a cell')
            line += 1
            continue
        if cells is None:
            return
        if problem := lines.problem_with("".join(taken)):
            yield Row(line, error=problem)
        elif any(stripped := [cell.strip() for cell in cells]) and stripped != header.names:
            yield _row(line, header, cells)
        line += len(taken)


def _whole_lines(lines: Lines, taken: list[str]) -> Iterator[str]:
    """Lines for one row, noted in `taken`. What lies past the size limit is not kept."""
    room = lines.max_row
    while room >= 0 and (piece := lines.read()):
        pieces = [piece]
        room -= len(piece)
        while not piece.endswith("\n") and (piece := lines.read()):
            if room >= 0:
                pieces.append(piece)
                room -= len(piece)
        taken.append("".join(pieces))
        yield taken[-1]


def _row(line: int, header: Header, cells: list[str]) -> Row:
    names = header.names
    width = max(index for index, name in enumerate(names, 1) if name)
    if any(cell.strip() for cell in cells[width:]):
        return Row(
            line,
            error=f"{len(cells)} cells under {width} columns: "
            f"put quotes around a cell that holds {header.delimiter!r}",
        )
    padded = cells + [""] * (width - len(cells))
    fields = {name: cell for name, cell in zip(names, padded, strict=False) if name}
    return Row(line, fields, size=sum(map(len, cells)))
