import base64
import json
import re
from xml.etree import ElementTree

import pytest

from support import planted
from support.needs import need_module, need_program
from trustalarm import InputError
from trustalarm_training.commands.report import report

need_module("statsmodels")
SLIP = "Each box holds 14 pens.\n6 * 14 = 86\nThe answer is 84."
MARKUP = (
    "<img src=x onerror=\"document.title='ran'\"></div><script>alert(1)</script> $\\frac{$ {{7*7}}"
)


@pytest.fixture
def run(tmp_path):
    def run(rows, *options, name="traces.jsonl"):
        text = rows if isinstance(rows, str) else "".join(json.dumps(r) + "\n" for r in rows)
        (tmp_path / name).write_text(text)
        run.result = planted.run(report, tmp_path / name, "--out", run.page, *options)
        return json.loads(run.page.with_suffix(".json").read_text())

    run.page = tmp_path / "report.html"
    return run


def test_a_spreadsheet_is_graded_by_its_columns_and_a_bad_row_is_named(run):
    rows = [
        "6 * 14 = 86. The answer is 84.,a,84,",
        "So it is 3.,a,,No",
        "2 + 2 = 4,a,,",
        "Hi,a,,eh",
    ]
    figures = run("\n".join(["Reasoning,Model,Gold,Correct", *rows]), name="traces.csv")
    assert (figures["chains"], figures["unreadable"], run.result.exit_code) == (3, 1, 1)
    assert "line 5: correct: must be true or false" in run.result.stderr
    (row,) = figures["rwr"]
    assert (row["model"], row["accuracy"]["value"], row["accuracy"]["n"]) == ("a", 0.5, [2])
    assert row["flawed_if_correct"]["value"] == 1
    assert row["accuracy"]["small"]
    assert "1 of 3 chains have no `correct`" in figures["warnings"][-1]


def test_amplification_and_reflection(run):
    unsure = "<think>The answer is 20. Wait, I am not sure. 6 * 4 = 24.</think>The answer is 24."
    rows = [{"reasoning": unsure, "model": "thinker", "gold": gold} for gold in (24, 24, 20)]
    texts = ["I am not sure. The answer is 24.", *["6 * 4 = 24. The answer is 24."] * 3]
    rows += [{"reasoning": text, "model": "plain", "gold": 24} for text in texts]
    rows += [{"reasoning": texts[0], "model": "plain", "question": "?", "task": "not shared"}]
    figures = run(rows)
    assert figures["behaviors"]["amplification"][-1]["amplification"]["value"] == 4
    thinker = figures["reflection"][1]
    assert [thinker[key]["value"] for key in ("changed", "repaired", "broken")] == [1, 1, 1]
    assert (thinker["repaired"]["n"], thinker["broken"]["n"]) == ([2], [1])
    with pytest.raises(InputError, match="the models are plain, thinker"):
        run(rows, "--twins", "thinker=other")


def test_rag_is_compared_on_its_own_questions_and_scorers_are_not_mixed(run):
    rows = [{"reasoning": SLIP, "question": f"Box {n}?", "condition": "plain"} for n in "ABCDE"]
    rows += [{**row, "condition": "RAG"} for row in rows[:2]]
    rows[0]["labels"] = {"flawed": False, "ris": 1}
    figures = run(rows, "--worst", 0)
    assert figures["rag"]["cells"][0]["d"]["n"] == [2, 2]
    assert (figures["scores_from"], figures["overall"]["flawed"]["value"]) == ("verifier", 1)
    assert "Each box" not in run.page.read_text() + json.dumps(figures)


@pytest.mark.parametrize(
    ("rows", "options", "name", "message"),
    [
        ([{"reasoning": ""}], (), "traces.jsonl", "no chain could be scored"),
        ([{"reasoning": SLIP}], ("--scores", "judges"), "traces.jsonl", "no trace has labels"),
        ([{"reasoning": SLIP}], ("--twins", "a"), "traces.jsonl", "THINKING=INSTRUCT"),
        ([{"reasoning": SLIP}], (), "report.json", "exists and is not a report"),
        ([{"reasoning": SLIP}], ("--out", "page.jsonl"), "traces.jsonl", "must be an .html file"),
    ],
)
def test_refusals(run, rows, options, name, message):
    with pytest.raises(InputError, match=message):
        run(rows, *options, name=name)


def test_in_a_browser_text_stays_text_and_nothing_is_fetched(run):
    playwright, program = need_module("playwright.sync_api"), need_program("chromium")
    names = dict.fromkeys(("model", "task", "question", "gold"), f"{MARKUP}\0\ud800")
    steps = [MARKUP, "6 * 14 = 86", "The answer is 84."]
    run([{"reasoning": steps, "correct": True, "condition": c, **names} for c in ("plain", MARKUP)])
    plots = re.findall('base64,([^"]+)', run.page.read_text())
    assert all(ElementTree.fromstring(base64.b64decode(plot)).tag.endswith("svg") for plot in plots)
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=program).new_page()
        events = []
        for kind in ("request", "console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.goto(run.page.as_uri())
        assert page.locator(".chain li .text").first.inner_text() == MARKUP
        assert "84" in page.locator(".finding").first.inner_text()
        assert "the verifier" in page.inner_text("#source")
        widths = page.locator("img").evaluate_all("all => all.map(each => each.naturalWidth)")
        assert len(widths) == len(plots) > 3
        assert all(widths)
        assert (page.title(), page.locator("script").count()) == ("trustalarm report", 0)
        assert [event.url for event in events] == [run.page.as_uri()]
