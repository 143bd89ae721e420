"""A Word document, as it reads with its tracked changes accepted."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from lxml import etree

from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.office import colours, flow
from ctrlsum_plugin.readers.formats.office.drawing import TRUE, DrawingContext, read_drawing
from ctrlsum_plugin.readers.formats.office.equations import equation
from ctrlsum_plugin.readers.formats.office.flow import (
    Block,
    Cell,
    Content,
    ParagraphEnd,
    Run,
    build_blocks,
)
from ctrlsum_plugin.readers.formats.office.package import Package, discard
from ctrlsum_plugin.readers.notation.symbols import decode_font

Properties = dict[str, str]
_HIDDEN = (
    "//*[self::del or self::moveFrom][*]",
    "//tr[trPr/del]",
    "//sdtPr[showingPlcHdr[not(@val = 0 or @val = 'false')]]/../sdtContent//r",
    "//*[self::docPr or self::cNvPr][@hidden = 1 or @hidden = 'true']/..",
    "//pict//*[contains(translate(@style, ' ', ''), 'visibility:hidden')]",
    "//textOutline[noFill]",
    "//r[rPr[textFill/noFill and not(textOutline)]]",
    # A text box is stored twice: as a drawing, and as a fallback for older programs.
    "//*[self::Fallback or self::rt or self::sdtPr or self::tblPrChange or self::pPrChange]",
)
_DEFAULT_STYLE = "style[@default = 1 or @default = 'true'][@type = 'paragraph']"
_RUNNING_HEADS = "//sectPr/*[@type = 'default' or (@type = 'first' and ../titlePg)]/@id"
_FLOATING = (
    "//anchor[$is_head or @behindDoc != 0] or //background/* "
    "or //pict/*[contains(@style, 'z-index:-')][not(contains(@id, 'WaterMark'))]"
)
"""Tests whether a drawing may lie behind any text, so that its background is unknown."""
_BACKGROUNDS = ("highlight", "rPr", "pPr", "bg")
"""The keys of a `Properties` that hold the colours behind a letter, from front to back."""
_OUTLINES = {"textOutline", "outline", "shadow", "emboss", "imprint", "glow"}
_PALE = re.compile("(?i)([c-f].){3}|")
_AREAS = dict.fromkeys(("", "wholeTable", "band1Horz", "band2Horz", "band1Vert", "band2Vert"), ".")
_AREAS |= {"firstRow": "../trPr/tblHeader or not(../preceding-sibling::tr[1])"}
_AREAS |= {"lastRow": "not(../following-sibling::tr[1])"}
_AREAS |= {"firstCol": "not(preceding-sibling::tc[1])", "lastCol": "not(following-sibling::tc[1])"}
"""For each area that a table's style can shade, an XPath that tests if a cell may lie in it."""
_UNITS = {"pt": 2, "pc": 24, "pi": 24, "in": 144, "cm": 56.7, "mm": 5.67}
_THEME = {"lt1": colours.WHITE, "bg1": colours.WHITE}
_PROPERTIES = etree.XPath("pPr/* | pPr/numPr/* | rPr/*")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NUMBER_FORMATS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}


def read(package: Package, root: Any, builder: DocumentBuilder) -> None:
    heads = [
        _remove_hidden(package.xml(name)) for name in dict.fromkeys(root.xpath(_RUNNING_HEADS))
    ]
    has_backdrop = any(part.xpath(_FLOATING, is_head=part is not root) for part in (root, *heads))
    bg = root.xpath("string(background/@color)") or colours.WHITE
    word = _WordReader(package, _remove_hidden(root))
    page = {"bg": colours.UNKNOWN if has_backdrop else bg}
    blocks = build_blocks(word.contents(root, page))
    for head in heads:
        blocks += flow.running_head(word.contents(head, page))
    flow.write_document(blocks, builder)


