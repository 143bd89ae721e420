"""A document in Rich Text Format, as it reads with its tracked changes accepted."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from lxml import etree

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.builder import DocumentBuilder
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
from ctrlsum_plugin.readers.formats.office.rtf_syntax import Group, parse
from ctrlsum_plugin.readers.notation.symbols import decode_font
from ctrlsum_plugin.readers.source import Source

Properties = dict[str, int]
_HIDDEN = {"fonttbl", "stylesheet", "colortbl", "info", "annotation", "shprslt", "nonshppict"}
_HIDDEN |= {"xe", "tc", "txe", "pn", "sn", "listtable", "listoverridetable", "mmathPict"}
_STARRED = {"shpinst", "shppict", "do", "footnote", "fldinst", "moMath", "moMathPara"}
"""The groups that are marked as safe to skip, but that show something."""
_ANCHORED = {"footnote", "shp", "do", "pict", "object", "moMath", "moMathPara", "fldinst"}
_CHARACTERS = {"tab": " ", "line": "\n", "~": " ", "_": "-", "emdash": "—", "endash": "–"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"}
_CHARACTERS |= {"emspace": " ", "enspace": " ", "qmspace": " ", "nestcell": "; ", "page": "\n"}
_CODE_PAGES = {2: 42, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CODE_PAGES |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
"""The code page for each value of a font's `fcharset`."""
_HIDING = ("v", "deleted", "mvf", "strike", "striked")
_SHADING = ("highlight", "cb", "chcbpat", "cbpat", "bg")
"""The colours behind a letter, from front to back. 0 is none, and -1 is unknown."""
_RESETS = {
    "plain": (*_HIDING, *_SHADING[:3], "cs", "cf", "f", "fs", "b", "super", "sub", "up", "dn"),
    "pard": ("s", "intbl", "itap", "cbpat", "outlinelevel", "dropcapli"),
    "nosupersub": ("super", "sub"),
    "super": ("sub",),
    "sub": ("super",),
}
_KEPT = {"uc", *_RESETS["plain"], *_RESETS["pard"]}
_MAX_LAYOUT = 256
"""The most control words that may lay out one row. Word allows 63 columns."""
_TABLE = ("trowd", "trhdr", "clvmrg", "clmrg", "cellx", "cell", "row", "clcbpat", "clshdng")


class _TableMark(NamedTuple):
    """A control word that shapes a table, or the end of a paragraph outside one."""

    word: str
    number: int = 0


def read(source: Source) -> DocumentBuilder:
    builder, content = DocumentBuilder(source.name), source.content()
    root = parse(content, source.name)
    # A coloured page, or a shape other than a watermark, may lie behind any text.
    shapes = content.count(b"\\shpfblwtxt1") - content.count(b"WaterMarkObject")
    page = {"bg": -(shapes > 0 or b"\\background" in content)}
    try:
        flow.write_document(_RtfReader(root, source.encoding).blocks(root, page, "body"), builder)
    except LookupError as error:
        raise InputError(f"{source.name}: {error}; save it again as .docx") from error
    return builder


