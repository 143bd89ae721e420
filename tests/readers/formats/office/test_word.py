import json
from pathlib import Path

import docx
import pytest
from office_files import lines, word
from one_article import saved

from commands import ROOT

SAMPLES = Path(__file__).with_name("samples")
UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
WHITE = '<w:color w:val="FFFFFF"/>'


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, look=""):
    inside = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f"<w:p><w:pPr>{look}</w:pPr>{inside}</w:p>"


def style(name, look="", base=""):
    inside = f'<w:name w:val="{name}"/><w:basedOn w:val="{base}"/><w:rPr>{look}</w:rPr>'
    return f'<w:style w:styleId="{name}">{inside}</w:style>'


def math(tag, settings="", **parts):
    inside = "".join(
        f"<m:{name}>{text if '<' in text else f'<m:r><m:t>{text}</m:t></m:r>'}</m:{name}>"
        for name, text in parts.items()
    )
    return f"<m:{tag}><m:{tag}Pr>{settings}</m:{tag}Pr>{inside}</m:{tag}>"


def row(*cells, look=""):
    cells = (each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{look}</w:trPr>{''.join(cells)}</w:tr>"


def cell(text, look=""):
    return f"<w:tc><w:tcPr>{look}</w:tcPr>{paragraph(text)}</w:tc>"


def box(text):
    return f"<v:textbox><w:txbxContent>{paragraph(text)}</w:txbxContent></v:textbox>"


STYLES = style("Secret", "<w:vanish/>") + style("Child", base="Secret") + style("Up", UP)
STYLES += style("Shown", '<w:vanish w:val="0"/>', "Secret") + style("Loop", base="Loop")


def test_the_samples_come_back_as_their_rules_say(ctrlsum):
    rules = json.loads((SAMPLES / "expected.json").read_bytes())
    files = " ".join(str(SAMPLES / name) for name in rules)
    model = ROOT / "tests/stored/format-1/models/feature_selector"
    printed = ctrlsum(f"summarize {files} --sentences 100 --model {model} --format jsonl")
    for line, rule in zip(printed.splitlines(), rules.values(), strict=True):
        sentences = json.loads(line)["summary"]
        assert [text for text in rule["has"] if text not in " ".join(sentences)] == []
        assert [text for text in rule.get("lacks", ()) if text in " ".join(sentences)] == []
        assert rule.get("sentence", sentences[0]) in sentences


@pytest.mark.parametrize(
    "unseen",
    [
        *(run("not ", f"<w:{name}/>") for name in ("vanish", "strike", "dstrike")),
        run("not ", '<w:rStyle w:val="Child"/>'),
        run("not ", WHITE),
        run("not ", '<w:color w:val="FEFEFE"/>'),
        run("not ", WHITE + '<w:highlight w:val="none"/>'),
        run("not ", '<w:highlight w:val="black"/>'),
        run("not ", '<w:color w:val="C00000"/><w:shd w:val="clear" w:fill="C00000"/>'),
        run("not ", '<w:sz w:val="2"/>'),
        f"<w:r><w:pict><v:shape>{box(run('Not.', WHITE))}</v:shape></w:pict></w:r>",
        f"<w:del>{run('not ')}</w:del>",
        f"<w:moveFrom>{run('not ')}</w:moveFrom>",
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('not ')}</w:sdtContent>"
        "</w:sdt>",
        "<w:r><w:instrText>MERGEFIELD not</w:instrText><w:commentReference w:id='1'/></w:r>",
        "<w:r><w:rPr><w:vanish/></w:rPr><w:footnoteReference w:id='1'/></w:r>",
        f"<w:r><w:pict><v:shape style='visibility: hidden'>{box('Not.')}</v:shape></w:pict></w:r>",
        f"<w:r><wp:anchor><wp:docPr hidden='1'/>{box('Not.')}</wp:anchor></w:r>",
        "<w:r><w:fldChar w:fldCharType='begin'/><w:fldChar w:fldCharType='begin'/>"
        "<w:fldChar w:fldCharType='separate'/><w:t>not </w:t><w:fldChar w:fldCharType='end'/>"
        "<w:fldChar w:fldCharType='separate'/><w:fldChar w:fldCharType='end'/></w:r>",
        "<m:oMath><m:r><w:rPr><w:strike/></w:rPr><m:t>x</m:t></m:r></m:oMath>",
    ],
)
def test_what_a_person_does_not_see_is_not_read(document, unseen):
    note = f"<w:footnote w:id='1'>{paragraph('Not this.')}</w:footnote>"
    content = word(paragraph("It has ", unseen, "sailed."), styles=STYLES, footnotes=note)
    assert document("a.docx", content).text == "It has sailed."


