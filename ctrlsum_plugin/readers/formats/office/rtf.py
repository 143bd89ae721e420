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
from ctrlsum_plugin.readers.formats.office.flow import Block, Cell, End, Piece, Run, blocks_of
from ctrlsum_plugin.readers.formats.office.rtf_syntax import Group, parse
from ctrlsum_plugin.readers.notation.symbols import in_font
from ctrlsum_plugin.readers.source import Source

Look = dict[str, int]
_UNSEEN = {"fonttbl", "stylesheet", "colortbl", "info", "annotation", "shprslt", "nonshppict"}
_UNSEEN |= {"xe", "tc", "txe", "pn", "sn", "listtable", "listoverridetable", "mmathPict"}
_STARRED = {"shpinst", "shppict", "do", "footnote", "fldinst", "moMath", "moMathPara"}
"""The groups marked as safe to skip that yet show something."""
_ANCHORED = {"footnote", "shp", "do", "pict", "object", "moMath", "moMathPara", "fldinst"}
_CHARACTERS = {"tab": " ", "line": "\n", "~": " ", "_": "-", "emdash": "—", "endash": "–"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"}
_CHARACTERS |= {"emspace": " ", "enspace": " ", "qmspace": " ", "nestcell": "; ", "page": "\n"}
_CODE_PAGES = {2: 42, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CODE_PAGES |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
"""By a font's `fcharset`."""
_HIDING = ("v", "deleted", "mvf", "strike", "striked")
_SHADING = ("highlight", "cb", "chcbpat", "cbpat", "paper")
"""The colours behind a letter, from the front. 0 is none, and -1 is unknown."""
_RESETS = {
    "plain": (*_HIDING, *_SHADING[:3], "cs", "cf", "f", "fs", "b", "super", "sub", "up", "dn"),
    "pard": ("s", "intbl", "itap", "cbpat", "outlinelevel", "dropcapli"),
    "nosupersub": ("super", "sub"),
    "super": ("sub",),
    "sub": ("super",),
}
_KEPT = {"uc", *_RESETS["plain"], *_RESETS["pard"]}
_MAX_LAYOUT = 256
"""Words that lay out a row. Word allows 63 columns."""
_TABLE = ("trowd", "trhdr", "clvmrg", "clmrg", "cellx", "cell", "row", "clcbpat", "clshdng")


class _Break(NamedTuple):
    """A control word that shapes a table, or the end of a paragraph outside one."""

    word: str
    number: int = 0


def read(source: Source) -> DocumentBuilder:
    builder, content = DocumentBuilder(source.name), source.content()
    root = parse(content, source.name)
    # A coloured page, or a shape other than a watermark, may lie behind any text.
    shapes = content.count(b"\\shpfblwtxt1") - content.count(b"WaterMarkObject")
    page = {"paper": -(shapes > 0 or b"\\background" in content)}
    try:
        flow.write_document(_Rtf(root, source.encoding).blocks(root, page, "body"), builder)
    except LookupError as error:
        raise InputError(f"{source.name}: {error}; save it again as .docx") from error
    return builder


class _Rtf:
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
        """Of each cell in the row, and of the one that is being laid out."""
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

    def blocks(self, group: Group, look: Look, kind: Kind) -> list[Block]:
        return blocks_of(_tabled(self._inside(group, look)), kind)

    def _pieces(self, group: Group, look: Look) -> Iterable[Piece | _Break]:
        """What a group shows. `look` is the formatting around it."""
        name = group.name
        if name in _UNSEEN or (group.items[:1] == [("*", 1)] and name not in _STARRED):
            return ()
        if name in _ANCHORED and any(map(look.get, _HIDING)):
            return ()
        match name:
            case "footnote":
                return Run(flow.GAP), *self.blocks(group, {"paper": look["paper"]}, "footnote")
            case "shptxt" | "dptxbxtext":
                return self.blocks(group, {"paper": -1}, "sidebar")
            case "shpinst" if _is_hidden(group):
                return ()
            case "pict" | "sv":
                return [flow.PICTURE] * (name == "pict" or any(group.groups("pict")))
            case "listtext" | "pntext":
                label = flow.plain(self._inside(group, look))
                return [Run(label if re.search(r"\d|\w[.)]", label) else "• ")]
            case "object":
                return flow.OBJECT
            case _ if name.startswith("m" if "equation" in look else "moMath"):
                return [self._equation(group, look)]
            case "fldinst":
                return self._field(group, look)
            case _ if re.fullmatch("(head|foot)er[rlf]?", name):
                is_shown = {"f": "titlepg", "l": "facingp"}.get(name[6:], "rtf") in self._words
                pieces = self._inside(group, {"paper": look["paper"]})
                return flow.running_head(_tabled(pieces)) * is_shown
        return self._inside(group, look)

    def _inside(self, group: Group, inherited: Look) -> Iterator[Piece | _Break]:
        look, skipped = dict(inherited), 0
        for item in group.items:
            if isinstance(item, Group):
                yield from self._pieces(item, look)
            elif isinstance(item, bytes):
                yield self._run(item[skipped:], look)
            elif item[0] == "u":
                yield self._run(chr(item[1] % 0x10000), look)
            elif item[0] in _CHARACTERS:
                yield self._run(_CHARACTERS[item[0]], look)
            elif item[0] in ("par", "sect", "\n", "\r"):
                if not (look.get("dropcapli") or look.get("deleted") or look.get("v")):
                    name = self._styles.get(("s", look.get("s", 0)), ("", {}))[0]
                    yield End([name], (look.get("outlinelevel", 9) + 1) % 10)
                    yield _Break("par", look.get("intbl", 0))
            elif item[0] in _TABLE:
                self._shade(*item)
                yield _Break(*item)
            elif item[0] in _KEPT or item[0] in _RESETS:
                look = {k: v for k, v in look.items() if k not in _RESETS.get(item[0], ())}
                words = self._styles.get(item, ("", {}))[1] | dict([item])
                look |= {word: words[word] for word in _KEPT.intersection(words)}
            # A Unicode character is followed by a stand-in for older programs.
            skipped = look.get("uc", 1) if isinstance(item, tuple) and item[0] == "u" else 0

    def _shade(self, word: str, number: int) -> None:
        if word == "trowd":
            self._fills = [0]
        elif word == "cellx":
            self._fills.append(0)
        elif word in ("cell", "row"):
            self._column = (self._column + 1) * (word == "cell")
        elif word in ("clcbpat", "clshdng") and number:
            self._fills[-1] = number if word == "clcbpat" and not self._fills[-1] else -1

    def _is_faint(self, look: Look) -> bool:
        fills = [look.get(word, 0) for word in _SHADING]
        if look.get("intbl"):
            is_known = self._column + 1 < len(self._fills) and look.get("itap", 1) < 2
            fills.insert(-1, self._fills[self._column] if is_known else -1)
        paper = next((self._colours.get(n, "") for n in fills if n), colours.WHITE)
        # The automatic colour turns white on dark shading, but not on a highlight.
        ink = self._colours.get(look.get("cf", 0)) or colours.BLACK * bool(fills[0])
        return colours.is_faint(ink, paper, (look.get("fs") or 20) / 2)

    def _run(self, text: str | bytes, look: Look) -> Piece:
        font, words = self._fonts.get(look.get("f", self._words.get("deff", 0)), ("", {}))
        if isinstance(text, bytes):
            page = words.get("cpg") or _CODE_PAGES.get(words.get("fcharset", 0))
            text = in_font(text.decode(_codec(page) if page else self._encoding, "replace"), font)
        elif "\uf000" <= text < "\uf100":
            text = in_font(text, font)
        text = "" if any(map(look.get, _HIDING)) else text
        height = look.get("super", 0) - look.get("sub", 0)
        height = height or flow.height(look.get("up", 0) - look.get("dn", 0))
        return flow.faint(text) if self._is_faint(look) else Run(text, height, bool(look.get("b")))

    def _field(self, group: Group, look: Look) -> Iterator[Piece]:
        """A field whose result is not stored: a symbol, a tick box or a drop-down list."""
        yield from flow.field(flow.plain(self._inside(group, look)))
        for form in (each for each in group.descendants() if "fftype" in each.words):
            # 25 stands for no answer.
            answer = form.words.get("ffres", 25)
            answer = form.words.get("ffdefres", 0) if answer == 25 else answer
            if form.words["fftype"] == 1:
                yield Run("☒" if answer else "☐")
            for entry in list(form.groups("ffl"))[answer : answer + 1]:
                yield Run(flow.plain(self._inside(entry, look)))

    def _equation(self, group: Group, look: Look) -> Any:
        """Build it as Word stores it: the group `mnum` is the element `num`."""
        element = etree.Element(group.name[1:])
        inside = list(self._inside(group, look | {"equation": 1}))
        element.extend(filter(etree.iselement, inside))
        element.set("val", re.sub(r"[\0-\x1f\ufffe\uffff]", " ", flow.plain(inside)))
        return element if "equation" in look else Run(equation(element, lambda r: r.get("val")))


def _codec(page: int) -> str:
    return {42: "latin-1", 10000: "mac_roman"}.get(page, f"cp{page}")


def _colours(table: Group) -> Iterator[list[int]]:
    """A semicolon ends each."""
    colour: list[int] = []
    for item in table.items:
        if isinstance(item, bytes):
            for _ in range(item.count(b";")):
                yield colour
                colour = []
        elif isinstance(item, tuple) and item[0] in ("red", "green", "blue"):
            colour.append(item[1])


def _entries(table: Group) -> Iterator[Group]:
    """Each font. macOS lists them with no braces between them."""
    yield from (group for group in table.groups() if "f" in group.words)
    starts = [n for n, item in enumerate(table.items) if isinstance(item, tuple) and item[0] == "f"]
    yield from (Group(table.items[a:b]) for a, b in pairwise([*starts, len(table.items)]))


def _is_hidden(shape: Group) -> bool:
    settings = ([each.text.strip() for each in pair.groups()] for pair in shape.groups("sp"))
    return ["fHidden", "1"] in settings


def _tabled(pieces: Iterable[Piece | _Break]) -> Iterator[Piece]:
    """Gather cells into tables. RTF marks only where a cell or a row ends."""
    waiting: list[Piece] = []
    cells: list[Cell] = []
    layout: list[_Break] = []
    rows: list[tuple[list[Cell], list[_Break]]] = []
    for piece in pieces:
        if not isinstance(piece, _Break):
            waiting.append(piece)
        elif piece.word == "cell":
            cells.append(blocks_of(waiting))
            waiting = []
        elif piece.word == "row":
            rows.append((cells, layout[-_MAX_LAYOUT:]))
            cells = []
        elif piece.word == "trowd":
            layout = []
        elif piece.word != "par":
            layout.append(piece)
        elif not (piece.number or cells):
            yield from (*_table(rows), *waiting)
            rows, waiting = [], []
    yield from (*_table([*rows, (cells, layout)] if cells else rows), *waiting)


def _table(rows: list[tuple[list[Cell], list[_Break]]]) -> list[Block]:
    """A cell spans the columns of the fullest row whose middles lie between its edges."""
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
    headers = sum(_Break("trhdr", 1) in layout for cells, layout in rows if cells)
    return flow.table(grid, headers or None)
