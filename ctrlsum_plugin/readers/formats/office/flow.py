"""What the office formats share: runs of text become paragraphs, lists and tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from string import ascii_lowercase
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.readers.builder import (
    DocumentBuilder,
    may_be_heading,
    spaced,
    unmarked_headings,
)
from ctrlsum_plugin.readers.notation import subscript, superscript
from ctrlsum_plugin.readers.notation.symbols import PROMPT, in_font

GAP = "\0"
"""A space that is written only between two words or numbers, as in `2 3/4`."""
_BOLD_LEVEL = 10
# Whole names only: a "Code of Conduct" is prose. Word stores its own styles' names in English.
_STYLES: dict[Kind, str] = {
    "code": r"(source |html )?code( ?(block|listing|sample))?|(html )?preformatted( text)?",
    "boilerplate": r"(toc|contents|index) ?(\d+|heading)|table of figures|author|date",
    "caption": r"(\w+ )?caption",
}
_BULLET = re.compile(r"^\s*[•▪■◦●○·➢►◆♦❖]\s+")
# A sentence runs over a line break before a small letter, or after a long line with no stop.
_SENTENCE_BREAK = re.compile(r"(?<!.{40}[\w,])\n(?![a-z])")


class Run(NamedTuple):
    text: str
    height: int = 0
    """1 above the line, and -1 below it."""
    is_bold: bool = False


class End(NamedTuple):
    """The end of a paragraph, with the names of its style and of those that it is based on."""

    styles: Sequence[str] = ()
    level: int = 0
    label: str = ""
    """A list item's number or bullet."""
    depth: int = 1
    """Of a list item, from 1."""


class Block(NamedTuple):
    """A paragraph, a heading of some `level`, a table of `rows`, or the name of what is unread."""

    text: str = ""
    kind: Kind = "body"
    level: int = 0
    """-1 for the document's title."""
    rows: Sequence[Sequence[str]] = ()
    headers: int | None = None
    unread: str = ""
    list_depth: int | None = None


Piece = Run | End | Block
Cell = list[Block] | None
"""None is a place that the cell above it covers. A wide cell is given once for each column."""
PICTURE = Block(unread="pictures")
ARROW = Block(unread="what arrows link")
FAINT = Block(unread="text that is tiny, covered or of the colour behind it")
OBJECT = (Run("[…]"), Block(unread="embedded objects, each shown as […]"))


def blocks_of(pieces: Iterable[Piece], kind: Kind = "body") -> list[Block]:
    """Join runs into paragraphs. A box or note inside a paragraph comes after it."""
    blocks: list[Block] = []
    runs: list[Run] = []
    anchored: list[Block] = []
    for piece in chain(pieces, [End()]):
        if isinstance(piece, Run):
            if runs or piece.text.strip():
                runs.append(piece)
        elif isinstance(piece, Block):
            (anchored if runs else blocks).append(piece)
        else:
            blocks += _paragraph(runs, piece) + anchored
            runs, anchored = [], []
    return [each._replace(kind=kind) if each.kind == "body" else each for each in blocks]


def table(rows: list[list[Cell]], headers: int | None) -> list[Block]:
    """A table that holds others, or that has one column, only lays out the page."""
    inside = [b for cell in {id(c): c for c in chain(*rows)}.values() for b in cell or ()]
    if any(block.rows for block in inside) or all(len(row) < 2 for row in rows):
        return inside
    # A row of one wide cell above the others is a title.
    if len(set(map(id, rows[0]))) == 1 and len(rows) > 1:
        count = next((n for n, row in enumerate(rows) if len(set(map(id, row))) != 1), len(rows))
        titles = [block for row in rows[:count] for block in row[0] or ()]
        return titles + table(rows[count:], max(0, (headers or 0) - count) or None)
    texts: list[list[str]] = [[]]
    for row in rows:
        above = texts[-1] + [""] * len(row)
        own = {key: _cell(cell or []) for key, cell in {id(cell): cell for cell in row}.items()}
        texts.append([above[n] if cell is None else own[id(cell)] for n, cell in enumerate(row)])
    if len(rows) > 2 and _heads_headers(texts[1], texts[2]):
        headers = max(2, headers or 0)
    others = [block for block in inside if block.unread or block.kind == "footnote"]
    return [Block(rows=texts[1:], headers=headers), *others]


def running_head(pieces: Iterable[Piece]) -> list[Block]:
    """The words of a header or footer, which may be laid out as a table. A page's number goes."""
    blocks = blocks_of(pieces)
    texts = (" ".join([block.text, *chain(*block.rows)]).strip() for block in blocks)
    return [Block(text, "boilerplate") for text in texts if any(map(str.isalpha, text))]


def field(instruction: str) -> Sequence[Piece]:
    """What one of Word's fields shows without storing it: a symbol, or an old equation."""
    if found := re.match(r"""\s*SYMBOL (\d{2,3})\b.*?\\f "([^"]*)""", instruction):
        return [Run(in_font(chr(int(found[1])), found[2]))]
    return OBJECT if re.match(r"\s*EQ\b", instruction) else ()


def faint(text: str) -> Piece:
    """What stands for text that cannot be made out."""
    return FAINT if text.strip() else Run(text)


