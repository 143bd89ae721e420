from pathlib import Path

import pytest
from one_article import PARAGRAPHS

from ctrlsum_plugin.core.document import prose_of

A, B, C, D = (f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
OTHER = "<p>Anyone who has waited for that boat in the rain will be glad of the bridge, I say.</p>"


def prose(document):
    return list(filter(None, prose_of(document).split("\n\n")))


@pytest.fixture
def page(document):
    return lambda body: document("a.html", f"<html><body>{body}</body></html>")


@pytest.mark.parametrize("tag", ["code", "time", "kbd", "abbr", "label", "math", "button", "x-new"])
def test_inline_elements_keep_their_words(page, tag):
    found = page(f"<article>{A}<p>It left at <{tag}>noon</{tag}> that day.</p>{B}</article>")
    assert "It left at noon that day." in found.text


@pytest.mark.parametrize(
    "body",
    [
        f"<article>{A}{B}</article><div>Advertisement</div><article>{C}{D}</article>",
        f"<div class='post-content'>{A}</div><div class='rest'>{B}{C}{D}</div>",
        f"<div class='cookie-bar'>{OTHER}</div><aside>{A}{B}{C}{D}</aside>",
        f"<div class='with-sidebar'><div class='text'>{A}{B}{C}{D}</div></div>",
        f"<form><main><section>{A}{B}</section><section>{C}{D}</section></main></form>",
        f"<article>{A}{B}{C}{D}</article><div id='comments'>{OTHER * 30}</div>",
        f'<article>{A}{B}<odd"tag></odd"tag>{C}{D}</article>',
        f"<div class='tag-caption-contest category-credit'>{A}{B}{C}{D}</div>",
        f"{A}{B}</body></html>{C}{D}",
        f"<div role=tabpanel>{A}{B}{C}</div><div role=tabpanel hidden>{D}</div>",
        f"<article>{A}{B}<div class='related-work'>{C}</div>{D}</article>",
        f"<article>{A}{B}{C}<div id='related-work'>{D}</div></article>",
        "<pre>{}</pre>".format("\n\n".join(PARAGRAPHS)),
    ],
    ids=range(13),
)
def test_all_of_the_article_is_read_and_no_more(page, body):
    assert prose(page(body)) == PARAGRAPHS


@pytest.mark.parametrize(
    "clutter",
    [
        "<div class='pull-quote'><p>A sad day for the town.</p></div>",
        "<blockquote>“He would miss the gulls more than the passengers.”</blockquote>",
        "<p>Half the town came down to the quay</p>",
        "<p>READ MORE: <a href='/b'>Will the bridge be ready?</a></p>",
        "<p>Lesen Sie auch:</p><ul><li><a href='/b'>Die Brücke ist fertig.</a></li></ul>",
        "<p>Related: Bridge opens to traffic</p>",
        "<p hidden>Thank you for signing up.</p>",
        "<pre>for boat in boats: sail(boat). stop(boat).</pre>",
    ],
    ids=range(8),
)
def test_clutter_in_an_article_is_left_out(page, clutter):
    assert prose(page(f"<article>{A}{B}{clutter}{C}{D}</article>")) == PARAGRAPHS


@pytest.mark.parametrize(
    "paragraph",
    [
        "<blockquote><p>“I shall not miss the winters,” he said.</p></blockquote>",
        "<p>More people came than in 1961 – far more.</p>",
        "<p>The board <a href='/r'>published a long report on the matter</a> in May.</p>",
        "<p>More importantly: the river floods.</p>",
        "<p><a href=a>Paris</a> is the <a href=b>capital</a> of <a href=c>the Republic</a>.</p>",
        "<table><tr><td>40</td><td>A budget is due in March.</td></tr></table>",
        "<p>Related work began in May.</p>",
    ],
)
def test_what_only_resembles_clutter_stays(page, paragraph):
    assert len(page(f"<article>{A}{B}{paragraph}{C}{D}</article>").text.split("\n\n")) == 5


def test_captions_are_marked(page):
    found = page(f"<article>{A}<figure><figcaption>The quay.</figcaption></figure>{B}</article>")
    assert [found.text[mark.start : mark.end] for mark in found.captions] == ["The quay."]


def test_prose_that_is_left_out_draws_a_note(page):
    found = page(f"<article>{A}{B}{C}{D}</article><div><div><div>{OTHER * 8}</div></div></div>")
    assert "Anyone" not in prose_of(found) and "of the page's prose was left out" in found.notes[0]


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ('<meta charset="koi8-r">', "koi8-r", "Паром ушёл."),
        (
            '<meta http-equiv="Content-Type" content="text/html; charset=euc-kr">',
            "cp949",
            "똠방 배.",
        ),
        ('<meta charset="iso-8859-1">', "cp1252", "It’s a café."),
        ('<meta charset="iso-2022-jp">', "iso-2022-jp", "船が出た。"),
        ('<meta charset="windows-1251">', "utf-8", "Паром ушёл."),
        ('<meta charset="windows-1251">', "utf-16", "Паром ушёл."),
        ('<meta charset="nonsense">', "utf-8", "It sailed."),
        ('<meta charset="utf-8">', "cp1252", "It’s a café, Zoë."),
        ('<!-- <meta charset="koi8-r"> --><meta charset="gb2312">', "gb18030", "船开了。"),
        (f"<script>{'x = 1;' * 3000}</script><meta charset=latin2>", "iso-8859-2", "Łódź śpi."),
    ],
    ids=range(10),
)
def test_the_declared_charset_holds_unless_the_page_is_unicode(
    document, declaration, encoding, text
):
    content = f"<html><head>{declaration}</head><body><p>{text}</p></body></html>"
    assert document("a.html", content.encode(encoding)).text == text


