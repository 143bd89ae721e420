"""Office's drawings: the shapes of a slide, and the charts and diagrams of slides and Word."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ctrlsum_plugin.readers.formats.office import colours, flow
from ctrlsum_plugin.readers.formats.office.equations import equation
from ctrlsum_plugin.readers.formats.office.flow import Block, Cell, End, Piece, Run, blocks_of
from ctrlsum_plugin.readers.formats.office.package import Package
from ctrlsum_plugin.readers.notation.symbols import in_font

YES = ("1", "true", "on")
_FORMS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_LABELS = {"ParenBoth": "({})", "ParenR": "{})"}


class Scene(NamedTuple):
    """What a drawing takes from its surroundings."""

    package: Package
    palette: dict[str, str]
    paper: str = colours.UNKNOWN
    styles: Sequence[Any] = ()


def drawn(element: Any, scene: Scene) -> Iterator[Piece]:
    match element.tag:
        case "txBody" | "rich" | "t":
            yield from _text(element, scene)
        case "tbl":
            yield from _table(element, scene)
        case "chart" if element.get("id"):
            chart = scene.package.xml(element.get("id"))
            titles = (
                piece
                for each in chart.iter("rich")
                for piece in _text(each, Scene(scene.package, {}))
            )
            yield from blocks_of(titles, "caption")
            names = chart.xpath("//strCache[not(ancestor::extLst)]/pt/v/text()")
            yield Block(", ".join(dict.fromkeys(names)), "caption", unread="the values of charts")
        case "relIds":
            yield from drawn(scene.package.xml(element.get("dm")), Scene(scene.package, {}))
        case "oleObj":
            yield from (*flow.OBJECT, End())
        case "pic":
            yield flow.PICTURE
        case "headEnd" | "tailEnd" if element.get("type", "none") != "none":
            yield flow.ARROW
        case tag if tag != "Fallback":
            for child in element:
                yield from drawn(child, scene)


def _text(body: Any, scene: Scene) -> Iterator[Piece]:
    counts: dict[int, int] = {}
    for paragraph in body.iterfind("p"):
        depth = min(int(paragraph.xpath("string(pPr/@lvl)") or 0), 8)
        path = f"lvl{depth + 1}pPr/defRPr | self::fontRef"
        inherited = [each for style in scene.styles for each in style.xpath(path)]
        runs = [_run(child, inherited, scene) for child in paragraph]
        if not flow.plain(runs).strip():
            yield from runs
            continue
        # A slide's bullets come from its master, unless the paragraph turns them off.
        bullets = f"lvl{depth + 1}pPr/buChar | lvl{depth + 1}pPr/buNone"
        given = [each for style in reversed(scene.styles) for each in style.xpath(bullets)]
        nearest = [*paragraph.xpath("pPr/buChar | pPr/buNone"), *given][:1]
        label = "•" if nearest and nearest[0].tag == "buChar" else ""
        if (number := paragraph.find("pPr/buAutoNum")) is None:
            counts = {level: count for level, count in counts.items() if level < depth}
        else:
            scheme, start = number.get("type"), int(number.get("startAt", 1))
            spelt = flow.numbered(counts, depth, {depth: (_FORMS.get(scheme[:7], "1"), start)})
            label = _LABELS.get(scheme[scheme.find("Paren") :], "{}.").format(spelt[-1])
        yield from runs
        yield End(label=label, depth=depth + 1)


def _run(run: Any, inherited: list[Any], scene: Scene) -> Piece:
    if run.tag == "m":
        return Run(equation(run, lambda each: flow.plain([_run(each, inherited, scene)])))
    look: dict[str, Any] = {}
    ink, paper = colours.UNKNOWN, scene.paper
    for each in inherited + run.findall("rPr"):
        look |= {**each.attrib, **{child.tag: child.get("typeface", "") for child in each}}
        ink = colours.fill([each], scene.palette) or ink
        ink = colours.colour(each, scene.palette) if each.tag == "fontRef" else ink
        for marker in each.iterfind("highlight"):
            paper = colours.colour(marker, scene.palette)
        # A link has a colour of its own, and an outline or a shadow shows any letter.
        if each.xpath("hlinkClick or ln[not(noFill)] or effectLst/*"):
            ink = colours.UNKNOWN
    if look.get("strike", "noStrike") != "noStrike":
        return Run("")
    letters = "\n" if run.tag == "br" else run.findtext("t", "")
    if ink == colours.CLEAR or colours.is_faint(ink, paper, float(look.get("sz", 1000)) / 100):
        return flow.faint(letters)
    text = "".join(in_font(c, look.get("sym" if c >= "\uf000" else "latin", "")) for c in letters)
    return Run(text, flow.height(float(look.get("baseline", "0").rstrip("%"))))


def _table(table: Any, scene: Scene) -> list[Block]:
    rows: list[list[Cell]] = []
    for row in table.iterfind("tr"):
        cells: list[Cell] = []
        for cell in row.iterfind("tc"):
            inside = Scene(
                scene.package, scene.palette, colours.fill(cell.findall("tcPr"), scene.palette)
            )
            own = None if cell.get("vMerge") in YES else blocks_of(drawn(cell, inside))
            cells.append(cells[-1] if cells and cell.get("hMerge") in YES else own)
        rows.append(cells)
    return flow.table(rows, 1 if table.xpath("string(tblPr/@firstRow)") in YES else None)
