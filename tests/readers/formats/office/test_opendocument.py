import pytest
from office_files import lines, open_document


def style(name, look="", family="text", base=""):
    names = f'style:name="{name}" style:family="{family}" style:parent-style-name="{base}"'
    return f"<style:style {names}><style:text-properties {look}/></style:style>"


def span(text, name):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def paragraph(text, name=""):
    return f'<text:p text:style-name="{name}">{text}</text:p>'


def note(text):
    inside = f"<text:note-citation>3</text:note-citation><text:note-body>{paragraph(text)}"
    return f"<text:note>{inside}</text:note-body></text:note>"


STYLES = "".join(
    [
        style("secret", 'text:display="none"', "paragraph"),
        style("child", "", "paragraph", "secret"),
        style("hidden", 'text:display="none"'),
        style("struck", 'style:text-line-through-style="solid"'),
        style("white", 'fo:color="#ffffff"'),
        style("blot", 'fo:color="#000000" fo:background-color="#000000"'),
        style("tiny", 'fo:font-size="1pt"'),
        style("dark", 'fo:background-color="#000080"', "table-cell"),
        style("up", 'style:text-position="33% 58%"'),
        style("down", 'style:text-position="sub 58%"'),
        style("greek", 'fo:font-family="Symbol"'),
        style("Code of Conduct", "", "paragraph"),
        style("Preformatted Text", "", "paragraph"),
    ]
)


@pytest.mark.parametrize(
    "unseen",
    [
        *(span("not ", name) for name in ("hidden", "struck", "white", "blot", "tiny")),
        span(note("Not this."), "hidden"),
        f"<office:annotation>{paragraph('Not so.')}</office:annotation>",
        "<text:placeholder>not </text:placeholder>",
        '<text:hidden-text text:is-hidden="true">not </text:hidden-text>',
        "<draw:frame><svg:title>Not</svg:title><svg:desc>this</svg:desc></draw:frame>",
    ],
)
def test_unseen_words_are_not_read(document, unseen):
    content = open_document(paragraph(f"It has {unseen}sailed."), STYLES)
    assert document("a.odt", content).text == "It has sailed."


@pytest.mark.parametrize(
    "unseen",
    [
        paragraph("No.", "child"),
        paragraph('<text:hidden-paragraph text:is-hidden="true"/>No.'),
        f'<text:section text:display="none">{paragraph("No.")}</text:section>',
        f"<text:tracked-changes><text:deletion>{paragraph('No.')}</text:deletion>"
        "</text:tracked-changes>",
    ],
)
def test_unseen_paragraphs_are_not_read(document, unseen):
    assert document("a.odt", open_document(unseen + paragraph("Yes."), STYLES)).text == "Yes."


def test_no_number_or_sign_changes(document):
    formula = '<math xmlns="http://www.w3.org/1998/Math/MathML"><semantics><mfrac><mn>3</mn>'
    formula += "<msqrt><mn>4</mn></msqrt></mfrac><annotation>3 over</annotation></semantics></math>"
    frame = '<draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame>'
    text = f"It is 25{note('Or 10' + span('3', 'up'))} of CO{span('2', 'down')} at "
    text += f"5<text:s/>{span('m', 'greek')}m by 2{frame}."
    content = open_document(paragraph(text), STYLES, {"Object 1/content.xml": formula})
    found = document("a.odt", content)
    assert lines(found) == ["It is 25 of CO2 at 5 μm by 2 3/(√4).", "footnote| Or 10^3"]
    assert not found.notes


def test_white_text_in_a_table_is_read_only_where_the_cell_is_dark(document):
    cells = "".join(
        f'<table:table-cell table:style-name="{name}">{paragraph(text)}</table:table-cell>'
        for name, text in (("", "Fare" + span(" 900", "white")), ("dark", span("12", "white")))
    )
    table = f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
    assert document("a.odt", open_document(table, STYLES)).text == "Fare: 12"


def test_headings_boxes_forms_and_styles(document):
    controls = '<form:text form:id="a" form:current-value="Leith"/>'
    controls += '<form:checkbox form:id="b" form:label="Insured" form:current-state="checked"/>'
    box = f"<draw:frame><draw:text-box>{paragraph('Boxed.')}</draw:text-box></draw:frame>"
    parts = [
        f"<office:forms><form:form>{controls}</form:form></office:forms>",
        paragraph('Port:<draw:control draw:control="a"/><draw:control draw:control="b"/>'),
        '<text:h text:outline-level="2">Rules</text:h>',
        paragraph(f"Take {box}no gifts.", "Code of Conduct"),
        paragraph("x = 1", "Preformatted Text"),
    ]
    found = document("a.odt", open_document("\n  ".join(parts), STYLES))
    assert [each.heading for each in found.sections] == ["Rules"]
    assert lines(found) == [
        "Port: Leith ☒ Insured",
        "Take no gifts.",
        "sidebar| Boxed.",
        "code| x = 1",
    ]


def test_lists_keep_their_numbers(document):
    level = "<text:list-level-style-number text:level='{}' style:num-format='{}' {}/>".format
    levels = level(1, "1", "style:num-suffix='.'") + level(2, "a", "text:display-levels='2'")
    item = f"<text:list-item>{paragraph('Go.')}{{}}</text:list-item>".format
    listed = "<text:list text:style-name='L' {}>{}</text:list>".format
    body = listed("", item(listed("", item("") * 2)))
    body += listed("text:continue-numbering='true'", item("")) + listed("", item(""))
    content = open_document(body, f"<text:list-style style:name='L'>{levels}</text:list-style>")
    labels = ["1.", "1.a", "1.b", "2.", "1."]
    assert lines(document("a.odt", content)) == [f"{label} Go." for label in labels]


def test_each_cell_is_read_under_its_own_header(document):
    def row(*cells):
        covered, cell = "<table:covered-table-cell/>", "<table:table-cell>{}</table:table-cell>"
        inside = "".join(cell.format(paragraph(text)) if text else covered for text in cells)
        return f"<table:table-row>{inside}</table:table-row>"

    rows = f"<table:table-header-rows>{row('Boat', 'State')}</table:table-header-rows>"
    body = f"\n<table:table>{rows}{row('Tern', 'Sold')}{row('', 'Sunk')}</table:table>\n"
    assert lines(document("a.odt", open_document(body + paragraph("So it went.")))) == [
        "table| Boat: Tern; State: Sold",
        "table| Boat: Tern; State: Sunk",
        "So it went.",
    ]