class _RtfReader:
    def __init__(self, root: Group, encoding: str) -> None:
        self._words = root.words
        page = self._words.get("ansicpg") or (10000 if "mac" in self._words else 1252)
        self._encoding = encoding or _codec(page)
        self._colours = {
            number: "".join(f"{shade:02x}" for shade in colour)
            for table in root.groups("colortbl")
            for number, colour in enumerate(_colours(table))
        }
        self._fills, self._column = [0], 0
        """The fill of each cell in the current row, and the index of the current cell."""
        self._fonts = {
            font.words["f"]: (font.text.rstrip("; "), font.words)
            for table in root.groups("fonttbl")
            for font in _entries(table)
        }
        self._styles = {
            (kind, style.words[kind]): (style.text.strip("; "), style.words)
            for sheet in root.groups("stylesheet")
            for style in sheet.groups()
            for kind in {"s", "cs"}.intersection(style.words)
        }

    def blocks(self, group: Group, props: Properties, kind: Kind) -> list[Block]:
        return build_blocks(_group_tables(self._children(group, props)), kind)

    def _contents(self, group: Group, props: Properties) -> Iterable[Content | _TableMark]:
        """What a group shows. `props` is the formatting around it."""
        name = group.name
        if name in _HIDDEN or (group.items[:1] == [("*", 1)] and name not in _STARRED):
            return ()
        if name in _ANCHORED and any(map(props.get, _HIDING)):
            return ()
        match name:
            case "footnote":
                return Run(flow.SOFT_SPACE), *self.blocks(group, {"bg": props["bg"]}, "footnote")
            case "shptxt" | "dptxbxtext":
                return self.blocks(group, {"bg": -1}, "sidebar")
            case "shpinst" if _is_hidden(group):
                return ()
            case "pict" | "sv":
                return [flow.PICTURE] * (name == "pict" or any(group.groups("pict")))
            case "listtext" | "pntext":
                label = flow.plain(self._children(group, props))
                return [Run(label if re.search(r"\d|\w[.)]", label) else "• ")]
            case "object":
                return flow.OBJECT
            case _ if name.startswith("m" if "equation" in props else "moMath"):
                return [self._equation(group, props)]
            case "fldinst":
                return self._field(group, props)
            case _ if re.fullmatch("(head|foot)er[rlf]?", name):
                is_shown = {"f": "titlepg", "l": "facingp"}.get(name[6:], "rtf") in self._words
                contents = self._children(group, {"bg": props["bg"]})
                return flow.running_head(_group_tables(contents)) * is_shown
        return self._children(group, props)

    def _children(self, group: Group, inherited: Properties) -> Iterator[Content | _TableMark]:
        props, skipped = dict(inherited), 0
        for item in group.items:
            if isinstance(item, Group):
                yield from self._contents(item, props)
            elif isinstance(item, bytes):
                yield self._run(item[skipped:], props)
            elif item[0] == "u":
                yield self._run(chr(item[1] % 0x10000), props)
            elif item[0] in _CHARACTERS:
                yield self._run(_CHARACTERS[item[0]], props)
            elif item[0] in ("par", "sect", "\n", "\r"):
                if not (props.get("dropcapli") or props.get("deleted") or props.get("v")):
                    name = self._styles.get(("s", props.get("s", 0)), ("", {}))[0]
                    yield ParagraphEnd([name], (props.get("outlinelevel", 9) + 1) % 10)
                    yield _TableMark("par", props.get("intbl", 0))
            elif item[0] in _TABLE:
                self._shade(*item)
                yield _TableMark(*item)
            elif item[0] in _KEPT or item[0] in _RESETS:
                props = {k: v for k, v in props.items() if k not in _RESETS.get(item[0], ())}
                words = self._styles.get(item, ("", {}))[1] | dict([item])
                props |= {word: words[word] for word in _KEPT.intersection(words)}
            # A Unicode character is followed by a stand-in for older programs.
            skipped = props.get("uc", 1) if isinstance(item, tuple) and item[0] == "u" else 0

    def _shade(self, word: str, number: int) -> None:
        if word == "trowd":
            self._fills = [0]
        elif word == "cellx":
            self._fills.append(0)
        elif word in ("cell", "row"):
            self._column = (self._column + 1) * (word == "cell")
        elif word in ("clcbpat", "clshdng") and number:
            self._fills[-1] = number if word == "clcbpat" and not self._fills[-1] else -1

    def _is_illegible(self, props: Properties) -> bool:
        fills = [props.get(word, 0) for word in _SHADING]
        if props.get("intbl"):
            is_known = self._column + 1 < len(self._fills) and props.get("itap", 1) < 2
            fills.insert(-1, self._fills[self._column] if is_known else -1)
        bg = next((self._colours.get(n, "") for n in fills if n), colours.WHITE)
        # The automatic colour turns white on dark shading, but not on a highlight.
        fg = self._colours.get(props.get("cf", 0)) or colours.BLACK * bool(fills[0])
        return colours.is_illegible(fg, bg, (props.get("fs") or 20) / 2)

    def _run(self, text: str | bytes, props: Properties) -> Content:
        font, words = self._fonts.get(props.get("f", self._words.get("deff", 0)), ("", {}))
        if isinstance(text, bytes):
            page = words.get("cpg") or _CODE_PAGES.get(words.get("fcharset", 0))
            text = decode_font(
                text.decode(_codec(page) if page else self._encoding, "replace"), font
            )
        elif "\uf000" <= text < "\uf100":
            text = decode_font(text, font)
        text = "" if any(map(props.get, _HIDING)) else text
        shift = props.get("super", 0) - props.get("sub", 0)
        shift = shift or flow.shift(props.get("up", 0) - props.get("dn", 0))
        run = Run(text, shift, bool(props.get("b")))
        return flow.illegible(text) if self._is_illegible(props) else run

    def _field(self, group: Group, props: Properties) -> Iterator[Content]:
        """A field whose result is not stored: a symbol, a tick box or a drop-down list."""
        yield from flow.field(flow.plain(self._children(group, props)))
        for form in (each for each in group.descendants() if "fftype" in each.words):
            # The value 25 means that there is no answer, so the default shows.
            answer = form.words.get("ffres", 25)
            answer = form.words.get("ffdefres", 0) if answer == 25 else answer
            if form.words["fftype"] == 1:
                yield Run("☒" if answer else "☐")
            for entry in list(form.groups("ffl"))[answer : answer + 1]:
                yield Run(flow.plain(self._children(entry, props)))

    def _equation(self, group: Group, props: Properties) -> Any:
        """Rebuild an equation as Word stores it, where the group `mnum` is the element `num`."""
        element = etree.Element(group.name[1:])
        inside = list(self._children(group, props | {"equation": 1}))
        element.extend(filter(etree.iselement, inside))
        element.set("val", re.sub(r"[\0-\x1f\ufffe\uffff]", " ", flow.plain(inside)))
        return element if "equation" in props else Run(equation(element, lambda r: r.get("val")))


