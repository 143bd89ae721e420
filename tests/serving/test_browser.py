"""Each job of the served page, in a real browser."""

import shutil

import pytest
from serving.servers import served, until

import backbones
from commands import ROOT

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=120_000)
BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="no Chromium on PATH")]
ARTICLE = (ROOT / "examples/sample/article.txt").read_text(encoding="utf-8")
MARKUP = "The sign said </script><img src=x onerror=alert(1)> " + "w" * 200 + "."
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def tab():
    with playwright.sync_playwright() as driver:
        context = driver.chromium.launch(executable_path=BROWSER).new_context()
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(120_000)
        yield context.new_page()


@pytest.fixture
def page(tab, server):
    tab.goto(server.url)
    expect(tab.get_by_label("Sentences")).to_contain_text("Written")
    return tab


def shown(page):
    page.locator("article").first.wait_for()
    return page.locator(".words").all_text_contents()


def test_pasted_text_is_summarized_copied_and_saved_by_keyboard(page, server):
    def tab_to(target):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("target => document.activeElement.matches(target)", target):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to("#text")
    page.keyboard.insert_text(ARTICLE)
    tab_to("#amount")
    page.keyboard.press("2")
    page.keyboard.press("Enter")
    wanted = server.client.post("/summarize", json={"text": ARTICLE, "sentences": 2}).json()
    assert shown(page) == wanted["summary"]
    tab_to("#copy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Copied")
    text = "# Pasted text\n\n- {}\n- {}\n".format(*wanted["summary"])
    assert page.evaluate("navigator.clipboard.readText()") == text
    with page.expect_download() as download:
        tab_to("#save")
        page.keyboard.press("Enter")
    assert download.value.path().read_text(encoding="utf-8") == text
    for sentence in wanted["summary"]:
        tab_to(".claim")
        assert page.locator(".picked").all_text_contents() == [sentence]


def test_dropped_files_stay_text_on_a_dark_phone_and_nothing_else_is_fetched(page, server):
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    page.evaluate(DROP, [["<img src=x>.txt", MARKUP], ["b.md", "The *tide* rose."]])
    page.click("#go")
    assert shown(page) == [MARKUP, "The tide rose."]
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 30)")
    fetched = page.evaluate("performance.getEntriesByType('resource').map(each => each.name)")
    assert fetched and all(name.startswith(server.url) for name in fetched)
    page.set_viewport_size({"width": 1200, "height": 800})


def test_a_question_a_preference_and_a_share_reach_the_model(page):
    page.evaluate(DROP, [["a.csv", "id,text\necho,The tide rose.\n"]])
    page.get_by_label("Question").fill("Who paid?")
    page.get_by_label("Prefer").select_option("diversity")
    page.get_by_label("Unit").select_option("ratio")
    page.fill("#amount", "25")
    page.click("#go")
    wanted = [("about", "Who paid?"), ("control", "diversity"), ("ratio", 0.25)]
    expect(page.get_by_role("alert")).to_have_text(str(wanted))


def test_a_digest_names_each_sentences_file(page):
    files = [["a.txt", "The bridge closed on Monday."], ["a.txt", "Ferries will run every hour."]]
    page.evaluate(DROP, files)
    page.get_by_label("Make").select_option("together")
    page.click("#go")
    assert shown(page) == [text for _, text in files]
    assert page.locator(".claim small").all_text_contents() == ["a.txt", "a (2).txt"]
    page.locator(".claim").last.hover()
    assert page.locator(".picked").all_text_contents() == [files[1][1]]


def test_minutes_leave_out_the_options_that_they_do_not_take(page):
    # Another language is quoted, so no model is downloaded.
    turns = ["Anna: Die Brücke bleibt bis Ende Mai geschlossen.", "Ben: Dann nehmen wir die Fähre."]
    page.fill("#text", "\n".join(turns * 3))
    page.fill("#amount", "2")
    page.get_by_label("Make").select_option("minutes")
    page.click("#go")
    expect(page.locator(".topic").first).to_be_visible()
    page.locator("li .claim").first.hover()
    assert page.locator(".picked").first.text_content() in "".join(turns)


def test_a_pasted_summary_is_checked(page):
    page.get_by_role("button", name="Check a summary").click()
    page.fill("#text", ARTICLE)
    page.get_by_label("The summary to check").fill("The marsh cost 5 million pounds.")
    page.click("#go")
    expect(page.locator(".weak")).to_contain_text("not in the source: 5 million")
    page.locator(".weak").hover()
    assert "cost 4 million" in " ".join(page.locator(".picked").all_text_contents())


def test_errors_are_plain_and_a_table_can_name_its_column(page):
    page.click("#go")
    expect(page.get_by_role("alert")).to_have_text("Paste some text, or choose a file.")
    page.evaluate(DROP, [["a.csv", "x" * 1_000_001]])
    page.click("#go")
    expect(page.get_by_role("alert")).to_contain_text("limit of 1 MB")
    page.get_by_role("button", name="Remove a.csv").click()
    page.evaluate(DROP, [["a.csv", "id,story\n1,The tide rose.\n"]])
    page.click("#go")
    expect(page.get_by_role("alert")).to_contain_text("the field “Columns”")
    page.get_by_text("How it is read").click()
    page.get_by_label("Columns").fill("text=story")
    page.click("#go")
    assert shown(page) == ["The tide rose."]


def test_long_work_shows_its_progress_and_can_be_stopped(page, tmp_path):
    page.evaluate(DROP, [["a.csv", f"id,text\nwait:{tmp_path},The tide rose.\n"]])
    page.click("#go")
    until((tmp_path / "started").exists)
    expect(page.get_by_role("status")).to_have_text("Downloading a/b, once…")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    page.get_by_role("button", name="Stop").click()
    (tmp_path / "go").touch()
    expect(page.get_by_role("progressbar")).to_be_hidden()


@pytest.mark.fairseq
def test_a_token_opens_a_model_that_writes(tab, tmp_path, adapted_bart):
    token, text = "0123456789abcdef", backbones.TRIPS["test"][0]["text"]
    with served(tmp_path, "--model", adapted_bart.model, CTRLSUM_TOKEN=token) as server:
        tab.goto(server.url)
        tab.get_by_label("token").fill(token)
        tab.fill("#text", text)
        expect(tab.get_by_label("Sentences")).to_contain_text("Written")
        tab.click("#go")
        headers = {"Authorization": f"Bearer {token}"}
        wanted = server.client.post("/summarize", json={"text": text}, headers=headers).json()
        assert shown(tab) == [wanted["headline"], *wanted["summary"]]
        tab.goto("about:blank")
        tab.goto(f"{server.url}#token={token}")
        expect(tab.get_by_label("Sentences")).to_contain_text("Written")
        assert tab.url == server.url
