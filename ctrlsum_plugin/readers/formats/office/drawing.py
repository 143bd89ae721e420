"""Office's drawings: the shapes of a slide, and the charts and diagrams of slides and Word."""

from collections.abc import Iterator
from typing import Any

from ctrlsum_plugin.readers.formats.office import flow
from ctrlsum_plugin.readers.formats.office.equations import equation
from ctrlsum_plugin.readers.formats.office.flow import Block, Cell, End, Piece, Run, blocks_of
from ctrlsum_plugin.readers.formats.office.package import Package
from ctrlsum_plugin.readers.symbols import in_font

YES = ("1", "true", "on")
_FORMS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_LABELS = {"ParenBoth": "({})", "ParenR": "{})"}


def drawn(element: Any, package: Package) -> Iterator[Piece]:
    if element.xpath("*/cNvPr[@hidden = 1 or @hidden = 'true']"):
        return
    match element.tag:
        case "txBody" | "rich" | "t":
            yield from _text(element)
        case "tbl":
            yield from _table(element, package)
        case "chart" if element.get("id"):
            chart = package.xml(element.get("id"))
            titles = (piece for each in chart.iter("rich") for piece in _text(each))
            yield from blocks_of(titles, "caption")
            names = chart.xpath("//strCache[not(ancestor::extLst)]/pt/v/text()")
            yield Block(", ".join(dict.fromkeys(names)), "caption", unread="the values of charts")
        case "relIds":
            yield from drawn(package.xml(element.get("dm")), package)
        case "oleObj":
            yield from (*flow.OBJECT, End())
        case "pic":
            yield flow.PICTURE
        case "headEnd" | "tailEnd" if element.get("type", "none") != "none":
            yield flow.ARROW
        case tag if tag != "Fallback":
            for child in element:
                yield from drawn(child, package)


def _text(body: Any) -> Iterator[Piece]:
    counts: dict[int, int] = {}
    for paragraph in body.iterfind("p"):
        depth = min(int(paragraph.xpath("string(pPr/@lvl)") or 0), 8)
        inherited = body.findall(f"lstStyle/lvl{depth + 1}pPr/defRPr")
        runs = [_run(child, inherited) for child in paragraph]
        if not any(run.text.strip() for run in runs):
            continue
        label = ""
        if (number := paragraph.find("pPr/buAutoNum")) is None:
            counts = {level: count for level, count in counts.items() if level < depth}
        else:
            scheme, start = number.get("type"), int(number.get("startAt", 1))
            spelt = flow.numbered(counts, depth, {depth: (_FORMS.get(scheme[:7], "1"), start)})
            label = _LABELS.get(scheme[scheme.find("Paren") :], "{}.").format(spelt[-1])
        yield from runs
        yield End(label=label)


def _run(run: Any, inherited: list[Any]) -> Run:
    if run.tag == "m":
        return Run(equation(run, lambda each: _run(each, inherited).text))
    look: dict[str, Any] = {}
    for each in inherited + run.findall("rPr"):
        look |= {**each.attrib, **{child.tag: child.get("typeface", "") for child in each}}
    if look.get("strike", "noStrike") != "noStrike" or ("noFill" in look and "ln" not in look):
        return Run("")
    letters = "\n" if run.tag == "br" else run.findtext("t", "")
    text = "".join(in_font(c, look.get("sym" if c >= "\uf000" else "latin", "")) for c in letters)
    return Run(text, flow.height(float(look.get("baseline", "0").rstrip("%"))))


def _table(table: Any, package: Package) -> list[Block]:
    rows: list[list[Cell]] = []
    for row in table.iterfind("tr"):
        cells: list[Cell] = []
        for cell in row.iterfind("tc"):
            own = None if cell.get("vMerge") in YES else blocks_of(drawn(cell, package))
            cells.append(cells[-1] if cells and cell.get("hMerge") in YES else own)
        rows.append(cells)
    return flow.table(rows, 1 if table.xpath("string(tblPr/@firstRow)") in YES else None)
