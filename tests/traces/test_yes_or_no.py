import pytest

from trustalarm.errors import InputError
from trustalarm.traces.files import trace_of_row


def read(column, cell):
    trace = trace_of_row({"reasoning": "So it is 4.", column: cell})
    return trace.labels.flawed if trace.labels else trace.correct


@pytest.mark.parametrize("column", ["flawed", "Flawed", "correct", "Correct"])
@pytest.mark.parametrize(
    ("meaning", "cells"),
    [
        (True, [True, 1, 1.0, "1", "1.0", "TRUE", " yes ", "Y"]),
        (False, [False, 0, 0.0, "0", "0.0", "False", "no", "n"]),
        (None, [None, "", "  "]),
    ],
)
def test_every_yes_or_no_column_takes_the_same_spellings(column, meaning, cells):
    assert [read(column, cell) for cell in cells] == [meaning] * len(cells)


@pytest.mark.parametrize("column", ["flawed", "correct"])
@pytest.mark.parametrize("cell", ["partly", 2, 0.5, ".0", [True]])
def test_any_other_cell_is_refused_by_its_columns_name(column, cell):
    with pytest.raises(InputError, match=f"^{column}: must be true or false"):
        read(column, cell)