@pytest.mark.parametrize(
    "seen",
    [
        f"<w:ins>{run('not ')}</w:ins>",
        f"<w:hyperlink>{run('not ')}</w:hyperlink>",
        f"<w:sdt><w:sdtPr/><w:sdtContent>{run('not ')}</w:sdtContent></w:sdt>",
        run("not ", '<w:strike w:val="false"/>'),
        run("not ", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>"),
        run("not ", WHITE + '<w:shd w:val="clear" w:fill="000080"/>'),
        run("not ", '<w:shd w:val="clear" w:fill="000000"/>'),
        run("not ", '<w:u w:val="single" w:color="FFFFFF"/><w:bdr w:val="none" w:sz="0"/>'),
        run("not ", WHITE + "<w:outline/>"),
        *(run("not ", f'<w:rStyle w:val="{name}"/>') for name in ("Shown", "Loop")),
    ],
)
def test_what_a_person_sees_is_read(document, seen):
    content = word(paragraph("It has ", seen, "sailed."), styles=STYLES)
    assert document("a.docx", content).text == "It has not sailed."


def test_white_text_in_a_table_is_read_only_where_the_cell_is_dark(document):
    navy = '<w:shd w:val="clear" w:fill="000080"/>'
    head = f'<w:tblStylePr w:type="firstRow"><w:tcPr>{navy}</w:tcPr></w:tblStylePr>'
    rows = row(run("Boat", WHITE), run("Crew", WHITE), run("Fare", WHITE))
    rows += row("Tern", cell(run("4", WHITE), navy), run("900", WHITE))
    table = f'<w:tbl><w:tblPr><w:tblStyle w:val="Dark"/></w:tblPr>{rows}</w:tbl>'
    found = document("a.docx", word(table, styles=f'<w:style w:styleId="Dark">{head}</w:style>'))
    assert lines(found) == ["table| Boat: Tern; Crew: 4", "table| Fare"]
    assert found.notes == ("not read: text that is tiny, covered or of the colour behind it",)


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (("10", run("−", UP), run("6", UP)), "10^−6"),
        (("10", run("6", '<w:rStyle w:val="Up"/>')), "10^6"),
        (("10", run("6", '<w:position w:val="6"/>')), "10^6"),
        (("10", run("6", '<w:position w:val="0.05in"/>')), "10^6"),
        (("101", run("2", DOWN), " and CO", run("2", DOWN)), "101_2 and CO2"),
        (("as reported.", run("1,", UP), run("2", UP)), "as reported."),
        (("25", "<w:r><w:footnoteReference w:id='9'/></w:r>", " men"), "25 men"),
        (("5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "m"), "5 μm"),
        (("<w:r><w:sym w:font='Symbol' w:char='00B3'/></w:r>", "5"), "≥5"),
        (("<w:r><w:sym w:font='Wingdings' w:char='F0FE'/></w:r>", " paid"), "☑ paid"),
        (('<w:r><w:instrText>SYMBOL 177 \\f "Symbol"</w:instrText></w:r>', "2"), "±2"),
        (("<w:r><w:sym w:font='Wingdings' w:char='F0A7'/><w:tab/></w:r>", "a point"), "a point"),
        (("2", f"<m:oMath>{math('f', num='3', den='4')}</m:oMath>"), "2 3/4"),
    ],
)
def test_no_number_or_sign_changes(document, runs, expected):
    assert document("a.docx", word(paragraph(*runs), styles=STYLES)).text == expected


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (math("f", num="a+b", den="2"), "(a+b)/2"),
        (math("rad", e="16"), "√16"),
        (math("rad", deg="3", e="x+1"), "∛(x+1)"),
        (math("sSup", e="2", sup="n+1"), "2^(n+1)"),
        (math("sSup", e="10", sup="2") + math("sSub", e="5", sub="i"), "10^2 5_i"),
        (math("sSup", e=math("f", num="1", den="2"), sup="3"), "(1/2)^3"),
        (math("sSup", e="45", sup="∘"), "45°"),
        (math("d", "<m:begChr m:val='|'/><m:endChr m:val='|'/>", e="x"), "|x|"),
        (math("nary", "<m:chr m:val='∑'/>", sub="k=1", sup="9", e="k"), "∑_(k=1)^9 k"),
        (math("func", fName="sin", e="x"), "sin x"),
    ],
)
def test_an_equation_is_written_on_one_line(document, xml, expected):
    content = word(paragraph(f"<m:oMathPara><m:oMath>{xml}</m:oMath></m:oMathPara>"))
    assert document("a.docx", content).text == expected


