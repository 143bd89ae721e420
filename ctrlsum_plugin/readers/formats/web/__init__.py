"""A saved web page: its article, and then the rest of it as boilerplate."""

import codecs
import re

import webencodings

from ctrlsum_plugin.core.limits import MAX_CHARACTERS, check_marks
from ctrlsum_plugin.readers.builder import (
    DocumentBuilder,
    may_be_heading,
    spaced,
    unmarked_headings,
)
from ctrlsum_plugin.readers.formats.html import blocks_of, parse_html, without_comments
from ctrlsum_plugin.readers.formats.html.styles import apply_styles
from ctrlsum_plugin.readers.formats.web.article import mark_article
from ctrlsum_plugin.readers.lines import decoded
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.structure import language_code


def read(source: Source) -> DocumentBuilder:
    place, content = source.name, source.content(4 * MAX_CHARACTERS)
    builder = DocumentBuilder(place)
    markup = decoded(content, place, source.encoding or _declared(content, place))
    check_marks(markup.count("<"), place)
    tree = parse_html(without_comments(markup), place)
    builder.language = language_code(tree.get("lang") or tree.get("xml:lang") or "")
    builder.title = spaced(tree.findtext("head/title") or "")
    hidden = apply_styles(tree, place)
    blocks = blocks_of(tree, place)
    if hidden > (seen := sum(len(block.text.split()) for block in blocks)) / 10:
        builder.notes.append(
            f"{hidden / (hidden + seen):.0%} of the page's prose is hidden, so was not read"
        )
    headlines = {
        block
        for block in blocks
        if block.level == 1 or (block.level and builder.title.startswith(f"{block.text} "))
    }
    mark_article(tree, blocks, builder.notes)
    body = [block for block in blocks if block.kind == "body"]
    start = next((blocks.index(block) for block in body if not block.level), len(blocks))
    if headline := next((b for b in blocks[:start][::-1] if b in headlines), None):
        builder.title = headline.text
        builder.heading(headline.text)
        blocks.remove(headline)
    has_headings = any(block.level > 1 for block in body)
    unmarked = () if has_headings else unmarked_headings([block.text for block in body])
    guessed = {body[index] for index in unmarked}
    guessed.update(b for b in body if b.is_bold and may_be_heading(b.text.removesuffix("?")))
    for block in sorted(blocks, key=lambda block: block.kind == "boilerplate"):
        if block in guessed and not (block.level or block.is_item or block.rows):
            builder.heading(block.text, 7, guessed=True)
        else:
            block.write(builder)
    return builder


def _declared(content: bytes, place: str) -> str:
    """The encoding that a page states. One that was since saved as Unicode still states the old."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    as_utf8 = content.decode(errors="replace")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) > 2 * as_utf8.count("\ufffd"):
        return "utf-8"
    head = parse_html(as_utf8[:100_000], place)
    labels = [*head.xpath("//meta/@charset | //meta[@http-equiv]/@content"), as_utf8[:99]]
    for label in labels:
        name = re.search(
            r"""(?i)(?:charset=|<\?xml.*encoding=)["' ]*([\w-]+)|^ *([\w-]+) *$""", label
        )
        known = name and webencodings.lookup(name[1] or name[2])
        if known and not re.match("utf|repl|x-user", known.name):
            return "gb18030" if known.name == "gbk" else known.codec_info.name
    return ""
