"""An OpenDocument text, as it reads with its tracked changes accepted."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.html.mathml import formula
from ctrlsum_plugin.readers.formats.office import colours, flow
from ctrlsum_plugin.readers.formats.office.flow import (
    Block,
    Cell,
    Content,
    ParagraphEnd,
    Run,
    build_blocks,
)
from ctrlsum_plugin.readers.formats.office.package import Package, discard, resolve_part
from ctrlsum_plugin.readers.notation.symbols import decode_font

Properties = dict[str, str]
_HIDDEN = (
    "//*[self::tracked-changes or self::annotation or self::placeholder or self::note-citation]",
    "//*[self::ruby-text or self::number or self::desc or self::script]",
    "//*[contains(name(), '-source') or @showing-place-holder = 'true']",
    "//title[not(parent::p or parent::h or parent::span)]",
    "//*[@is-hidden = 'true' or hidden-paragraph/@is-hidden = 'true' or @visibility = 'collapse']",
    "//*[@display = 'none' or @display = 'false'][not(self::text-properties)]",
    "//section[@display = 'condition' and not(@is-hidden = 'false')]",
    "//frame[object or object-ole]/image",
)
_RUNNING_HEADS = "//master-page/*[contains(name(), 'header') or contains(name(), 'footer')]"
_BACKDROP = (
    "//*[self::page-layout-properties or self::drawing-page-properties][background-image/@href or "
    "@fill != 'none' or starts-with(@background-color, '#')] or //style[*/@run-through = "
    "'background'][@name = //*[not(*/@text-path = 'true')]/@style-name]"
)
"""Tests whether a picture or a fill may lie behind any text, so its background is unknown."""
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_SHAPES = ("text-box", "custom-shape", "rect", "ellipse", "circle", "caption", "line", "polygon")
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "frame": "graphic"}
_FAMILIES |= dict.fromkeys(_SHAPES, "graphic")


def read(package: Package, root: Any, builder: DocumentBuilder) -> None:
    if (body := root.find("body/text")) is None:
        raise ValueError("it is not a text")
    common = package.xml("styles.xml", b"<none/>")
    for part in (root, common):
        discard(part, *_HIDDEN)
    has_backdrop = root.xpath(_BACKDROP) or common.xpath(_BACKDROP)
    page = {"bg": colours.UNKNOWN if has_backdrop else colours.WHITE}
    blocks = build_blocks(_OdtReader(package, common, root).contents(body, page))
    margins = _OdtReader(package, common, common)
    used = {"Standard", *root.xpath("//@master-page-name")}
    for head in common.xpath(_RUNNING_HEADS):
        if head.getparent().get("name") in used:
            blocks += flow.running_head(margins.contents(head, page))
    flow.write_document(blocks, builder)


class _OdtReader:
    def __init__(self, package: Package, common: Any, root: Any) -> None:
        self._package = package
        found = [*common.iterfind("styles/*"), *root.iterfind("automatic-styles/*")]
        self._styles = {(each.get("family", each.tag), each.get("name")): each for each in found}
        self._fonts = {each.get("name"): each.get("font-family") for each in root.iter("font-face")}
        self._controls = {each.get("id"): each for each in root.iterfind("body/text/forms//*[@id]")}
        self._outline = common.find("styles/outline-style")
        self._counts: dict[Any, dict[int, int]] = {}
        self._style = cache(self._resolve_style)

    def contents(self, element: Any, inherited: Properties) -> Iterator[Content]:
        """What an element shows, in order. `inherited` is the formatting around it."""
        names, props = self._properties(element, inherited)
        if element.tag not in ("p", "h", "span", "a") and _is_hidden(props):
            return
        match element.tag:
            case "p" | "h":
                yield from self._children(element, props)
                level = int(element.get("outline-level", 1)) if element.tag == "h" else 0
                label = "" if _is_hidden(props) else self._label(element, level)
                yield ParagraphEnd(names, level, label, len(list(element.iterancestors("list"))))
            case "table":
                yield from self._table(element, props)
            case "note":
                yield Run(flow.SOFT_SPACE)
                yield from build_blocks(self._children(element, {"bg": props["bg"]}), "footnote")
            case tag if tag in _SHAPES:
                yield from build_blocks(self._children(element, props), "sidebar")
            case tag if tag in _CHARACTERS:
                yield Run(_CHARACTERS[tag])
            case "image":
                yield flow.PICTURE
            case "connector":
                yield from (flow.ARROW, *build_blocks(self._children(element, props), "sidebar"))
            case "object" | "object-ole":
                yield from self._object(element)
            case "control" if (control := self._controls.get(element.get("control"))) is not None:
                yield Run(_answer(control))
            case "fieldmark":
                yield Run(_choice(element))
            case tag if tag != "forms":
                yield from self._children(element, props)

    def _properties(self, element: Any, inherited: Properties) -> tuple[list[str], Properties]:
        family = _FAMILIES.get(element.tag, element.tag)
        names, style = self._style(family, element.get("style-name"))
        # A box takes no formatting from its anchor, and may stand on another drawing.
        is_box = family == "graphic" and element.tag != "text-box" and not _is_hidden(inherited)
        return names, ({"bg": colours.UNKNOWN} if is_box else inherited) | style

    def _children(self, element: Any, props: Properties) -> Iterator[Content]:
        font = self._fonts.get(props.get("font-name")) or props.get("font-family", "")
        position = props.get("text-position", "0").split()[0].rstrip("%")
        shift = {"super": 1, "sub": -1}.get(position) or flow.shift(float(position), 10)
        is_automatic = "true" in (props.get("use-window-font-color"), props.get("text-outline"))
        fg, size = ("" if is_automatic else props.get("color", ""), props.get("font-size", ""))
        is_illegible = colours.is_illegible(
            fg, props["bg"], float(size[:-2]) if "pt" in size else 10
        )
        for child in element.xpath("node()", smart_strings=False):
            if not isinstance(child, str):
                yield from self.contents(child, props)
            elif not _is_hidden(props):
                text = decode_font(child.replace("\n", " "), font)
                is_bold = props.get("font-weight") == "bold"
                yield flow.illegible(text) if is_illegible else Run(text, shift, is_bold)

    def _table(self, table: Any, props: Properties) -> list[Block]:
        rows: list[list[Cell]] = []
        for row in table.xpath("table-row | */table-row"):
            cells: list[Cell] = []
            reach = 0
            for cell in row:
                own: Cell = cells[-1] if len(cells) < reach else None
                if cell.tag == "table-cell":
                    own = build_blocks(self.contents(cell, self._properties(row, props)[1]))
                    reach = len(cells) + int(cell.get("number-columns-spanned", 1))
                cells += [own] * self._package.count_tags(
                    int(cell.get("number-columns-repeated", 1))
                )
            rows.append(cells)
        return flow.table(rows, len(table.findall("table-header-rows/table-row")) or None)

    def _object(self, element: Any) -> Iterator[Content]:
        root = self._package.xml(resolve_part(f"{element.get('href')}/content.xml", ""), b"<none/>")
        if formulas := [*element.iter("math"), *root.iter("math")]:
            yield Run(flow.SOFT_SPACE + formula(formulas[0]) + flow.SOFT_SPACE)
        elif root.find("body/chart") is not None:
            titles = root.xpath("//title/p | //subtitle/p")
            yield from (Block("".join(each.itertext()), "caption") for each in titles)
            yield Block(unread="the values of charts")
        else:
            yield from flow.OBJECT

    def _label(self, paragraph: Any, level: int) -> str:
        """The number of a heading, or of the first paragraph of a list's item."""
        item, lists = paragraph.getparent(), list(paragraph.iterancestors("list"))
        if item.tag == "list-item" and item.find(paragraph.tag) is paragraph:
            top, depth = lists[-1], len(lists) - 1
            scheme = self._styles.get(("list-style", top.get("style-name")))
            if top not in self._counts:
                earlier = scheme if top.get("continue-numbering") == "true" else top
                counts = self._counts.get(top.get("continue-list", earlier), {})
                self._counts |= dict.fromkeys((top, top.get("id", top), scheme), counts)
        elif level and paragraph.get("is-list-header") != "true":
            top, depth, scheme = "outline", min(level, 10) - 1, self._outline
        else:
            return ""
        levels = {int(each.get("level")) - 1: each for each in ([] if scheme is None else scheme)}
        counts = self._counts.setdefault(top, {})
        if start := item.get("start-value"):
            counts[depth] = int(start) - 1
        forms = {
            n: (e.get("num-format", ""), int(e.get("start-value", 1))) for n, e in levels.items()
        }
        numbers, own = flow.count_list_item(counts, depth, forms), levels.get(depth, {})
        if not own.get("num-format"):
            return "" if level else "•"
        number = ".".join(numbers[-int(own.get("display-levels", 1)) :])
        return own.get("num-prefix", "") + number + own.get("num-suffix", "")

    def _resolve_style(self, family: str, key: str | None) -> tuple[list[str], Properties]:
        """The names of a style and of its ancestors, and the formatting that they give together."""
        names: list[str] = []
        props: Properties = {}
        for _ in self._styles:
            if not key or (style := self._styles.get((family, key))) is None:
                break
            if style.getparent().tag == "styles":
                names.append(style.get("display-name", key))
            own = {k: v for each in style.iterfind("text-properties") for k, v in each.items()}
            for colour in style.xpath(
                "*/@background-color[. != 'transparent'] | *[@fill = 'solid']/@fill-color"
            ):
                own["bg"] = colour
            if style.xpath("*/background-image/@href or */@fill[. != 'solid' and . != 'none']"):
                own["bg"] = colours.UNKNOWN
            props = own | props
            key = style.get("parent-style-name")
        return names, props


def _is_hidden(props: Properties) -> bool:
    return props.get("display") == "none" or props.get("text-line-through-style", "none") != "none"


def _answer(control: Any) -> str:
    """What a form's control shows."""
    if control.tag in ("checkbox", "radio"):
        is_on = (
            control.get("current-state") == "checked" or control.get("current-selected") == "true"
        )
        return f" {'☒' if is_on else '☐'} {control.get('label', '')} "
    path = "@current-value | option[@current-selected = 'true']/@label | self::fixed-text/@label"
    return f" {', '.join(control.xpath(path))} " if control.tag != "password" else ""


def _choice(field: Any) -> str:
    """What a tick box or a drop-down list that came from Word shows."""
    if field.get("type", "").endswith("CHECKBOX"):
        return "☒" if field.xpath("param[@name = 'Checkbox_Checked']/@value = 'true'") else "☐"
    chosen = int(field.xpath("string(param[@name = 'Dropdown_Selected']/@value)") or 0)
    return field.xpath(f"string(param[@name = 'Dropdown_ListEntry'][{chosen + 1}]/@value)")