def height(offset: float, least: float = 4) -> int:
    """Text is also moved a little only to align it. Word's unit is half a point."""
    return (offset >= least) - (offset <= -least)


def plain(pieces: Iterable[Any]) -> str:
    """RTF stores a rare character as the two halves of UTF-16, which are joined here."""
    text = "".join(piece.text for piece in pieces if isinstance(piece, Run))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_gaps(text: str) -> str:
    return re.sub(rf"(?<=\w){GAP}+(?=\w)", " ", text).replace(GAP, "")


def numbered(counts: dict[int, int], depth: int, levels: dict[int, tuple[str, int]]) -> list[str]:
    """Count an item, and spell its number at each level. A level is a form and a first number."""
    counts[depth] = counts[depth] + 1 if depth in counts else levels.get(depth, ("1", 1))[1]
    for deeper in [level for level in counts if level > depth]:
        del counts[deeper]
    forms = (levels.get(level, ("1", 1)) for level in range(depth + 1))
    return [_spelt(counts.setdefault(n, start), form) for n, (form, start) in enumerate(forms)]


def write_document(blocks: list[Block], builder: DocumentBuilder) -> None:
    """Notes and running heads go last. Where no heading is marked, short lines may be headings."""
    body, boxed = (sum(len(b.text) for b in blocks if b.kind == k) for k in ("body", "sidebar"))
    # A newsletter can have all its articles in boxes, and their headings too.
    blocks = [
        b._replace(kind="body") if b.kind == "sidebar" and boxed > body else b for b in blocks
    ]
    repeated = {block.text: block for block in blocks if block.kind == "boilerplate"}
    blocks = [block for block in blocks if block.kind != "boilerplate"]
    blocks = [*sorted(blocks, key=lambda block: block.kind == "footnote"), *repeated.values()]
    if not any(block.level for block in blocks):
        for index in unmarked_headings([spaced(block.text) for block in blocks]):
            blocks[index] = blocks[index]._replace(level=_BOLD_LEVEL + bool(index))
    if unread := write(blocks, builder):
        builder.notes.append(f"not read: {'; '.join(unread)}")


def write(blocks: list[Block], builder: DocumentBuilder, **marks: Any) -> list[str]:
    """Append the blocks, and return the names of what could not be read."""
    for block in blocks:
        if block.rows:
            builder.table(block.rows, block.headers, **marks)
        elif block.level < 0 and block.kind == "body" and not builder.title:
            builder.title = block.text
        elif block.level > 0 and block.kind == "body":
            builder.heading(block.text, block.level, guessed=block.level >= _BOLD_LEVEL, **marks)
        else:
            for part in _SENTENCE_BREAK.split(block.text):
                depth = block.list_depth or (1 if _BULLET.match(part) else None)
                builder.paragraph(_BULLET.sub("", part), block.kind, list_items=depth, **marks)
    return sorted(
        {block.unread for block in blocks if block.unread and block.kind != "boilerplate"}
    )


def _paragraph(runs: list[Run], end: End) -> list[Block]:
    groups = groupby((run for run in runs if run.text), lambda run: run.height)
    parts = [(side, plain(group)) for side, group in groups]
    text = ""
    for (side, part), (_, after) in zip(parts, [*parts[1:], (0, "")], strict=False):
        if side:
            part = superscript(part, text, after) if side > 0 else subscript(part, text)
        text += part
    if not (text := PROMPT.sub("", without_gaps(text))).strip():
        return []
    names = [name.lower() for name in end.styles] or [""]
    kinds = [kind for kind, style in _STYLES.items() if re.fullmatch(style, names[0])]
    named = (int(name[-1]) for name in names if re.fullmatch("heading [1-9]", name))
    level = -1 if names[0] == "title" else end.level or next(named, 0)
    text = f"{end.label} {text}".strip()
    if not level and all(run.is_bold or not run.text.strip() for run in runs):
        level = _BOLD_LEVEL * may_be_heading(spaced(text).removesuffix("?"))
    depth = end.depth if end.label else None
    return [Block(text, kinds[0] if kinds else "body", level, list_depth=depth)]


def _heads_headers(top: list[str], second: list[str]) -> bool:
    """Whether wide headers have narrower ones under them, and the other headers have none."""
    groups = groupby(zip(top, second, strict=False), lambda pair: pair[0])
    under = [(name, {text for _, text in pairs} - {"", name}) for name, pairs in groups]
    counts = {len(texts) for name, texts in under if name}
    return max(counts, default=0) > 1 and 1 not in counts


def _cell(blocks: list[Block]) -> str:
    return "\n".join(_BULLET.sub("", b.text) for b in blocks if b.text and b.kind != "footnote")


def _spelt(number: int, form: str) -> str:
    """In the form `1`, `a`, `A`, `i` or `I`."""
    text = str(number)
    if form in ("a", "A") and 0 < number < 400:
        text = ascii_lowercase[(number - 1) % 26] * ((number + 25) // 26)
    elif form in ("i", "I") and 0 < number < 400:
        digits = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
        tens = digits[number // 10 % 10].translate(str.maketrans("ivx", "xlc"))
        text = "c" * (number // 100) + tens + digits[number % 10]
    return text.upper() if form.isupper() else text
