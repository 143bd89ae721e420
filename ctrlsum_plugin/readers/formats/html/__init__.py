"""Turn HTML into blocks of text, each with its kind. Markdown, mail and EPUB use this too."""

import re
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import lxml.html
from lxml import etree

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.core.limits import check_marks, too_deep
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence, normalize_spaces
from ctrlsum_plugin.readers.formats.html.mathml import formula
from ctrlsum_plugin.readers.formats.html.styles import apply_styles
from ctrlsum_plugin.readers.notation import subscript, superscript
from ctrlsum_plugin.readers.tables import Rows, expand_merged_cells
from ctrlsum_plugin.text.wrapping import unwrapped

# Unclosed tags make a page deeper than it looks. Even so, news pages stay below 50.
_MAX_DEPTH = 256
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "blockquote", "summary", "details", "td", "ul", "ol", "dl"),
    *("section", "article", "main", "header", "footer", "aside", "nav", "address", "center"),
    *("figure", "figcaption", "caption", "table", "tr", "th", "pre", "hr", "form", "body"),
    *("legend", "fieldset", "dialog", "noscript", "text", *_HEADINGS),
}
# Each is matched against an element's tag, role and classes. The first that fits gives its kind.
_KINDS: dict[Kind, str] = {
    "boilerplate": r"^nav | (navigation|doc-toc) ",
    "code": r"^pre ",
    "heading": r" admonition-title ",
    "caption": r"^text |(?<!has-)(?<!with-)caption|(photo|image|media)\W?credit",
    "footnote": r"[ -](foot|end)notes?(-item)? ",
    "sidebar": r"^aside | (note|alert|warning|caution|danger|admonition|callout|correction) ",
}
# How each template engine opens and closes a comment.
_COMMENTS = {
    r"\{%-? *(?:comment|if false)\b[^{}]*%\}": r"\{%-? *(?:endcomment|endif|else) *-?%\}",
    r"\{\{[<%] *comment *[>%]\}\}": r"\{\{[<%] */comment *[>%]\}\}",
    r"\{\{?-? ?/\*": r"\*/ ?-?\}\}?",
    r"\{\{!--": r"--\}\}",
    r"\{\{!": r"\}\}",
    r"\{#(?=[\s-]|[^{}]*#\})": r"#\}",
    r"\{%-? *capture\b": r"\{%-? *endcapture *-?%\}",
    "<%--": "--%>",
}
_CODE = r"(```.*?```|`[^`\n]*`|<(pre|code|script|style)\b(?:(?!<\2).)*?</\2>)"
_FOOTNOTE_MARK = re.compile(r"\s*(\[[\w:]{1,6}\]|[¶†‡§#*]|\d{1,3}|↩\W?)\s*")
_CODE_CLASS = re.compile(r"(?<![a-z])(code|highlight|literal|listing|example|screen)|listing")
_CODE_SIGN = re.compile(r"[{}<>=_$#|\\/;*\[\]]|\w\(|\S {3,}\S")
# Terminal colour codes, and the characters that lxml parses but refuses to store again.
CONTROL_CHARACTER = re.compile(
    r"(?i)\x1b\[[\d;]*m|[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]"
    r"|&#(0*([1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)|x0*([1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?"
)
_LINE_BREAK = "\0"


@dataclass(eq=False)
class Block:
    element: Any
    """The innermost block-level element around the text."""
    kind: Kind = "body"
    is_item: bool = False
    text: str = ""
    unlinked: str = ""
    """The part of the text that is in no link."""
    is_bold: bool = True
    text_start: tuple[Any, str] | None = None
    """The element, and its attribute `text` or `tail`, where the text starts."""
    rows: Rows = ()
    headers: int | None = None

    @property
    def level(self) -> int:
        """The level of a heading, or 0 for any other block."""
        return _HEADINGS.get(self.element.tag, 0)

    def write(self, builder: DocumentBuilder, **marks: Any) -> None:
        if self.rows and self.kind != "boilerplate":
            builder.table(self.rows, self.headers, **marks)
        elif self.level and self.kind == "body":
            builder.heading(self.text, self.level)
        else:
            is_label = self.level or (self.element.tag == "dt" and not ends_sentence(self.text))
            kind = "heading" if is_label and self.kind != "boilerplate" else self.kind
            depth = int(self.element.xpath("count(ancestor-or-self::li)")) if self.is_item else 0
            builder.paragraph(self.text, kind, list_items=depth or None, **marks)


def append_html(
    markup: str, builder: DocumentBuilder, is_counted: bool = False, **marks: Any
) -> None:
    """Append all the visible text of a fragment or a page, without looking for an article.

    `is_counted` says that the caller has already checked the limit on tags.
    """
    check_marks(0 if is_counted else markup.count("<"), builder.place)
    tree = parse_html(markup, builder.place)
    apply_styles(tree, builder.place)
    for block in html_blocks(tree, builder.place):
        block.write(builder, **marks)


