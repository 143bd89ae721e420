"""The prose of a Markdown document."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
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
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence, is_data
from ctrlsum_plugin.readers.formats.html import blocks_of, parse_html, write_blocks
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.structure import language_code
from ctrlsum_plugin.readers.turns import find_turns

_FENCED = re.compile(r"\s*(---|\+\+\+) *\n(.*?)\n(\1|\.\.\.) *(\n|$)", re.DOTALL)
# YAML or TOML: a key with its value, then whatever else such a file can hold at the margin.
_KEY = re.compile(r"""^["']?([\w.-]+(?: [\w-]+)?)["']? *(?::(?: +|$)|= *)(.*)""", re.MULTILINE)
_SETTING = re.compile(rf"{_KEY.pattern}|[\s#\[\]{{}}-]|$")
_BOX_MARK = re.compile(r"^(\[![A-Za-z]+\]|:::.*)", re.MULTILINE)
"""What opens or closes a boxed note on GitHub and in Docusaurus."""
_NO_PROSE = re.compile(r"""\$\$[^$]*\$\$|(import (\w+|\{[^{}]*\}) from ['"]\S+['"];?(\n|$))+""")
"""A formula, or what brings in a component."""
_TAB = re.compile(r'^( *)===\+? (?=")', re.MULTILINE)
"""MkDocs indents a tab's prose as it does a note's."""
_SITE_MARK = re.compile(
    r"\{\{[<%][^{}]*\}\}|\{%[^{}]*%\}|\{#[\w-]+\}|!\[\[[^][]*\]\]"
    r"|(?<!\w)\[\[(?=[^\W\d])(?:[^][|]*\|)?([^][]*)\]\]"
)
"""A template's tag, a heading's id, or a wiki's link, of which the words stay."""
# A sentence runs over a line break before a small letter, or after a long line with no stop.
_HARD_BREAK = re.compile(r"(?<!.{40}[\w,])\n\n(?![a-z])")
_MARKS = (*"*_[<>`|~", "- ", "+ ")
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 1})
    .enable(["table", "strikethrough"])
    .use(footnote_plugin, move_to_end=False)
    .use(tasklists_plugin)
    .use(admon_plugin)
)


def read(source: Source) -> DocumentBuilder:
    """Paragraphs, list items and quotations, under their headings."""
    text, place = source.file.text(), source.name
    check_length(len(text), place, MAX_MARKDOWN_CHARACTERS)
    check_sentences(text, place)
    check_marks(sum(map(text.count, _MARKS)), place)
    builder = DocumentBuilder(place)
    settings, text = _front_matter(text)
    builder.title = settings.get("title", "")
    builder.language = language_code(settings.get("lang") or settings.get("language", ""))
    tokens = _PARSER.parse(_TAB.sub(r"\1!!! tab ", text))
    for index, token in enumerate(tokens):
        # The parser drops what lies deeper, and says nothing.
        if token.level >= MAX_NESTING:
            raise too_deep(place)
        if token.type in ("paragraph_open", "heading_open", "td_open"):
            words = "".join(map(_inline_text, tokens[index + 1].children or ()))
            # A rule just under a paragraph makes a heading of it, which nobody means.
            is_above_rule = token.markup == "-" and ends_sentence(words) and words[-1] != "?"
            if token.type == "heading_open" and not is_above_rule:
                builder.heading(words, int(token.tag[1]))
            elif not (_NO_PROSE.fullmatch(words) or (token.tag == "td" and is_data(words))):
                _write_paragraph(_BOX_MARK.sub("", words), builder)
        elif token.type == "html_block":
            write_blocks(blocks_of(parse_html(token.content, place)), builder)
    return builder


def _write_paragraph(lines: str, builder: DocumentBuilder) -> None:
    """To Markdown, a transcript with no blank line between its turns is one paragraph."""
    for start, end in pairwise([0, *(turn.label for turn in find_turns(lines)), len(lines)]):
        for part in _HARD_BREAK.split(lines[start:end]):
            builder.paragraph(part)


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """The settings that open a text, and the rest. Prose between two rules is no settings."""
    fenced = _FENCED.match(text)
    if not fenced or not all(map(_SETTING.match, fenced[2].split("\n"))):
        return {}, text
    pairs = _KEY.findall(fenced[2])
    # Such as "Note: the library is closed."
    if all(key[0].isupper() and ends_sentence(value) for key, value in pairs):
        return {}, text
    # A blank line under the dashes shows that they are only a rule, unless a title follows.
    if fenced[2].startswith("\n") and "title" not in dict(pairs):
        return {}, text
    return {key.lower(): value.strip(" \"'") for key, value in pairs}, text[fenced.end() :]


def _inline_text(token: Token) -> str:
    is_tag = token.type == "html_inline"
    if token.type == "hardbreak" or (is_tag and token.content.lower().startswith("<br")):
        return "\n\n"
    if token.type == "text":
        return _SITE_MARK.sub(r"\1", token.content)
    return {"softbreak": "\n", "code_inline": token.content}.get(token.type, "")
