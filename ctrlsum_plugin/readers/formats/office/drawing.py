"""DrawingML: the shapes of a slide, and the charts and diagrams of slides and Word files."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ctrlsum_plugin.readers.formats.office import colours, flow
from ctrlsum_plugin.readers.formats.office.equations import equation
from ctrlsum_plugin.readers.formats.office.flow import (
    Block,
    Cell,
    Content,
    ParagraphEnd,
    Run,
    build_blocks,
)
from ctrlsum_plugin.readers.formats.office.package import Package
from ctrlsum_plugin.readers.notation.symbols import decode_font

TRUE = ("1", "true", "on")
_NUMBER_FORMATS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_LABELS = {"ParenBoth": "({})", "ParenR": "{})"}


class DrawingContext(NamedTuple):
    """What a drawing inherits from the slide or the page around it."""

    package: Package
    palette: dict[str, str]
    bg: str = colours.UNKNOWN
    styles: Sequence[Any] = ()


def read_drawing(element: Any, context: DrawingContext) -> Iterator[Content]:
    unstyled = DrawingContext(context.package, {})
    match element.tag:
        case "txBody" | "rich" | "t":
            yield from _text(element, context)
        case "tbl":
            yield from _table(element, context)
        case "chart" if element.get("id"):
            chart = context.package.xml(element.get("id"))
            titles = (content for each in chart.iter("rich") for content in _text(each, unstyled))
            yield from build_blocks(titles, "caption")
            names = chart.xpath("//strCache[not(ancestor::extLst)]/pt/v/text()")
            yield Block(", ".join(dict.fromkeys(names)), "caption", unread="the values of charts")
        case "relIds":
            yield from read_drawing(context.package.xml(element.get("dm")), unstyled)
        case "oleObj":
            yield from (*flow.OBJECT, ParagraphEnd())
        case "pic":
            yield flow.PICTURE
        case "headEnd" | "tailEnd" if element.get("type", "none") != "none":
            yield flow.ARROW
        case tag if tag != "Fallback":
            for child in element:
                yield from read_drawing(child, context)


def _text(body: Any, context: DrawingContext) -> Iterator[Content]:
    counts: dict[int, int] = {}
    for paragraph in body.iterfind("p"):
        depth = min(int(paragraph.xpath("string(pPr/@lvl)") or 0), 8)
        path = f"lvl{depth + 1}pPr/defRPr | self::fontRef"
        inherited = [each for style in context.styles for each in style.xpath(path)]
        runs = [_run(child, inherited, context) for child in paragraph]
        if not flow.plain(runs).strip():
            yield from runs
            continue
        # A slide's bullets come from its master, unless the paragraph turns them off.
        bullets = f"lvl{depth + 1}pPr/buChar | lvl{depth + 1}pPr/buNone"
        given = [each for style in reversed(context.styles) for each in style.xpath(bullets)]
        nearest = [*paragraph.xpath("pPr/buChar | pPr/buNone"), *given][:1]
        label = "•" if nearest and nearest[0].tag == "buChar" else ""
        if (number := paragraph.find("pPr/buAutoNum")) is None:
            counts = {level: count for level, count in counts.items() if level < depth}
        else:
            scheme, start = number.get("type"), int(number.get("startAt", 1))
            numbers = flow.count_list_item(
                counts, depth, {depth: (_NUMBER_FORMATS.get(scheme[:7], "1"), start)}
            )
            label = _LABELS.get(scheme[scheme.find("Paren") :], "{}.").format(numbers[-1])
        yield from runs
        yield ParagraphEnd(label=label, depth=depth + 1)


def _run(run: Any, inherited: list[Any], context: DrawingContext) -> Content:
    if run.tag == "m":
        return Run(equation(run, lambda each: flow.plain([_run(each, inherited, context)])))
    props: dict[str, Any] = {}
    fg, bg = colours.UNKNOWN, context.bg
    for each in inherited + run.findall("rPr"):
        props |= {**each.attrib, **{child.tag: child.get("typeface", "") for child in each}}
        fg = colours.fill([each], context.palette) or fg
        fg = colours.colour(each, context.palette) if each.tag == "fontRef" else fg
        for marker in each.iterfind("highlight"):
            bg = colours.colour(marker, context.palette)
        # A link has a colour of its own, and an outline or a shadow shows any letter.
        if each.xpath("hlinkClick or ln[not(noFill)] or effectLst/*"):
            fg = colours.UNKNOWN
    if props.get("strike", "noStrike") != "noStrike":
        return Run("")
    letters = "\n" if run.tag == "br" else run.findtext("t", "")
    points = float(props.get("sz", 1000)) / 100
    if fg == colours.TRANSPARENT or colours.is_illegible(fg, bg, points):
        return flow.illegible(letters)
    text = "".join(
        decode_font(c, props.get("sym" if c >= "\uf000" else "latin", "")) for c in letters
    )
    return Run(text, flow.shift(float(props.get("baseline", "0").rstrip("%"))))


def _table(table: Any, context: DrawingContext) -> list[Block]:
    rows: list[list[Cell]] = []
    for row in table.iterfind("tr"):
        cells: list[Cell] = []
        for cell in row.iterfind("tc"):
            fill = colours.fill(cell.findall("tcPr"), context.palette)
            inside = context._replace(bg=fill, styles=())
            own = None if cell.get("vMerge") in TRUE else build_blocks(read_drawing(cell, inside))
            cells.append(cells[-1] if cells and cell.get("hMerge") in TRUE else own)
        rows.append(cells)
    return flow.table(rows, 1 if table.xpath("string(tblPr/@firstRow)") in TRUE else None)