def strip_comments(source: str, others: dict[str, str] | None = None) -> str:
    """Remove the comments of template engines and editors, except where they stand in code."""
    pairs = (_COMMENTS | (others or {})).items()
    comments = (f"{start}(?:(?!{start}).)*?{end}" for start, end in pairs)
    return re.sub("|".join([_CODE, *comments]), r"\1", source, flags=re.DOTALL)


def parse_html(source: str, place: str) -> Any:
    # A page saved whole holds its pictures in attributes of many megabytes.
    parser = lxml.html.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    # Browsers read on past a stray end of the page, and this parser does not.
    source = re.sub(r"(?i)</(body|html)\s*>", "", source)
    tree = etree.fromstring(CONTROL_CHARACTER.sub(" ", source).encode(), parser)
    if tree is None:
        return lxml.html.Element("html")
    if tree.xpath(f"boolean({'/*' * (_MAX_DEPTH + 1)})"):
        raise too_deep(place, _MAX_DEPTH)
    # With no `<body>` tag, this parser leaves `<article>` and other newer blocks in the head.
    misplaced = [each for each in tree.xpath("head/*") if each.tag in _BLOCKS - {"noscript"}]
    for block in reversed(misplaced):
        tree.head.addnext(block)
    return tree


def html_blocks(tree: Any, place: str) -> list[Block]:
    for element in tree.xpath("//pre[not(.//code or ancestor::pre)]"):
        _unwrap_prose(element)
    try:
        return _BlockCollector(tree, place).blocks
    except RecursionError as error:
        raise too_deep(place) from error


class _BlockCollector:
    """Walks an element, and collects the blocks inside it."""

    def __init__(self, root: Any, place: str) -> None:
        self.blocks: list[Block] = []
        self._place = place
        self._runs: list[tuple[str, bool]] = []
        self._block = Block(root)
        self._breaks = 0
        self._children(root, False, False)
        self._start_block(self._block)

    def _element(self, element: Any, is_link: bool, is_bold: bool) -> None:
        tag, around = element.tag, self._block
        before = "".join(text for text, _ in self._runs[-9:])
        is_link = is_link or (tag == "a" and "href" in element.attrib)
        is_bold = is_bold or tag in ("b", "strong")
        if tag == "br":
            self._breaks += 1
        elif (text := _inline_text(element, before, self._place)) is not None:
            self._add(text, (element, "text"), is_link, is_bold)
        elif (kind := _kind_of(element, around.kind)) != around.kind or tag in _BLOCKS:
            is_item = around.is_item or tag in ("li", "dd")
            self._start_block(Block(element if tag in _BLOCKS else around.element, kind, is_item))
            if tag == "table" and _holds_data(element):
                self._table(element)
            else:
                self._children(element, is_link, is_bold)
            self._start_block(around)
        else:
            self._children(element, is_link, is_bold)

    def _children(self, element: Any, is_link: bool, is_bold: bool) -> None:
        self._add(element.text or "", (element, "text"), is_link, is_bold)
        for child in element:
            self._element(child, is_link, is_bold)
            self._add(child.tail or "", (child, "tail"), is_link, is_bold)

    def _add(self, text: str, text_start: tuple[Any, str], is_link: bool, is_bold: bool) -> None:
        if not text.strip():
            self._runs += [(text, False)] * bool(text and self._runs)
            return
        if self._breaks and self._runs:
            # A sentence continues over a single <br> that comes before a lower-case letter, or
            # after a long line with no full stop.
            line = "".join(text for text, _ in self._runs[-9:]).rpartition(_LINE_BREAK)[2].strip()
            is_open = len(line) > 40 and not self._block.is_bold and not ends_sentence(line)
            if self._breaks == 1 and (text.lstrip()[0].islower() or is_open):
                self._runs.append((_LINE_BREAK, False))
            else:
                self._start_block(self._block)
        self._breaks = 0
        self._block.text_start = self._block.text_start or text_start
        self._block.is_bold &= is_bold
        self._runs.append((text, is_link))

    def _start_block(self, like: Block) -> None:
        """End the current block, and start one with the same element and kind as `like`."""
        runs = [(text.replace(_LINE_BREAK, " "), is_link) for text, is_link in self._runs]
        if text := normalize_spaces("".join(text for text, _ in runs)):
            unlinked = normalize_spaces("".join(text for text, is_link in runs if not is_link))
            self.blocks.append(replace(self._block, text=text, unlinked=unlinked))
        self._block, self._runs = Block(like.element, like.kind, like.is_item), []

    def _table(self, table: Any) -> None:
        for caption in table.iterchildren("caption"):
            self._element(caption, False, False)
        rows = table.xpath("tr | */tr")
        cells = [row.xpath("td | th | *[not(self::td or self::th)]/td") for row in rows]
        inner = {cell: _BlockCollector(cell, self._place).blocks for row in cells for cell in row}
        if not (blocks := [block for each in inner.values() for block in each]):
            return
        texts = {cell: "\n".join(block.text for block in inner[cell]) for cell in inner}
        sized = [
            [(texts[cell], _span(cell, "colspan"), _span(cell, "rowspan")) for cell in row]
            for row in cells
        ]
        is_head = [
            row.xpath("parent::thead or (th and not(td[normalize-space()]))") for row in rows
        ]
        self._block.rows = expand_merged_cells(sized, self._place)
        if table.xpath("thead | tr/th | */tr/th"):
            self._block.headers = [*is_head, False].index(False)
        # A table's text serves only to judge whether it is a menu.
        self._block.text = " ".join(block.text for block in blocks)
        self._block.unlinked = " ".join(block.unlinked for block in blocks)
        self.blocks.append(self._block)


