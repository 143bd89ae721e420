"""The page of `ctrlsum summarize --format html`, in a real browser."""

import shutil

import pytest

import ctrlsum_plugin
from commands import ROOT, run
from ctrlsum_plugin.core.document import Document, Marked, Section

playwright = pytest.importorskip("playwright.sync_api")
BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH")
MARKUP = "The sign said </script><img src=x onerror=alert(1)> & {{ 7*7 }} " + "w" * 200 + "."
TEXT = (ROOT / "examples/sample/article.txt").read_text(encoding="utf-8") + "\n" + MARKUP


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "summary.html"
    path.write_text(
        run("ctrlsum summarize --format html --precision fp32", TEXT).out, encoding="utf-8"
    )
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=BROWSER).new_context(offline=True).new_page()
        page.goto(path.as_uri())
        yield page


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
