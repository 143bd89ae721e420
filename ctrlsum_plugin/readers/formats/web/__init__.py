"""A saved web page: its article, and then the rest of it as boilerplate."""

import re

from ctrlsum_plugin.core.limits import MAX_CHARACTERS, check_marks
from ctrlsum_plugin.readers.builder import (
    DocumentBuilder,
    may_be_heading,
    normalize_spaces,
    unmarked_headings,
)
from ctrlsum_plugin.readers.formats.html import html_blocks, parse_html, strip_comments
from ctrlsum_plugin.readers.formats.html.styles import apply_styles
from ctrlsum_plugin.readers.formats.web.article import mark_article
from ctrlsum_plugin.readers.formats.web.sheets import inline_sheets
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.text_file import decode_text

_CHARSET = re.compile(r"""(?i)(?:charset|<\?xml.*encoding)=["' ]*(?!utf)([\w-]+)""")
_PUBLISHED = (
    "//meta[@property='article:published_time' or @itemprop='datePublished' or @name='date']"
    "/@content | //time[@itemprop='datePublished' or @pubdate]/@datetime"
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def read(source: Source) -> DocumentBuilder:
    place, content = source.name, source.content(4 * MAX_CHARACTERS)
    builder = DocumentBuilder(place)
    markup = decode_text(content, place, source.encoding, _declared_charset(content, place))
    check_marks(markup.count("<"), place)
    tree = parse_html(strip_comments(markup), place)
    builder.language = tree.get("lang") or tree.get("xml:lang") or ""
    builder.title = normalize_spaces(tree.findtext("head/title") or "")
    stated = _DAY.search(" ".join(tree.xpath(_PUBLISHED)))
    builder.date = stated[0] if stated else ""
    if source.is_on_disk:
        inline_sheets(tree, source.path)
    hidden = apply_styles(tree, place)
    blocks = html_blocks(tree, place)
    if hidden > (visible := sum(len(block.text.split()) for block in blocks)) / 10:
        builder.notes.append(
            f"{hidden / (hidden + visible):.0%} of the page's prose is hidden, so was not read"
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


def _declared_charset(content: bytes, place: str) -> str:
    """The charset that a page declares. A claim of UTF-16 that reads as ASCII must be false."""
    head = content[:100_000].decode("latin-1")
    tags = parse_html(head, place).iter("meta")
    labels = [f"charset={tag.get('charset', '')}; {tag.get('content')}" for tag in tags]
    found = _CHARSET.search("\n".join([*labels, head[:99]]))
    return found[1] if found else ""