def _span(cell: Any, name: str) -> int:
    number = re.match(r"\s*([1-9]\d{0,2})", cell.get(name, ""))
    return int(number[1]) if number else 1


def _holds_data(table: Any) -> bool:
    """Whether a table holds data. Older pages and most mail use tables for layout."""
    if table.get("role") == "presentation" or not table.xpath(".//tr/*[2]"):
        return False
    is_layout = table.xpath(
        ".//table | .//pre | .//h1 | .//h2 | .//td[string-length() > 300]"
        " | .//td[string-length() > 150 and (p[2] or br)]"
    )
    return bool(table.xpath("tr/th | */tr/th | thead")) or not is_layout


def _kind_of(element: Any, around: Kind) -> Kind:
    names = f"{element.tag} {element.get('role', '')} {element.get('class', '')} ".lower()
    kind = next((kind for kind, pattern in _KINDS.items() if re.search(pattern, names)), around)
    # A whole article may stand in a box with such a name, or in a menu that is never closed.
    limit = {"caption": 1, "boilerplate": 9}.get(kind)
    if limit and kind != around and len(element.findall(".//p")) > limit and "doc-" not in names:
        return "caption" if element.tag == "figcaption" else around
    is_inline = element.tag not in _BLOCKS and (kind != "caption" or (element.tail or "").strip())
    return around if is_inline or around == "boilerplate" else kind


def _inline_text(element: Any, before: str, place: str) -> str | None:
    """The text that an element shows, or None if that is simply the text inside it."""
    tag = element.tag
    if tag in ("math", "mml:math", "m:math"):
        text = formula(element)
        return " " * (before[-1:].isdigit() and text[:1].isdigit()) + text
    if tag == "a" and "#" in element.get("href", "") and _FOOTNOTE_MARK.fullmatch(_words(element)):
        is_raised = element.xpath("parent::sup | sup") or _words(element)[:1] in "¶#↩"
        names = element.get("class", "") + element.get("role", "")
        return "" if is_raised or re.search("footnote|noteref", names) else None
    if tag in ("sup", "sub"):
        text = "".join(block.text for block in _BlockCollector(element, place).blocks)
        # A linked number is a footnote's, whatever stands before it.
        if tag == "sup" and element.xpath("a[contains(@href, '#')]") and len(text) < 20:
            return " " * element.text_content()[-1:].isspace()
        text += " " * element.text_content()[-1:].isspace()
        return (superscript if tag == "sup" else subscript)(text, before, element.tail or "")
    if tag == "select":
        chosen = element.xpath(".//option[@selected]") or element.findall(".//option")[:1]
        return f" {', '.join(map(_words, chosen))} "
    if tag == "input":
        if element.type in ("checkbox", "radio"):
            return " ☒ " if "checked" in element.attrib else " ☐ "
        is_shown = element.type not in ("hidden", "password", "submit", "button", "image", "reset")
        return f" {element.get('value', '')} " * is_shown
    return None


def _words(element: Any) -> str:
    return normalize_spaces(element.text_content())


def _unwrap_prose(pre: Any) -> None:
    """Turn a `<pre>` that holds prose, as an archived mail does, into paragraphs."""
    text = pre.text_content()
    words, stops = len(text.split()), len(re.findall(r"[^\W\d][.!?](?!\S)|。", text))
    is_prose = stops > max(1, words / 60) and len(_CODE_SIGN.findall(text)) < max(1, words / 15)
    is_code = _CODE_CLASS.search(f"{pre.get('class')} {pre.getparent().get('class')}")
    if is_prose and not is_code and not pre.xpath(".//sup | .//sub"):
        pre.clear(keep_tail=True)
        pre.tag = "div"
        for line in filter(str.strip, unwrapped(textwrap.dedent(text)).split("\n")):
            etree.SubElement(pre, "p").text = line
