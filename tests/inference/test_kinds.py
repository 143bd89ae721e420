"""How the selector, the writer's brief, the checker and the page treat each kind of text."""

import lxml.html
import pytest

import ctrlsum_plugin
from commands import ROOT
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.inference.writing.briefs import of_selection
from ctrlsum_plugin.inference.writing.options import GenerationOptions

ROW = "Vessel: Tern; Inspection: Failed in May; Repair bill: 90,000 pounds"
WARNING = "Warning: do not walk on the marsh at high tide, because three people have drowned there."
EXTRAS = """<h2>Fleet</h2><table><tr><th>Vessel<th>Inspection<th>Repair bill
<tr><td>Gull<td>Passed<td>None<tr><td>Tern<td>Failed in May<td>90,000 pounds</table>
<pre><code>marsh --flood</code></pre>
<nav>Subscribe to our newsletter today.</nav><nav>Marsh</nav><h2>End</h2>"""


@pytest.fixture(scope="module")
def selector():
    return ctrlsum_plugin.load()


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    page = (ROOT / "tests/readers/samples/markup/aside.html").read_text(encoding="utf-8")
    path = tmp_path_factory.mktemp("kinds") / "a.html"
    path.write_text(page.replace("</article>", f"{EXTRAS}</article>"), encoding="utf-8")
    return next(iter(ctrlsum_plugin.read(path)))


@pytest.mark.parametrize(
    ("about", "sentence"),
    [
        *(("the failed inspection", ROW), ("people who drowned", WARNING)),
        ("the newsletter", "Subscribe to our newsletter today."),
    ],
)
def test_a_topic_finds_text_of_any_kind(selector, document, about, sentence):
    assert selector.summarize(document, about=about, sentences=1).sentences == [sentence]


def test_a_topic_brings_in_no_boilerplate_that_is_beside_it(selector, document):
    picks = selector.summarize(document, about="to the marsh", sentences=100).sentences
    assert not {"Marsh", "Subscribe to our newsletter today."} & set(picks)


def test_only_a_long_summary_goes_beyond_the_body_and_none_to_boilerplate(selector, document):
    assert not {ROW, WARNING} & set(selector.summarize(document, sentences=10).sentences)
    whole = selector.summarize(document, sentences=100)
    assert {ROW, WARNING, "marsh --flood"} < set(whole.sentences) and "Subscribe" not in whole.text


def test_a_writers_brief_is_prose_even_under_a_topic(selector, document):
    options = GenerationOptions(Request(about="the failed inspection"), False, None, None, False)
    brief = of_selection(document, options, selector, 400)
    assert WARNING in brief.document_text and "Tern" not in " ".join(
        [brief.document_text, *brief.chunks]
    )


def test_the_page_shows_every_kind_and_ties_a_claim_to_a_heading(document):
    start = document.sections[0].start
    spans = [[0, 0], [start, start]]
    support = {"summary": [{"score": 0.9, "offsets": spans, "missing": []}]}
    summary = Summary(sentences=["The marsh has a fleet."], support=support)
    page = lxml.html.fromstring("".join(writer_page([(document, summary)])))
    cited = page.xpath("//*[@data-number][contains(//@data-evidence, @data-number)]/text()")
    assert cited == ["Marsh", "Fleet"]
    text = page.find_class("text")[0].text_content()
    assert all(words in text for words in (ROW, WARNING, "Subscribe", "End"))