@pytest.mark.parametrize(
    "lines",
    [
        ["ห้องสมุดเปิดอีกครั้งเมื่อวันจันทร์หลังจากซ่อมหลังคา" + end for end in "กขค"],
        ["کشتی صبح روانہ ہوئی۔", "مسافر خوش تھے۔", "شام کو بارش ہوئی۔"],
        ["This release is small.", "Fixed a crash when the window is closed"],
        ["ferry off today", "back on monday"],
    ],
    ids=["Thai", "Urdu", "notes", "notice"],
)
def test_an_article_needs_no_full_stops(page, lines):
    article = "".join(f"<p>{line}</p>" for line in lines)
    found = page(f"<article>{article}</article><footer>Copyright 2020.</footer>")
    assert prose(found) == lines


@pytest.mark.parametrize("declaration", [b"", b"<meta charset=utf-8>"])
def test_a_stray_byte_costs_one_character(document, declaration):
    content = declaration + "<p>Zoë’s café costs ".encode() + b"\xa3 5.</p>"
    assert document("a.html", content).text == "Zoë’s café costs \ufffd 5."


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (f"<article>{A}{B}<footer>{OTHER}</footer></article>", "sidebar"),
        (f"<div>{A}<aside>{OTHER}</aside>{B}</div>", "sidebar"),
        (f"<div role=alert>{OTHER}</div><article>{A}{B}</article>", "sidebar"),
        (f"<article>{A}{B}</article><footer>{OTHER}</footer>", "boilerplate"),
        (f"<aside>{OTHER}</aside>{A}{B}", "boilerplate"),
        (f"<div class=cookie-bar>{OTHER}</div>{A}{B}", "boilerplate"),
        (f"<article>{A}{B}<div class=related-party>{OTHER}</div></article>", "footnote"),
        (f"<nav>{OTHER}</nav><nav><article>{A}{B}{C}{D * 9}</article>", "boilerplate"),
    ],
    ids=range(8),
)
def test_what_stands_beside_the_article_is_kept_with_its_kind(page, body, kind):
    found = page(body)
    [mark] = found.kinds
    assert (f"<p>{found.text[mark.start : mark.end]}</p>", mark.value) == (OTHER, kind)


def test_control_characters_and_endless_powers_end_in_no_traceback(page, refusal):
    assert page("<p style='font-family: serif'>It&#1;sank.&#xFFFE;</p>").text == "It sank."
    assert "nested deeper" in refusal("a.html", "<p>1" + "<sup>2" * 250)


def test_an_unlinked_figure_is_no_signpost(page):
    found = page(f"<article>{A}{B}<p>More: 40 hurt</p>{C}{D}</article>")
    assert [mark.value for mark in found.kinds] == ["heading"]


@pytest.mark.parametrize(
    ("link", "is_obeyed"),
    [
        *(("./My%20page_files/a.css?v=2", True), ("My page-Dateien/a.css", True)),
        *(("a.css", False), ("Other_files/a.css", False), ("My page_files/../a.css", False)),
        *(("My page_files/link.css", False), ("My page_files/gone.css", False)),
        ("My page_files/a.css' media='print", False),
    ],
)
def test_only_the_sheets_saved_with_a_page_are_obeyed(document, save, link, is_obeyed):
    for folder in (".", "My page_files", "My page-Dateien", "Other_files"):
        save(f"{folder}/a.css", "\ufeff.old { display: none }\f")
    Path("My page_files/link.css").symlink_to("../a.css")
    markup = f"<link rel=stylesheet href='{link}'><p>It is <b class=old>not</b> safe.</p>"
    assert document("My page.html", markup).text == f"It is {'not ' * (not is_obeyed)}safe."


def test_hidden_prose_draws_a_note(page):
    found = page(f"<article>{A}{B}{C}<div style='display: none'>{D}</div></article>")
    assert "of the page's prose is hidden" in found.notes[0]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (
            "<p>It left.<sup><a href=#a>1</a>,<a href=#b>2</a></sup> It sank.<sup>3-5</sup></p>",
            "It left. It sank.",
        ),
        ("<p>It had 10<sup>6</sup> rivets on 9 m<sup>2</sup>.</p>", "It had 10^6 rivets on 9 m^2."),
        (
            "<div id=consent><p>You may withdraw it at any time.</p></div>",
            "You may withdraw it at any time.",
        ),
        (
            "<p>It had 4 miles<sup>2</sup> at 2 mol<sup>-1</sup>.</p>",
            "It had 4 miles^2 at 2 mol^-1.",
        ),
        ("<p>More exactly: the fares rose by 20%</p>", "More exactly: the fares rose by 20%"),
        (
            "<aside><aside role=doc-footnote><p>It was built in 1961.</p></aside></aside>",
            "It was built in 1961.",
        ),
    ],
)
def test_what_stands_inside_an_article_is_read_as_it_is_meant(page, written, read):
    found = page(f"<article>{A}{B}{written}{C}{D}</article>")
    assert found.text.split("\n\n") == [*PARAGRAPHS[:2], read, *PARAGRAPHS[2:]]