def _codec(page: int) -> str:
    return {42: "latin-1", 10000: "mac_roman"}.get(page, f"cp{page}")


def _colours(table: Group) -> Iterator[list[int]]:
    """The red, green and blue of each entry in the colour table. A semicolon ends an entry."""
    colour: list[int] = []
    for item in table.items:
        if isinstance(item, bytes):
            for _ in range(item.count(b";")):
                yield colour
                colour = []
        elif isinstance(item, tuple) and item[0] in ("red", "green", "blue"):
            colour.append(item[1])


def _entries(table: Group) -> Iterator[Group]:
    """The entries of the font table. macOS writes them with no braces between them."""
    yield from (group for group in table.groups() if "f" in group.words)
    starts = [n for n, item in enumerate(table.items) if isinstance(item, tuple) and item[0] == "f"]
    yield from (Group(table.items[a:b]) for a, b in pairwise([*starts, len(table.items)]))


def _is_hidden(shape: Group) -> bool:
    settings = ([each.text.strip() for each in pair.groups()] for pair in shape.groups("sp"))
    return ["fHidden", "1"] in settings


def _group_tables(contents: Iterable[Content | _TableMark]) -> Iterator[Content]:
    """Gather cells into tables. RTF marks only where a cell or a row ends."""
    waiting: list[Content] = []
    cells: list[Cell] = []
    layout: list[_TableMark] = []
    rows: list[tuple[list[Cell], list[_TableMark]]] = []
    for content in contents:
        if not isinstance(content, _TableMark):
            waiting.append(content)
        elif content.word == "cell":
            cells.append(build_blocks(waiting))
            waiting = []
        elif content.word == "row":
            rows.append((cells, layout[-_MAX_LAYOUT:]))
            cells = []
        elif content.word == "trowd":
            layout = []
        elif content.word != "par":
            layout.append(content)
        elif not (content.number or cells):
            yield from (*_table(rows), *waiting)
            rows, waiting = [], []
    yield from (*_table([*rows, (cells, layout)] if cells else rows), *waiting)


def _table(rows: list[tuple[list[Cell], list[_TableMark]]]) -> list[Block]:
    """Build a table. A cell spans those columns of the fullest row whose middles it covers."""
    edges = [[each.number for each in layout if each.word == "cellx"] for _, layout in rows]
    middles = [
        (left + right) / 2 for left, right in pairwise([0, *max(edges, key=len, default=[])])
    ]
    grid: list[list[Cell]] = []
    for (cells, layout), rights in zip(rows, edges, strict=True):
        marks = " ".join(each.word for each in layout).split("cellx")
        row: list[Cell] = []
        for cell, mark, right in zip(
            cells, marks + [""] * len(cells), rights + [0] * len(cells), strict=False
        ):
            own = None if "clvmrg" in mark else row[-1] if row and "clmrg" in mark else cell
            row += [own] * max(1, bisect(middles, right) - len(row))
        grid.append(row)
    headers = sum(_TableMark("trhdr", 1) in layout for cells, layout in rows if cells)
    return flow.table(grid, headers or None)
