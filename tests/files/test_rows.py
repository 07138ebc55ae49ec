import csv
import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trustalarm import InputError, Limits
from trustalarm.reading.files import read_rows

ROWS = [
    {"id": "a", "reasoning": 'Café: 6 × 14 = 84,\nso "84"; done.'},
    {"id": "b", "reasoning": "2.5 + 3 = 5.5"},
]


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return list(read_rows(io.BufferedReader(io.BytesIO(data)), **options))


def as_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def as_table(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


LAYOUTS = {
    "lines": as_lines,
    "blank lines": lambda rows: "\n" + as_lines(rows).replace("}\n", "}\n \n"),
    "list": json.dumps,
    "indented list": lambda rows: json.dumps(rows, indent=2),
    "unindented list": lambda rows: json.dumps(rows, indent=0),
    "indented objects": lambda rows: "\n".join(json.dumps(row, indent=4) for row in rows),
    "batch body": lambda rows: json.dumps({"count": 2, "items": rows}, indent=2),
    "commas": as_table,
    "semicolons": lambda rows: "sep=;\n" + as_table(rows, ";"),
    "tabs": lambda rows: as_table(rows, "\t"),
    "title": lambda rows: "Reasoning\nExported on Monday,\n\n" + as_table(rows) + ",\n",
    "joined tables": lambda rows: "\ufeff".join(as_table([row]) for row in rows),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_way_of_saving_gives_the_same_rows(layout, encoding, newline):
    data = LAYOUTS[layout](ROWS).replace("\n", newline).encode(encoding)
    assert [row.fields for row in read(data)] == ROWS


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.text('ab"\\,;\n{}[] é\u2028').map("x{}".format), min_size=1, max_size=4),
    st.sampled_from(sorted(LAYOUTS)),
)
def test_any_text_survives(texts, layout):
    rows = [{"id": str(index), "reasoning": text} for index, text in enumerate(texts)]
    assert [row.fields for row in read(LAYOUTS[layout](rows))] == rows


@pytest.mark.parametrize("layout", ["lines", "list", "indented list", "commas"])
def test_a_row_may_be_longer_than_any_buffer(layout):
    rows = [{"id": "long", "reasoning": 'é"' * 150_000}, *ROWS]
    assert [row.fields for row in read(LAYOUTS[layout](rows))] == rows


@pytest.mark.parametrize(
    "bad",
    ['{"reasoning": "cut', '{"reasoning": ', "{'reasoning': 1}", "oops", "7", "}", '{"a":' * 5000],
    ids=lambda bad: bad[:20],
)
@pytest.mark.parametrize("position", [0, 1, 2])
def test_a_bad_json_line_costs_only_itself(bad, position):
    lines = as_lines(ROWS).splitlines()
    lines.insert(position, bad)
    rows = read("\n".join(lines))
    assert [row.line for row in rows if row.error] == [position + 1]
    assert [row.fields for row in rows if not row.error] == ROWS


def test_a_bad_item_of_an_indented_list_costs_only_itself():
    rows = read(json.dumps([ROWS[0], {"reasoning": None}, ROWS[1]], indent=2).replace("null", "?"))
    assert [row.fields for row in rows] == [ROWS[0], {}, ROWS[1]]
    assert rows[1].place == "line 6, item 2"
    assert "on line 7" in rows[1].error


def test_a_list_that_was_cut_off_is_reported():
    rows = read(json.dumps(ROWS)[:-1])
    assert [row.fields for row in rows[:2]] == ROWS
    assert "not read to its end" in rows[2].error


def test_bad_table_rows_are_numbered_past_cells_of_several_lines():
    rows = read('id,reasoning\n1,"a\nb"\n2,"unclosed\n3,"c"\n4,a, b\n5,d\n')
    assert [(row.line, row.fields.get("id")) for row in rows] == [
        (2, "1"),
        (4, None),
        (5, "3"),
        (6, None),
        (7, "5"),
    ]
    assert "quote" in rows[1].error
    assert "3 cells under 2 columns" in rows[3].error


@pytest.mark.parametrize("layout", ["lines", "commas"])
def test_another_encoding_fails_its_own_row_and_can_be_named(layout):
    data = LAYOUTS[layout](ROWS).encode("cp1252")
    first, second = read(data)
    assert "--encoding" in first.error
    assert second.fields == ROWS[1]
    assert [row.fields for row in read(data, encoding="cp1252")] == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "First, 2 + 2 = 4.\nSecond, 4 * 2 = 8.\n",
        "Reasoning\n\nSolution, part one\nAnswer: 4\n",
        "Question, answer, context.\nThen 2 + 2 = 4.\n",
        "| question | answer |\n|---|---|\n| 2 + 2 | 4 |\n",
        "[1] says that 2 + 2 = 4.\n",
        "{1, 2} has two members.\n",
        'I will look it up.\n{"name": "search", "arguments": {}}\n',
        'My reply:\n```json\n{"reasoning": "2 + 2 = 4"}\n```\n',
    ],
)
def test_plain_text_is_one_chain(text):
    assert [row.fields for row in read(text)] == [{"reasoning": text}]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("reasoning", ["2 + 2 = 4.", "So it is 4."]),
        ("reasoning", [{"type": "thinking", "thinking": "2 + 2 = 4."}]),
        (
            "messages",
            [{"role": "user", "content": "2 + 2?"}, {"role": "assistant", "content": "4"}],
        ),
        ("messages", [{"from": "human", "value": "2 + 2?"}, {"from": "gpt", "value": "4"}]),
    ],
)
def test_a_list_of_steps_or_messages_is_one_chain(field, value):
    assert [row.fields for row in read(json.dumps(value, indent=1))] == [{field: value}]


@pytest.mark.parametrize("data", ["", " \n\n", "[]", "\ufeff"])
def test_an_empty_file_has_no_rows(data):
    assert read(data) == []


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"PK\x03\x04\x14\x00\x00\x00", {}, "not a text file"),
        ("a,b\n1,2\n", {"format": "csv"}, "no header line"),
        ("reasoning,Reasoning,id\n1,2,3\n", {}, "two columns"),
        ("text", {"encoding": "klingon"}, "no text encoding"),
    ],
)
def test_an_unreadable_file_names_the_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        read(data, **options)


@pytest.mark.parametrize("layout", ["lines", "commas"])
def test_an_enormous_row_is_refused_and_the_next_is_read(layout):
    data = LAYOUTS[layout]([{"id": "big", "reasoning": "x" * 500_000}, ROWS[1]])
    first, second = read(data, limits=Limits(max_bytes=1000))
    assert "max_bytes" in first.error
    assert second.fields == ROWS[1]


@pytest.mark.parametrize("layout", ["lines", "list", "indented list", "commas"])
def test_a_file_is_never_held_whole(layout, tmp_path):
    path = tmp_path / "chains"
    path.write_text(LAYOUTS[layout]([{"id": "a", "reasoning": "x" * 4000}] * 1500))
    tracemalloc.start()
    count = sum(row.error is None for row in read_rows(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1500
    assert peak < path.stat().st_size / 10
