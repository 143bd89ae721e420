"""The text flow that the office formats share.

Each reader yields a stream of `Run`, `ParagraphEnd` and `Block`. `build_blocks` joins the runs into
paragraphs, and `write_document` passes the blocks to the builder.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, groupby
from string import ascii_lowercase
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.readers.builder import (
    DocumentBuilder,
    may_be_heading,
    normalize_spaces,
    unmarked_headings,
)
from ctrlsum_plugin.readers.notation import subscript, superscript
from ctrlsum_plugin.readers.notation.symbols import FORM_PROMPT, decode_font

SOFT_SPACE = "\0"
"""A space that is written only between two words or numbers, as in `2 3/4`."""
_BOLD_LEVEL = 10
# Whole names only: a "Code of Conduct" is prose. Word stores its own styles' names in English.
_STYLES: dict[Kind, str] = {
    "code": r"(source |html )?code( ?(block|listing|sample))?|(html )?preformatted( text)?",
    "boilerplate": r"(toc|contents|index) ?(\d+|heading)|table of figures|author|date",
    "caption": r"(\w+ )?caption",
}
_BULLET = re.compile(r"^\s*[•▪■◦●○·➢►◆♦❖]\s+")
# A sentence continues over a line break before a lower-case letter, or after a long line with no
# full stop.
_SENTENCE_BREAK = re.compile(r"(?<!.{40}[\w,])\n(?![a-z])")


class Run(NamedTuple):
    text: str
    shift: int = 0
    """It is 1 for a superscript and -1 for a subscript."""
    is_bold: bool = False


class ParagraphEnd(NamedTuple):
    """The end of a paragraph, with the names of its style and of those that it is based on."""

    styles: Sequence[str] = ()
    level: int = 0
    label: str = ""
    """A list item's number or bullet."""
    depth: int = 1
    """How deeply a list item is nested, from 1."""


class Block(NamedTuple):
    """A paragraph, a heading of some `level`, a table of `rows`, or the name of what is unread."""

    text: str = ""
    kind: Kind = "body"
    level: int = 0
    """The level of a heading. It is -1 for the document's title."""
    rows: Sequence[Sequence[str]] = ()
    headers: int | None = None
    unread: str = ""
    list_depth: int | None = None


Content = Run | ParagraphEnd | Block
Cell = list[Block] | None
"""None stands where the cell above is merged down. A wide cell is given once for each column."""
PICTURE = Block(unread="pictures")
ARROW = Block(unread="what arrows link")
ILLEGIBLE = Block(unread="text that is tiny, covered or of the colour behind it")
OBJECT = (Run("[…]"), Block(unread="embedded objects, each shown as […]"))


def build_blocks(contents: Iterable[Content], kind: Kind = "body") -> list[Block]:
    """Join runs into paragraphs. A box or note inside a paragraph comes after it."""
    blocks: list[Block] = []
    runs: list[Run] = []
    anchored: list[Block] = []
    for content in chain(contents, [ParagraphEnd()]):
        if isinstance(content, Run):
            if runs or content.text.strip():
                runs.append(content)
        elif isinstance(content, Block):
            (anchored if runs else blocks).append(content)
        else:
            blocks += _paragraph(runs, content) + anchored
            runs, anchored = [], []
    return [each._replace(kind=kind) if each.kind == "body" else each for each in blocks]


def table(rows: list[list[Cell]], headers: int | None) -> list[Block]:
    """The blocks of a table. One with nested tables or one column is only a layout."""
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
    if len(rows) > 2 and _has_subheaders(texts[1], texts[2]):
        headers = max(2, headers or 0)
    others = [block for block in inside if block.unread or block.kind == "footnote"]
    return [Block(rows=texts[1:], headers=headers), *others]


def running_head(contents: Iterable[Content]) -> list[Block]:
    """The text of a header or footer, which may be a table, without a bare page number."""
    blocks = build_blocks(contents)
    texts = (" ".join([block.text, *chain(*block.rows)]).strip() for block in blocks)
    return [Block(text, "boilerplate") for text in texts if any(map(str.isalpha, text))]


def field(instruction: str) -> Sequence[Content]:
    """What one of Word's fields shows without storing it: a symbol, or an old equation."""
    if found := re.match(r"""\s*SYMBOL (\d{2,3})\b.*?\\f "([^"]*)""", instruction):
        return [Run(decode_font(chr(int(found[1])), found[2]))]
    return OBJECT if re.match(r"\s*EQ\b", instruction) else ()