def test_boxes_notes_and_running_heads_keep_out_of_the_sentence(document):
    twice = "".join(f"<mc:{name}>{box('Boxed.')}</mc:{name}>" for name in ("Choice", "Fallback"))
    marks = f"<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>"
    marks += "<w:r><w:footnoteReference w:id='1'/></w:r>"
    body = paragraph("The ferry ", marks, "sank.") + paragraph("All swam.")
    body += "<w:sectPr><w:headerReference w:type='default' r:id='hdr'/></w:sectPr>"
    note = f"<w:footnote w:id='1'>{paragraph('At 10', run('3', UP), ' feet.')}</w:footnote>"
    assert lines(document("a.docx", word(body, footnotes=note, hdr=paragraph("News")))) == [
        "The ferry sank.",
        "sidebar| Boxed.",
        "All swam.",
        "footnote| At 10^3 feet.",
        "boilerplate| News",
    ]


def test_a_deleted_end_of_paragraph_joins_two(document):
    body = paragraph("It sailed ", look="<w:rPr><w:del/></w:rPr>") + paragraph("Monday.")
    assert document("a.docx", word(body)).text == "It sailed Monday."


def test_a_forms_answers_are_read(document):
    entries = "".join(f"<w:listEntry w:val='{name}'/>" for name in ("Hull", "Leith"))
    port, ticked, blank = (
        f"<w:r><w:fldChar><w:ffData>{xml}</w:ffData></w:fldChar></w:r>"
        for xml in (
            f"<w:ddList><w:result w:val='1'/>{entries}</w:ddList>",
            "<w:checkBox><w:default w:val='0'/><w:checked/></w:checkBox>",
            "<w:checkBox><w:default w:val='1'/><w:checked w:val='0'/></w:checkBox>",
        )
    )
    body = paragraph("Port: ", port, ", insured ", ticked, ", sold ", blank)
    assert document("a.docx", word(body)).text == "Port: Leith, insured ☒, sold ☐"


