import pytest
from office_files import deck, lines, part, slide


def run(text, look="", inside=""):
    return f"<a:r><a:rPr {look}>{inside}</a:rPr><a:t>{text}</a:t></a:r>"


def body(*paragraphs, tag="p:txBody"):
    inside = "".join(f"<a:p>{text if '<' in text else run(text)}</a:p>" for text in paragraphs)
    return f"<{tag}>{inside}</{tag}>"


def shape(*paragraphs, role="", look="", x=0, fill=""):
    names = f"<p:cNvPr {look}/><p:nvPr>{f'<p:ph {role}/>' * bool(role)}</p:nvPr>"
    place = f'<a:xfrm><a:off x="{x}" y="0"/><a:ext cx="500" cy="500"/></a:xfrm>'
    place += f"<a:prstGeom prst='rect'/>{fill}"
    return f"<p:sp><p:nvSpPr>{names}</p:nvSpPr><p:spPr>{place}</p:spPr>{body(*paragraphs)}</p:sp>"


def test_a_slide_is_a_page_with_its_title_and_notes(document):
    notes, _ = slide(shape("Say why.", role='type="body"') + shape("1", role='type="sldNum"'))
    footer = shape("Harbour board", role='type="ftr"') + shape("7", role='type="sldNum"')
    found = document(
        "a.pptx",
        deck(
            slide(shape("Ferries", role='type="ctrTitle"') + footer),
            slide(shape("Our lowest price."), 'show="0"'),
            slide(
                shape("Fares rose.") + shape("Costs fell", role='type="title"') + footer,
                notesSlide=notes,
            ),
        ),
    )
    assert (found.title, [each.heading for each in found.sections]) == ("Ferries", ["Costs fell"])
    assert [(mark.value, found.text[mark.start : mark.end]) for mark in found.pages] == [
        (1, "Ferries\n\nHarbour board"),
        (3, "Costs fell\n\nFares rose.\n\nSay why."),
    ]


@pytest.mark.parametrize(
    "unseen",
    [
        *(shape(run("No.", f'strike="{kind}Strike"')) for kind in ("sng", "dbl")),
        shape(run("No.", inside="<a:noFill/>")),
        shape("No.", look='hidden="1"'),
        *(shape("No.", x=x) for x in (-600, 9000)),
        f'<p:grpSp><p:nvGrpSpPr><p:cNvPr hidden="true"/></p:nvGrpSpPr>{shape("No.")}</p:grpSp>',
        shape("No.", role='idx="4"'),
    ],
)
def test_what_the_audience_does_not_see_is_not_read(document, unseen):
    struck = '<a:lstStyle><a:lvl1pPr><a:defRPr strike="sngStrike"/></a:lvl1pPr></a:lstStyle>'
    prompt = shape("Click to add text", role='idx="4"').replace("<a:p>", f"{struck}<a:p>")
    content = deck(slide(shape("Yes.", x=-100) + unseen, slideLayout=slide(prompt)[0]))
    assert document("a.pptx", content).text == "Yes."


def solid(name, tag="schemeClr"):
    return f'<a:solidFill><a:{tag} val="{name}"/></a:solidFill>'


LIGHT, NAVY = run("Word.", inside=solid("bg1")), solid("000080", "srgbClr")
THEME = '<a:lt1><a:sysClr lastClr="FFFFFF"/></a:lt1><a:dk1><a:srgbClr val="000000"/></a:dk1>'
MASTER = (
    f'<p:cSld><p:bg><p:bgPr>{solid("bg1")}</p:bgPr></p:bg></p:cSld><p:clrMap bg1="lt1" tx1="dk1"/>'
    f"<p:txStyles><p:bodyStyle><a:lvl1pPr><a:defRPr>{solid('tx1')}</a:defRPr></a:lvl1pPr>"
    '<a:lvl2pPr><a:defRPr strike="sngStrike"/></a:lvl2pPr></p:bodyStyle></p:txStyles>'
)
GROUP = (
    '<a:off x="20000" y="0"/><a:ext cx="9" cy="9"/><a:chOff x="0" y="0"/><a:chExt cx="9" cy="9"/>'
)