def illegible(text: str) -> Content:
    """What replaces illegible text: a note, unless it is only white space."""
    return ILLEGIBLE if text.strip() else Run(text)


def shift(offset: float, least: float = 4) -> int:
    """The shift of a run that is offset, in half-points. A small offset only aligns the text."""
    return (offset >= least) - (offset <= -least)


def plain(contents: Iterable[Any]) -> str:
    """The text of the runs. RTF may store a character as two UTF-16 surrogates, joined here."""
    text = "".join(content.text for content in contents if isinstance(content, Run))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def resolve_soft_spaces(text: str) -> str:
    return re.sub(rf"(?<=\w){SOFT_SPACE}+(?=\w)", " ", text).replace(SOFT_SPACE, "")


def count_list_item(
    counts: dict[int, int], depth: int, levels: dict[int, tuple[str, int]]
) -> list[str]:
    """Count a list item, and return its formatted number at each level.

    `levels` gives the number format and the first number of each level.
    """
    counts[depth] = counts[depth] + 1 if depth in counts else levels.get(depth, ("1", 1))[1]
    for deeper in [level for level in counts if level > depth]:
        del counts[deeper]
    forms = (levels.get(level, ("1", 1)) for level in range(depth + 1))
    return [
        _format_number(counts.setdefault(n, start), form) for n, (form, start) in enumerate(forms)
    ]


def write_document(blocks: list[Block], builder: DocumentBuilder) -> None:
    """Write a whole document, with its footnotes and running heads last.

    If it marks no headings, short lines may be taken for them.
    """
    body, boxed = (sum(len(b.text) for b in blocks if b.kind == k) for k in ("body", "sidebar"))
    # A newsletter can have all its articles in boxes, and their headings too.
    blocks = [
        b._replace(kind="body") if b.kind == "sidebar" and boxed > body else b for b in blocks
    ]
    repeated = {block.text: block for block in blocks if block.kind == "boilerplate"}
    blocks = [block for block in blocks if block.kind != "boilerplate"]
    blocks = [*sorted(blocks, key=lambda block: block.kind == "footnote"), *repeated.values()]
    if not any(block.level for block in blocks):
        for index in unmarked_headings([normalize_spaces(block.text) for block in blocks]):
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


def _paragraph(runs: list[Run], end: ParagraphEnd) -> list[Block]:
    groups = groupby((run for run in runs if run.text), lambda run: run.shift)
    parts = [(side, plain(group)) for side, group in groups]
    text = ""
    for (side, part), (_, after) in zip(parts, [*parts[1:], (0, "")], strict=False):
        if side:
            part = superscript(part, text, after) if side > 0 else subscript(part, text)
        text += part
    if not (text := FORM_PROMPT.sub("", resolve_soft_spaces(text))).strip():
        return []
    names = [name.lower() for name in end.styles] or [""]
    kinds = [kind for kind, style in _STYLES.items() if re.fullmatch(style, names[0])]
    named = (int(name[-1]) for name in names if re.fullmatch("heading [1-9]", name))
    level = -1 if names[0] == "title" else end.level or next(named, 0)
    text = f"{end.label} {text}".strip()
    if not level and all(run.is_bold or not run.text.strip() for run in runs):
        level = _BOLD_LEVEL * may_be_heading(normalize_spaces(text).removesuffix("?"))
    depth = end.depth if end.label else None
    return [Block(text, kinds[0] if kinds else "body", level, list_depth=depth)]


def _has_subheaders(top: list[str], second: list[str]) -> bool:
    """Whether the second row holds subheaders under merged cells of the first, and only there."""
    groups = groupby(zip(top, second, strict=False), lambda pair: pair[0])
    under = [(name, {text for _, text in pairs} - {"", name}) for name, pairs in groups]
    counts = {len(texts) for name, texts in under if name}
    return max(counts, default=0) > 1 and 1 not in counts


def _cell(blocks: list[Block]) -> str:
    return "\n".join(_BULLET.sub("", b.text) for b in blocks if b.text and b.kind != "footnote")


def _format_number(number: int, form: str) -> str:
    """Write a number in the format `1`, `a`, `A`, `i` or `I`."""
    text = str(number)
    if form in ("a", "A") and 0 < number < 400:
        text = ascii_lowercase[(number - 1) % 26] * ((number + 25) // 26)
    elif form in ("i", "I") and 0 < number < 400:
        digits = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
        tens = digits[number // 10 % 10].translate(str.maketrans("ivx", "xlc"))
        text = "c" * (number // 100) + tens + digits[number % 10]
    return text.upper() if form.isupper() else text
