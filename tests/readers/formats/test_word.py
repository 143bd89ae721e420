import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from one_article import saved

LONG = "A cell that holds a whole paragraph is prose, as in a form that is laid out in a table."


def with_body(xml):
    file = docx.Document()
    file.element.body.insert(0, parse_xml(f"<w:sdt {nsdecls('w')}>{xml}</w:sdt>"))
    return saved(file)


def with_part(name, content):
    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(with_body(""))) as old,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for each in {*old.namelist(), name}:
            new.writestr(each, content if each == name else old.read(each))
    return result.getvalue()


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_tracked_changes_are_accepted_and_hidden_text_is_not_read(document):
    runs = (
        f"{run('It sailed ')}<w:del>{run('late')}</w:del><w:ins>{run('early')}</w:ins>"
        f"{run(' (check)', '<w:vanish/>')}<w:hyperlink>{run(' for home.')}</w:hyperlink>"
    )
    assert document("a.docx", with_body(f"<w:p>{runs}</w:p>")).text == "It sailed early for home."


def test_styles_tables_and_running_heads(document):
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = "Harbour News"
    file.styles.add_style("Mine", 1).base_style = file.styles["Heading 2"]
    file.styles.add_style("toc 1", 1)
    file.add_paragraph("Boats 1", "toc 1")
    file.add_paragraph("It rained.")
    file.add_paragraph("Boats", "Mine")
    file.add_paragraph("The quay.", "Caption")
    file.add_paragraph().add_run("Costs").bold = True
    for cell, text in zip(file.add_table(1, 2).rows[0].cells, ("40", LONG), strict=True):
        cell.text = text
    found = document("a.docx", saved(file))
    assert found.text.split("\n\n") == ["It rained.", "The quay.", LONG]
    assert [(each.heading, each.level) for each in found.sections] == [("Boats", 1), ("Costs", 2)]
    assert [found.text[mark.start : mark.end] for mark in found.captions] == ["The quay."]


def test_text_boxes_and_footnotes_are_set_aside_as_captions(document):
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('Boxed.')}</w:p></w:txbxContent></w:pict></w:r>"
    found = document("a.docx", with_body(f"<w:p>{run('It ')}{box}{run('sank.')}</w:p>"))
    assert found.text == "It sank.\n\nBoxed." and found.captions[0].start == 10
    notes = f"<w:footnotes {nsdecls('w')}><w:footnote><w:p>{run('Note.')}</w:p></w:footnote>"
    found = document("a.docx", with_part("word/footnotes.xml", notes + "</w:footnotes>"))
    assert found.text == "Note." and found.captions


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"\xd0\xcf\x11\xe0", "locked"),
        (lambda: with_body("")[:-100], "not a Word document, or damaged"),
        (
            lambda: with_part("word/document.xml", "<a>" * 300),
            "nested deeper than the limit of 256",
        ),
        (lambda: with_part("word/document.xml", "<a/>" * 2_000_001), "more than the limit of 2,0"),
        (
            lambda: with_part("word/document.xml", " " * (65 << 20)),
            "expands to more than the limit",
        ),
    ],
)
def test_what_cannot_be_read_is_named(refusal, content, cause):
    assert refusal("a.docx", content()).startswith(f"a.docx: {cause}")


def test_a_sentence_keeps_its_formula_and_signs_and_runs_over_a_break(document):
    half = "".join(f"<m:{a}><m:r><m:t>{n}</m:t></m:r></m:{a}>" for a, n in (("num", 1), ("den", 2)))
    content = (
        f"<w:r><w:t xml:space='preserve'>A film of </w:t></w:r><m:oMath><m:f>{half}</m:f></m:oMath>"
        "<w:r><w:tab/><w:sym w:font='Symbol' w:char='F06D'/>"
        "<w:t>m was measured on the hull of the ferry by</w:t><w:br/><w:t>Ann Lee.</w:t></w:r>"
    )
    file, saved = docx.Document(), io.BytesIO()
    for xml in (f"<w:altChunk {nsdecls('w')}/>", f"<w:p {nsdecls('w', 'm')}>{content}</w:p>"):
        file.element.body.insert(0, parse_xml(xml))
    file.save(saved)
    found = document("a.docx", saved.getvalue())
    assert found.text == "A film of 1/2 μm was measured on the hull of the ferry by Ann Lee."
    assert "embedded document was not read" in found.notes[0]


def test_raised_citations_and_struck_words_go_and_a_power_gets_its_sign(document):
    up = '<w:vertAlign w:val="superscript"/>'
    runs = [run("It left."), run("1,", up), run("2", up), run(" It had 10"), run("6", up)]
    runs += [run(" bolts", "<w:strike/>"), run(" rivets on 9 m"), run("2", up), run(".")]
    found = document("a.docx", with_body(f"<w:p>{''.join(runs)}</w:p>"))
    assert found.text == "It left. It had 10^6 rivets on 9 m2."