class _WordReader:
    def __init__(self, package: Package, root: Any) -> None:
        self._package = package
        self._is_layered = root.xpath("count(//wsp | //pic | //pict/*[@style]) > 1")
        styles, lists = package.related(root, "styles"), package.related(root, "numbering")
        self._styles = {style.get("styleId"): style for style in styles.iterfind("style")}
        self._normal = styles.xpath(f"string({_DEFAULT_STYLE}/@styleId)")
        self._lists = {each.get("numId"): each for each in lists.iterfind("num")}
        self._counts: dict[str, dict[int, int]] = {}
        self._notes = {
            (f"{note.tag}Reference", note.get("id")): note
            for kind in ("footnotes", "endnotes")
            for note in _remove_hidden(package.related(root, kind))
        }
        self._style, self._levels = cache(self._resolve_style), cache(self._resolve_levels)

    def contents(self, parent: Any, props: Properties) -> Iterator[Content]:
        """What an element shows, in order. `props` is the formatting that it inherits."""
        for element in parent:
            match element.tag:
                case "pPr" | "rPr":
                    pass
                case "p":
                    yield from self._paragraph(element, props)
                case "r":
                    yield from self._run(element, props)
                case "tbl":
                    yield from self._table(element, props)
                case "oMath" | "oMathPara":
                    text = equation(element, lambda run: flow.plain(self._run(run, props)))
                    yield Run(f" {text} " if element.tag == "oMathPara" else text)
                case "txbxContent":
                    yield from build_blocks(
                        self.contents(element, self._box(element, props)), "sidebar"
                    )
                case "footnoteReference" | "endnoteReference":
                    note = self._notes.pop((element.tag, element.get("id")), ())
                    yield Run(flow.SOFT_SPACE)
                    yield from build_blocks(self.contents(note, {"bg": props["bg"]}), "footnote")
                case "chart" | "relIds" | "pic" | "lockedCanvas" | "headEnd" | "tailEnd":
                    yield from build_blocks(
                        read_drawing(element, DrawingContext(self._package, {})), "sidebar"
                    )
                case "imagedata":
                    yield flow.PICTURE
                case "object":
                    yield from flow.OBJECT
                case "altChunk":
                    yield Block(unread="an embedded document, which Word merges when it saves")
                case "checkBox":
                    state = _values(element).get("checked", _values(element).get("default"))
                    yield Run("☒" if state in TRUE else "☐")
                case "ddList":
                    chosen = int(_values(element).get("result", _values(element).get("default", 0)))
                    yield from map(Run, element.xpath(f"listEntry[{chosen + 1}]/@val"))
                case "instrText" | "fldSimple":
                    yield from flow.field(element.get("instr", element.text or ""))
                    yield from self.contents(element, props)
                case _:
                    yield from self.contents(element, props)

    def _box(self, box: Any, around: Properties) -> Properties:
        """The formatting inside a text box. One with no fill may stand on another drawing."""
        shape = box.xpath("../..")[0]
        fill = colours.shape_fill([shape], _THEME)
        if shape.tag != "wsp" and shape.get("filled", "t") in ("t", "true"):
            fill = colours.UNKNOWN if shape.xpath("fill") else shape.get("fillcolor", "white")
        if fill == colours.TRANSPARENT:
            fill = colours.UNKNOWN if self._is_layered else _background(around)
        return {"bg": fill}

    def _paragraph(self, paragraph: Any, inherited: Properties) -> Iterator[Content]:
        own = _properties(paragraph)
        names, style = self._style(own.get("pStyle", self._normal))
        props = inherited | style | own
        yield from self.contents(paragraph, props)
        # A drop cap is a paragraph of its own. A deleted or hidden end joins two paragraphs.
        mark = props | _values(paragraph.find("pPr/rPr"))
        is_joined = any(mark.get(name) in TRUE for name in ("del", "moveFrom", "vanish"))
        if not is_joined and props.get("dropCap", "none") == "none":
            level = (int(props.get("outlineLvl", 9)) + 1) % 10
            yield ParagraphEnd(names, level, self._label(props), int(props.get("ilvl", 0)) + 1)

    def _run(self, run: Any, inherited: Properties) -> Iterator[Content]:
        own = _properties(run)
        props = inherited | self._style(own.get("rStyle"))[1] | own
        if any(props.get(name) in TRUE for name in ("vanish", "strike", "dstrike")):
            return
        fg = colours.UNKNOWN if _OUTLINES.intersection(props) else props.get("color", "auto")
        # The automatic colour turns white on dark shading, but not on a highlight.
        fg = colours.BLACK if fg == "auto" and props.get("highlight") == "black" else fg
        is_illegible = colours.is_illegible(
            fg, _background(props), _half_points(props.get("sz", "20")) / 2
        )
        shift = {"superscript": 1, "subscript": -1}.get(props.get("vertAlign", ""), 0)
        shift = shift or flow.shift(_half_points(props.get("position", "0")))
        # A footnote's own mark is text in the run of its reference.
        is_mark = run.find("*[@customMarkFollows]") is not None
        for child in run:
            if child.tag == "t" and not is_mark:
                text = decode_font(child.text or "", props.get("ascii", ""))
            elif child.tag == "sym":
                text = decode_font(chr(int(child.get("char"), 16)), child.get("font", ""))
            elif not (text := _CHARACTERS.get(child.tag, "")):
                yield from self.contents([child], props)
            yield (
                flow.illegible(text) if is_illegible else Run(text, shift, props.get("b") in TRUE)
            )

    def _table(self, table: Any, around: Properties) -> list[Block]:
        style = self._style(_values(table.find("tblPr")).get("tblStyle"))[1]
        rows: list[list[Cell]] = []
        count_tags = self._package.count_tags
        for row in table.iterfind("tr"):
            cells: list[Cell] = [[]] * count_tags(
                int(_values(row.find("trPr")).get("gridBefore", 0))
            )
            for cell in row.iterfind("tc"):
                merged = _values(cell.find("tcPr"))
                is_covered = merged.get("vMerge", "restart") != "restart"
                shades = map(_shade, cell.xpath("../../tblPr/shd | ../tblPrEx/shd | tcPr/shd"))
                is_dark = any(
                    f"dark {key}" in style and cell.xpath(at) for key, at in _AREAS.items()
                )
                bgs = [colours.UNKNOWN if is_dark else _background(around), *filter(None, shades)]
                props = style | {"color": "auto", "bg": bgs[-1]}
                own = None if is_covered else build_blocks(self.contents(cell, props))
                own = cells[-1] if cells and merged.get("hMerge", "restart") != "restart" else own
                cells += [own] * max(1, count_tags(int(merged.get("gridSpan", 1))))
            rows.append(cells)
        repeated = [
            _values(row.find("trPr")).get("tblHeader") in TRUE for row in table.iterfind("tr")
        ]
        return flow.table(rows, [*repeated, False].index(False) or None)

    def _label(self, props: Properties) -> str:
        """A list item's number. Lists of one scheme count on, unless one sets a new start."""
        if (instance := self._lists.get(props.get("numId"))) is None:
            return ""
        key, depth = (_values(instance).get("abstractNumId", ""), min(int(props.get("ilvl", 0)), 8))
        counts, levels = self._counts.setdefault(key, {}), self._levels(instance)
        for start in instance.findall(f"lvlOverride[@ilvl='{depth}']/startOverride"):
            counts[depth] = int(start.get("val")) - 1
            start.getparent().remove(start)
        own = levels.get(depth, {})
        names = {} if "isLgl" in own else _NUMBER_FORMATS
        forms = {
            n: (names.get(level.get("numFmt", ""), "1"), int(level.get("start", 0)))
            for n, level in levels.items()
        }
        numbers = dict(enumerate(flow.count_list_item(counts, depth, forms), 1))
        if own.get("numFmt") in ("bullet", "none"):
            return "•" * (own["numFmt"] == "bullet")
        return re.sub(r"%(\d)", lambda n: numbers.get(int(n[1]), ""), own.get("lvlText", ""))

    def _resolve_levels(self, instance: Any) -> dict[int, Properties]:
        """The format of each level of a list. Its own levels override those of its scheme.

        A list that uses a list style has its levels in that style's scheme.
        """
        schemes = instance.xpath(
            "../abstractNum[@abstractNumId = $key]", key=_values(instance).get("abstractNumId", "")
        )
        for name in [name for each in schemes for name in each.xpath("numStyleLink/@val")]:
            schemes += instance.xpath("../abstractNum[styleLink/@val = $name]", name=name)
        found = (level for each in (*schemes, instance) for level in each.iter("lvl"))
        return {int(level.get("ilvl")): _values(level) for level in found}

    def _resolve_style(self, key: str | None) -> tuple[list[str], Properties]:
        """The names of a style and of its ancestors, and the formatting that they give together."""
        names: list[str] = []
        props: Properties = {}
        while key in self._styles and len(names) < len(self._styles):
            style = self._styles[key]
            names.append(_values(style).get("name", ""))
            # A table's style may shade only some cells. White does not show on a pale shade.
            for each in style.iter("shd"):
                if not _PALE.fullmatch(_shade(each)):
                    props["dark " + each.xpath("string(ancestor::tblStylePr/@type)")] = "on"
            props, key = _properties(style) | props, _values(style).get("basedOn")
        return names, props