def test_each_cell_is_read_under_its_own_header(document):
    wide = "<w:gridSpan w:val='2'/>"
    blank = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{cell('Click')}"
    rows = (
        row(cell("Tickets sold", "<w:gridSpan w:val='3'/>")),
        row(cell("Boat", "<w:vMerge w:val='restart'/>"), cell("Fare", wide)),
        row(cell("", "<w:vMerge/>"), "Adult", "Child"),
        row(cell("Tern", "<w:vMerge w:val='restart'/>"), "9", "4"),
        row("Gone", "1", "1", look="<w:del/>"),
        f"<w:tr>{cell('', '<w:vMerge/>')}{blank}</w:sdtContent></w:sdt>{cell('5')}</w:tr>",
        row("7", "3", look="<w:gridBefore w:val='1'/>"),
    )
    assert document("a.docx", word(f"<w:tbl>{''.join(rows)}</w:tbl>")).text.split("\n\n") == [
        "Tickets sold",
        "Boat: Tern; Fare Adult: 9; Fare Child: 4",
        "Boat: Tern; Fare Child: 5",
        "Fare Adult: 7; Fare Child: 3",
    ]


def test_a_forms_second_row_is_not_taken_for_headers(document):
    rows = row("Ports", cell("All", "<w:gridSpan w:val='2'/>")) + row("North", "Hull", "Leith") * 2
    assert document("a.docx", word(f"<w:tbl>{rows}</w:tbl>")).text.count("Leith") == 2


def test_list_items_keep_the_numbers_that_word_shows(document):
    levels = "".join(
        f"<w:lvl w:ilvl='{n}'><w:start w:val='{start}'/><w:numFmt w:val='{form}'/>"
        f"<w:lvlText w:val='{text}'/></w:lvl>"
        for n, (start, form, text) in enumerate(
            [(13, "upperRoman", "%1."), (1, "lowerLetter", "%1(%2)"), (1, "bullet", "o")]
        )
    )
    numbering = (
        f"<w:abstractNum w:abstractNumId='5'>{levels}</w:abstractNum>"
        "<w:num w:numId='1'><w:abstractNumId w:val='5'/></w:num>"
        "<w:num w:numId='2'><w:abstractNumId w:val='5'/>"
        "<w:lvlOverride w:ilvl='0'><w:startOverride w:val='4'/></w:lvlOverride></w:num>"
    )
    items = [(1, 0), (1, 1), (1, 2), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    body = "".join(
        paragraph("Go.", look=f"<w:numPr><w:ilvl w:val='{n}'/><w:numId w:val='{key}'/></w:numPr>")
        for key, n in items
    )
    found = lines(document("a.docx", word(body, numbering=numbering)))
    labels = ["XIII.", "XIII(a)", "", "XIII(b)", "XIV.", "XIV(a)", "IV.", "V."]
    assert found == [f"{label} Go.".strip() for label in labels]


def test_styles_give_headings_and_kinds(document):
    file = docx.Document()
    file.styles.add_style("Mine", 1).base_style = file.styles["Heading 2"]
    for name in ("toc 1", "Source Code", "Dress Code"):
        file.add_paragraph(f"In {name}.", file.styles.add_style(name, 1))
    file.add_paragraph("Boats", "Mine")
    file.add_paragraph("The quay.", "Caption")
    file.add_paragraph().add_run("Costs").bold = True
    file.add_comment(file.add_paragraph("They rose.").runs, "Too much?")
    found = document("a.docx", saved(file))
    assert [(each.heading, each.level) for each in found.sections] == [("Boats", 1), ("Costs", 2)]
    assert lines(found) == [
        "code| In Source Code.",
        "In Dress Code.",
        "caption| The quay.",
        "heading| Costs",
        "They rose.",
        "boilerplate| In toc 1.",
    ]


def test_a_sentence_runs_over_a_line_break(document):
    body = paragraph(
        "A film was measured on the hull of the ferry by", "<w:r><w:br/></w:r>", "Ann."
    )
    assert lines(document("a.docx", word(body))) == [
        "A film was measured on the hull of the ferry by Ann."
    ]


def test_what_is_not_read_is_named(document):
    body = paragraph("It is ", "<w:r><w:object/></w:r>", " wide.", "<w:r><a:pic/></w:r>")
    found = document("a.docx", word(body + "<w:altChunk/>"))
    assert found.text == "It is […] wide."
    assert all(name in found.notes[0] for name in ("embedded document", "objects", "pictures"))
