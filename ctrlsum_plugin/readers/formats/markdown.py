"""The prose of a Markdown document."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from ctrlsum_plugin.core.limits import (
    MAX_MARKDOWN_CHARACTERS,
    MAX_NESTING,
    check_length,
    check_marks,
    check_sentences,
    too_deep,
)
from ctrlsum_plugin.readers.formats.html import html_paragraphs, parse_html
from ctrlsum_plugin.readers.source import Source

# YAML or TOML. A blank line after the dashes shows that they are only a rule.
_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=\S).*?\n(\1|\.\.\.) *(\n|$)", re.DOTALL)
_MARKS = (*"*_[<>`|~", "- ", "+ ")
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 1})
    .enable(["table", "strikethrough"])
    .use(footnote_plugin, move_to_end=False)
    .use(tasklists_plugin)
)


def read(file: Source) -> str:
    """Paragraphs, list items and quotations, with a blank line between them."""
    source, place = file.file.text(), file.name
    check_length(len(source), place, MAX_MARKDOWN_CHARACTERS)
    check_sentences(source, place)
    check_marks(sum(map(source.count, _MARKS)), place)
    front_matter = _FRONT_MATTER.match(source)
    tokens = _PARSER.parse(source[front_matter.end() :] if front_matter else source)
    paragraphs = []
    for index, token in enumerate(tokens):
        # The parser drops what lies deeper, and says nothing.
        if token.level >= MAX_NESTING:
            raise too_deep(place)
        if token.type == "paragraph_open":
            text = "".join(map(_inline_text, tokens[index + 1].children or ()))
            paragraphs.append(" ".join(text.split()))
        elif token.type == "html_block":
            paragraphs += html_paragraphs(parse_html(token.content, place))
    return "\n\n".join(filter(None, paragraphs))


def _inline_text(token: Token) -> str:
    is_tag = token.type == "html_inline"
    if token.type.endswith("break") or (is_tag and token.content.lower().startswith("<br")):
        return " "
    return token.content if token.type in ("text", "code_inline") else ""