def _remove_hidden(root: Any) -> Any:
    discard(root, *_HIDDEN)
    etree.strip_tags(root, "sdt", "sdtContent", "customXml")
    # What stands in a field's instruction, such as the result of another field, does not show.
    fields: list[list[Any] | None] = []
    for each in root.iter("fldChar", "t"):
        if each.get("fldCharType") == "begin":
            fields.append([])
        elif each.tag == "fldChar" and fields:
            for text in fields.pop() or ():
                text.text = ""
            fields += [None] * (each.get("fldCharType") == "separate")
        else:
            next((texts for texts in fields[-9:] if texts is not None), []).append(each)
    return root


def _half_points(length: str) -> float:
    return float(length[:-2]) * _UNITS[length[-2:]] if length[-2:] in _UNITS else float(length)


def _values(parent: Any) -> Properties:
    """The value of each setting in an element. A setting with no value is on."""
    return {} if parent is None else {child.tag: child.get("val", "on") for child in parent}


def _properties(element: Any) -> Properties:
    settings = _PROPERTIES(element)
    props = _values(settings)
    for each in settings:
        props |= {name: each.get(name) for name in ("ascii", "dropCap") if each.get(name)}
        props |= {each.getparent().tag: _shade(each)} if each.tag == "shd" else {}
    return props


def _shade(shading: Any) -> str:
    """The colour of a shading, or "" if it has none."""
    key = {"clear": "fill", "nil": "fill", "solid": "color"}.get(shading.get("val", "clear"))
    colour = shading.get(key, "auto") if key else colours.UNKNOWN
    return "" if (key, colour) == ("fill", "auto") else colour


def _background(props: Properties) -> str:
    return next(filter(None, (props.get(key, "").replace("none", "") for key in _BACKGROUNDS)), "")
