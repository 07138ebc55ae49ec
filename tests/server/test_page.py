import pytest

from support.needs import need_module, need_program
from support.service import SLIP

playwright = need_module("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    program = need_program("chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser, service):
    with browser.new_context() as context:
        page = context.new_page()
        page.problems, page.urls = [], []
        page.on("pageerror", lambda error: page.problems.append(error))
        page.on("console", lambda message: page.problems.append(message.text))
        page.on("request", lambda request: page.urls.append(request.url))
        page.goto(service.url)
        yield page


def verify(page, reasoning):
    page.get_by_label("Reasoning").fill(reasoning)
    page.get_by_role("button", name="Verify").click()


def test_an_example_shows_its_flaw_and_loads_nothing_from_outside(page, service):
    with page.expect_response("**/verify") as reply:
        page.get_by_role("button", name="A slip").click()
    verdict = reply.value.json()

    expect(page.locator("#status")).to_have_text("Flagged")
    assert float(page.inner_text("#risk")) == pytest.approx(verdict["risk"], abs=0.0051)
    assert float(page.inner_text("#ris")) == pytest.approx(verdict["ris"], abs=0.0051)
    assert "86" in "".join(page.locator(".weakest mark").all_inner_texts())
    assert "84" in page.inner_text(".weakest .finding.certain")
    shades = page.locator("#steps li").evaluate_all(
        "rows => rows.map(row => getComputedStyle(row).backgroundColor)"
    )
    assert shades[0] != shades[1]
    assert all(url.startswith(service.url) for url in page.urls)
    assert page.problems == []


@pytest.mark.parametrize(("name", "status"), [("A sound chain", "Passed"), ("A loop", "Flagged")])
def test_the_other_examples_are_what_they_say(page, name, status):
    page.get_by_role("button", name=name).click()

    expect(page.locator("#status")).to_have_text(status)


def test_markup_stays_text_and_marks_count_code_points(page):
    text = "🙂🙂 The 6 * 14 = 86 pens are in <img src=x onerror=alert()> and <u>here</u>."
    with page.expect_response("**/verify") as reply:
        verify(page, text)
    finding = reply.value.json()["findings"][0]

    expect(page.locator("#status")).to_have_text("Flagged")
    assert page.locator("#steps .text").all_text_contents() == [text]
    assert "".join(page.locator("mark.certain").all_text_contents()) == finding["quote"]
    assert page.locator("img, u").count() == 0
    assert page.problems == []


def test_a_chain_that_was_not_read_does_not_look_passed(page):
    verify(page, " ")

    expect(page.locator("#status")).to_have_text("Not checked")
    expect(page.locator("#risk")).to_have_text("–")


def test_it_asks_for_the_key_and_shows_a_refusal_in_place_of_the_last_verdict(page, strict):
    page.goto(strict.url)
    verify(page, SLIP["reasoning"])
    expect(page.get_by_role("alert")).to_contain_text("needs its API key")

    page.get_by_label("API key").fill("sésame")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_have_text("Flagged")

    verify(page, "x" * 5000)
    expect(page.get_by_role("alert")).to_contain_text("max_bytes is 4000")
    expect(page.locator("#result")).to_be_hidden()


def test_a_long_word_does_not_widen_a_phones_screen(page):
    page.set_viewport_size({"width": 360, "height": 640})
    verify(page, f"The code is {'ab12' * 100}, and 6 * 14 = 86.")

    expect(page.locator("#result")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
