"""EPUB, and what the office formats have in common."""

import pytest
from office_files import book, deck, lines, links, open_document, part, slide, word, zipped

WIDE = "<w:tbl><w:tr><w:trPr><w:gridBefore w:val='9000000000'/></w:trPr></w:tr></w:tbl>"
LOCK = "<encryption><CipherReference URI='book/text/part%200.xhtml'/></encryption>"


def test_a_book_is_read_in_order_under_its_style_sheets(document):
    sheets = {
        "book/look.css": "@import url('more.css'); .up { vertical-align: super }",
        "book/more.css": ".draft { display: none } .old { text-decoration: line-through }",
    }
    first = '<h1>Ebb</h1><p><a id="a"/>It has <i class="old">not </i>10<span class="up">6</span> '
    first += 'shells<a epub:type="noteref" href="#n">1</a>.</p><p class="draft">No.</p>'
    first += '<aside epub:type="footnote" id="n">Or so.</aside>'
    second = '<h1>Flood</h1><p>It rose to 4<span epub:type="pagebreak">12</span> feet.<img/></p>'
    found = document("a.epub", book(first, second, parts=sheets))
    assert lines(found) == ["It has 10^6 shells.", "footnote| Or so.", "It rose to 4 feet."]
    assert [each.heading for each in found.sections] == ["Ebb", "Flood"]
    assert (found.title, found.language, found.notes) == ("Tides", "en", ("not read: pictures",))


@pytest.mark.parametrize("name", ["no suffix", "misnamed.docx"])
@pytest.mark.parametrize(
    "content",
    [
        deck(
            slide("<p:sp><p:txBody><a:p><a:r><a:t>It sailed.</a:t></a:r></a:p></p:txBody></p:sp>")
        ),
        open_document("<text:p>It sailed.</text:p>"),
        book("<p>It sailed.</p>"),
        rb"{\rtf1 It sailed.}",
    ],
    ids=["slides", "OpenDocument", "EPUB", "RTF"],
)
def test_a_format_is_told_by_its_content(document, name, content):
    assert document(name, content).text == "It sailed."


def test_a_book_may_hold_cdata(document):
    page = "<style><![CDATA[ p > i {display: none} ]]></style><p><![CDATA[5 <b]]><i>No.</i></p>"
    assert document("a.epub", book(page)).text == "5 <b"


def test_a_book_may_use_the_symbol_font(document):
    page = """<p>5 <span style="font-family: 'Symbol1'">m</span>m</p>"""
    assert document("a.epub", book(page)).text == "5 μm"


def test_an_entity_opens_no_other_file(refusal, save):
    secret = save("secret.txt", "The lowest price.").resolve()
    xml = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret}">]>' + part("w:document", "&e;")
    content = zipped({"_rels/.rels": links(officeDocument="a.xml"), "a.xml": xml})
    assert refusal("a.docx", content).startswith("a.docx: damaged")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pptx", lambda: b"\xd0\xcf\x11\xe0", "locked, or in Office's older format"),
        ("a.odt", lambda: zipped({"META-INF/manifest.xml": "<encryption-data/>"}), "locked"),
        ("a.epub", lambda: book("", parts={"META-INF/encryption.xml": LOCK}), "locked"),
        ("a.docx", lambda: word("")[:-100], "damaged"),
        ("a.docx", lambda: word("<a>" * 300), "nested deeper than the limit of 256"),
        ("a.docx", lambda: word("<a/>" * 2_000_001), "more than the limit of 2,000,000"),
        ("a.docx", lambda: word(" " * (65 << 20)), "expands to more than the limit"),
        (
            "a.docx",
            lambda: word("<c:chart r:id='chart'/>" * 70, chart=" " * (1 << 20)),
            "expands to more than the limit",
        ),
        ("a.docx", lambda: word(WIDE), "more than the limit of 2,000,000"),
        ("a.rtf", lambda: r"{\rtf1 It sai", "damaged, cut short"),
        ("a.rtf", lambda: r"{\rtf1" + "{" * 200, "nested deeper than the limit of 100"),
        ("a.rtf", lambda: r"{\rtf1\ansicpg99 a}", "unknown encoding: cp99"),
        ("a.msg", lambda: b"", "cannot read a .msg file; save it as .eml"),
        ("a.doc", lambda: b"", "cannot read a .doc file; save it as .docx"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(refusal, name, content, cause):
    assert refusal(name, content()).startswith(f"{name}: {cause}")