@pytest.mark.parametrize(
    ("shapes", "is_seen"),
    [
        (shape(LIGHT), False),
        (shape(LIGHT, fill=NAVY), True),
        (shape(fill=NAVY) + shape(LIGHT), True),
        (shape(fill=NAVY, x=2000) + shape(LIGHT), False),
        ("<p:pic/>" + shape(LIGHT), True),
        (shape("Word.", role='idx="1"'), True),
        (shape("Word.", role='idx="1"', fill=solid("tx1")), False),
        (shape('<a:pPr lvl="1"/>' + run("Word."), role='idx="1"'), False),
        (shape(run("Word.", 'sz="100"')), False),
        (shape("Word.") + shape(fill=NAVY), False),
        (shape("Word.") + shape(), True),
        (
            f"<p:grpSp><p:grpSpPr><a:xfrm>{GROUP}</a:xfrm></p:grpSpPr>{shape('Word.')}</p:grpSp>",
            False,
        ),
    ],
)
def test_text_is_read_if_it_shows_in_the_masters_colours_and_among_the_shapes(
    document, shapes, is_seen
):
    theme = part(
        "a:theme", f"<a:themeElements><a:clrScheme>{THEME}</a:clrScheme></a:themeElements>"
    )
    parts = {
        "slideLayout": slide("")[0],
        "slideMaster": part("p:sldMaster", MASTER),
        "theme": theme,
    }
    assert document("a.pptx", deck(slide(shapes, **parts))).text == "Word." * is_seen


def test_no_number_or_sign_changes(document):
    half = "".join(f"<m:{a}><m:r><m:t>{n}</m:t></m:r></m:{a}>" for a, n in (("num", 1), ("den", 2)))
    runs = run("10") + run("6", 'baseline="30000"') + run(" of CO") + run("2", 'baseline="-25%"')
    runs += run(" at 5 ") + run("m", inside='<a:latin typeface="Symbol"/>')
    runs += run("m \uf0b1 ", inside='<a:sym typeface="Symbol"/>')
    runs += f"<a14:m><m:oMath><m:f>{half}</m:f></m:oMath></a14:m>"
    both = f"<mc:Choice>{shape(runs)}</mc:Choice><mc:Fallback>{shape('A picture.')}</mc:Fallback>"
    content = deck(slide(f"<mc:AlternateContent>{both}</mc:AlternateContent>"))
    assert document("a.pptx", content).text == "10^6 of CO2 at 5 μm ± 1/2"


def test_lists_tables_charts_and_diagrams(document):
    item = '<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>' + run("Go.")
    rows = "".join(
        "<a:tr>"
        + "".join(
            f"<a:tc vMerge='{not text:d}'>{body(text, tag='a:txBody')}</a:tc>" for text in row
        )
        + "</a:tr>"
        for row in (("Boat", "State"), ("Tern", "Sold"), ("", "Sunk"))
    )
    shapes = shape(item, item) + f"<p:graphicFrame><a:tbl><a:tblPr firstRow='1'/>{rows}</a:tbl>"
    shapes += "<c:chart r:id='chart'/><dgm:relIds r:dm='data'/></p:graphicFrame><p:pic/>"
    names = "<c:strCache><c:pt><c:v>North</c:v></c:pt></c:strCache>"
    chart = part("c:chartSpace", body("Fares by pier", tag="c:rich") + names)
    data = part("dgm:dataModel", f"<dgm:pt>{body('Plan first.', tag='dgm:t')}</dgm:pt>")
    found = document("a.pptx", deck(slide(""), slide(shapes, chart=chart, data=data)))
    assert lines(found) == [
        "b) Go.",
        "c) Go.",
        "table| Boat: Tern; State: Sold",
        "table| Boat: Tern; State: Sunk",
        "caption| Fares by pier",
        "caption| North",
        "Plan first.",
    ]
    assert found.notes == (
        "not read: pictures, on slide(s) 2",
        "not read: the values of charts, on slide(s) 2",
    )
