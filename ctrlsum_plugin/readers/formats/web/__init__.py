"""A saved web page."""

import codecs
import re
from contextlib import suppress

from ctrlsum_plugin.core.limits import MAX_CHARACTERS, check_length
from ctrlsum_plugin.readers.builder import (
    DocumentBuilder,
    may_be_heading,
    spaced,
    unmarked_headings,
)
from ctrlsum_plugin.readers.formats.html import blocks_of, open_up_prose, parse_html
from ctrlsum_plugin.readers.formats.web.article import article_of
from ctrlsum_plugin.readers.formats.web.clutter import (
    clear_furniture,
    without_echoes,
    without_signposts,
)
from ctrlsum_plugin.readers.lines import TextFile
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.structure import language_code

_CHARSET = re.compile(r"""(?i)<(?:meta\b[^<>]*charset|\?xml\b[^<>]*encoding) *= *["']? *([\w-]+)""")
_CODECS = {"iso-8859-8-i": "iso-8859-8", "windows-874": "cp874", "windows-31j": "cp932"}
# Browsers read each of these as its Windows superset, and pages rely on that.
_SUPERSETS = {
    **{"ascii": "cp1252", "iso8859-1": "cp1252", "iso8859-9": "cp1254", "tis-620": "cp874"},
    **{"gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"},
    **{"shift_jis": "cp932", "euc_kr": "cp949"},
}


def read(source: Source) -> DocumentBuilder:
    builder = DocumentBuilder(source.name)
    tree = parse_html(_decoded(source, builder.notes), source.name)
    builder.language = language_code(tree.get("lang") or tree.get("xml:lang") or "")
    name = spaced(tree.findtext(".//title") or "")
    open_up_prose(tree)
    clear_furniture(tree, builder.notes)
    article = without_echoes(article_of(tree, without_signposts(blocks_of(tree)), builder.notes))
    builder.title = next((block.text for block in article[:3] if block.level == 1), name)
    has_headings = any(block.level > 1 for block in article)
    unmarked = set() if has_headings else unmarked_headings([block.text for block in article])
    for index, block in enumerate(article):
        is_bold_line = block.is_bold and may_be_heading(block.text.removesuffix("?"))
        is_free = not block.is_caption and not block.is_item
        if block.level or (is_free and (is_bold_line or index in unmarked)):
            builder.heading(block.text, block.level or 7)
        else:
            builder.paragraph(block.text, "caption" if block.is_caption else "body")
    return builder


def _decoded(source: Source, notes: list[str]) -> str:
    """By the declared charset, unless the page has since been saved as Unicode."""
    content = source.content(4 * MAX_CHARACTERS)
    declared = _CHARSET.search(content[:100_000].decode("latin-1"))
    is_unicode = not content.isascii() and content.decode(errors="ignore").encode() == content
    if declared and not is_unicode:
        with suppress(LookupError, UnicodeError):
            label = declared[1].lower().removeprefix("x-")
            name = codecs.lookup(_CODECS.get(label, label)).name
            if not name.startswith("utf") and "escape" not in name:
                text = content.decode(_SUPERSETS.get(name, name), "replace")
                check_length(len(text), source.name)
                if "\ufffd" in text:
                    notes.append(f"some bytes are not {declared[1]}, which the page declares")
                return text
    return TextFile(source.path, iter([content])).text()
