"""The pages of `summarize` and `check`, in a real browser."""

import shutil

import pytest

import ctrlsum_plugin
from commands import ROOT, run, write_jsonl
from ctrlsum_plugin.core.document import Document, Marked, Section
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.inference.page import writer_page

playwright = pytest.importorskip("playwright.sync_api")
BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH")
MARKUP = "The sign said </script><img src=x onerror=alert(1)> & {{ 7*7 }} " + "w" * 200 + "."
TEXT = (ROOT / "examples/sample/article.txt").read_text(encoding="utf-8") + "\n" + MARKUP


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=BROWSER).new_context(offline=True)


@pytest.fixture(scope="module")
def page(tmp_path_factory, browser):
    path = tmp_path_factory.mktemp("page") / "summary.html"
    path.write_text(
        run("ctrlsum summarize --format html --precision fp32", TEXT).out, encoding="utf-8"
    )
    page = browser.new_page()
    page.goto(path.as_uri())
    return page


@pytest.fixture(scope="module")
def model():
    return ctrlsum_plugin.load(precision="fp32")


def test_the_keyboard_works_the_switches_and_the_picks_follow(page, model):
    steps = [
        ([], None),
        (["Tab", "Space"], "importance"),
        (["Tab", "Tab", "Space"], "importance,position"),
        (["Space", "Shift+Tab", "Space", "Shift+Tab", "Space"], "diversity"),
    ]
    for keys, control in steps:
        for key in keys:
            page.keyboard.press(key)
        wanted = model.summarize(TEXT, control).sentences
        assert page.locator(".picked").all_text_contents() == wanted
        assert page.locator(".summary li").all_text_contents() == wanted
        assert page.locator(".map a:visible").count() == len(wanted)


def test_the_users_text_stays_text_and_nothing_is_fetched(page):
    assert page.locator(".text").text_content() == TEXT
    assert page.locator("img").count() == 0
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0


def test_sections_speakers_and_the_map_follow_the_document(page, model):
    text = "The roof leaks.\nIt needs new slates.\nThe fair is in June."
    document = Document(
        "minutes",
        text,
        {},
        "",
        sections=(Section("<b>Repairs</b>", 0), Section("Events", 37)),
        speakers=(Marked(0, 36, "Ann"), Marked(37, 57, "Bob")),
        times=(Marked(37, 57, (65.0, 70.0)),),
    )
    other = page.context.new_page()
    other.set_content("".join(model.page(document, per_section=True)))
    for headings in (".summary h4", ".text h3"):
        assert other.locator(headings).all_text_contents() == ["<b>Repairs</b>", "Events"]
    assert other.locator(".summary li").all_text_contents() == [
        "Ann: The roof leaks.",
        "Ann: It needs new slates.",
        "Bob: The fair is in June. 0:01:05",
    ]
    bar = other.locator(".map").bounding_box()
    ticks = [tick.bounding_box()["x"] - bar["x"] for tick in other.locator(".map a").all()]
    assert ticks == pytest.approx([bar["width"] * at / len(text) for at in (0, 16, 37)], abs=2)
    other.locator(".map a").last.click()
    assert other.locator(":target").text_content() == "The fair is in June."


def test_a_narrow_screen_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 320, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


FIRST, LAST = "Rain kept the ferries in port.", "Harwick won by forty points."
LONG = "\n\n".join([FIRST, MARKUP, *["Nothing else happened."] * 60, LAST])
CLAIMS = [LAST, "Rain kept the ferries in port as Harwick won by 50 points.", "Owls hoot.", MARKUP]


@pytest.fixture(scope="module")
def checked(tmp_path_factory, browser):
    folder = tmp_path_factory.mktemp("checked")
    sources = [{"id": "a", "text": LONG}, {"id": "b", "text": FIRST}]
    outputs = [{"id": "a", "headline": FIRST, "summary": CLAIMS}, {"id": "b", "summary": FIRST}]
    files = f"{write_jsonl(folder / 's.jsonl', sources)} {write_jsonl(folder / 'o.jsonl', outputs)}"
    page = browser.new_page()
    page.set_content(run(f"ctrlsum check --format html --sources {files}").out)
    return page


def test_the_keyboard_and_the_pointer_mark_a_claims_evidence(checked):
    evidence = [[FIRST], [LAST], [FIRST, LAST], [], [MARKUP]]
    marked = checked.locator(".picked")
    assert marked.count() == 0
    for wanted in evidence:
        checked.keyboard.press("Tab")
        assert marked.all_text_contents() == wanted
    checked.keyboard.press("Escape")
    assert marked.count() == 0
    for number in (2, 0, 1):
        checked.locator(".claim").nth(number).hover()
        assert marked.all_text_contents() == evidence[number]
    playwright.expect(marked).to_be_in_viewport()
    checked.locator(".claim").last.hover()
    assert checked.locator("article").last.locator(".picked").count() == marked.count() == 1


def test_weak_claims_are_flagged_in_words_and_text_stays_text(checked):
    assert checked.locator(".weak .words").all_text_contents() == CLAIMS[1:3]
    assert "Weak" in (flag := checked.locator(".weak small").first.text_content())
    assert "not in the source: 50" in flag
    assert checked.locator(".text").first.text_content() == LONG
    assert checked.locator("img").count() == 0
    checked.set_viewport_size({"width": 320, "height": 640})
    assert checked.evaluate("document.documentElement.scrollWidth") <= 320


def test_a_writers_three_outputs_are_shown_with_or_without_support(browser):
    summary = Summary([FIRST], category="<i>news", category_probability=0.914, headline=LAST)
    page = browser.new_page()
    page.set_content("".join(writer_page([(Document("a", LONG, {}, ""), summary)])))
    assert page.locator(".label").text_content() == "<i>news · 91%"
    assert page.locator(".words").all_text_contents() == [LAST, FIRST]
    assert page.locator(".claim").count() == 0
