"""Markdown, which is rendered to HTML and read as a browser would show it."""

import re
from html import escape
from itertools import pairwise
from typing import Any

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
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence
from ctrlsum_plugin.readers.formats.html import append_html, strip_comments
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.turns import find_turns

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(.*?)\n(\1|\.\.\.) *(\n|$)", re.DOTALL)
# A key with its value in YAML or TOML, and then any line that such settings can hold.
_KEY = re.compile(
    r"""^["']?([\w.-]+(?: [\w-]+)?)["']? *(?::(?: +|$)|= *)(?:[>|][+-]?$)?(.*(?:\n +\S.*)*)""",
    re.MULTILINE,
)
_SETTINGS_LINE = re.compile(rf"{_KEY.pattern}|[\s#\[\]{{}}-]|$")
_TAB = re.compile(r'^( *)===\+? (?=")', re.MULTILINE)
"""A content tab of MkDocs. Its prose is indented like an admonition's, and is not code."""
_BARE_TAG = re.compile(
    r"(?i)<(?!(?:br|hr|wbr|p|li|t[dhr]|d[dt]|s|del|strike)>|[\w ]*\b(?:hidden|input)\b)"
    r"([\w-]+)(?: [\w ]*)?>"
)
# The syntax of other dialects and of site generators, each with the HTML that it stands for.
_DIALECTS = {
    r"^:{3,} ?[\w{}.-]*(.*)": r"<p class=admonition-title>\1</p>",
    r"^\[![A-Za-z]+\][+-]?|^import (\w+|\{[^{}]*\}) from [\"']\S+$": "",
    r"\{\{(&lt;|%)[^{}]*\}\}|\{%[^{}]*%\}|\{#[\w-]+\}|!\[\[[^][]*\]\]": "",
    r"(?<!\w)\[\[(?=[^\W\d])(?:[^][|]*\|)?([^][]*)\]\]|\{\+\+([^{}]*)\+\+\}": r"\1\2",
    r"(?<=[\w)])\^([-−+]?[\w.,]+)\^": r"<sup>\1</sup>",
    r"(?<=[^\W\d])~([a-z\d]+)~": r"<sub>\1</sub>",
    r"(?<![\w~/])~(?=[^\s~])[^~]*(?<=[^\s~(/])~(?![\w~/])": "",
}
# The comments of HTML, kramdown, MyST, Pandoc, CriticMarkup and Obsidian, as opening and closing
# patterns. Jupyter's `%%time` opens none.
_COMMENTS = {
    "<!--": "-->",
    r"\n\[(?://|comment)\]: *(?:#|<>)": r"(?=\n|\Z)",
    r"(?<!:):{3,} ?\{?\.?(?:todo|comment|hidden)(?![\w-])": ":{3,}",
    r"\{::comment\}": r"\{:/(?:comment)?\}",
    r"\{--": r"--\}",
    r"\{>>": r"<<\}",
    r"(?<!\S)%%(?=\s|[^\n]{0,999}%%)": "%%",
}
_MARKS = (*"*_[<>`|~", "- ", "+ ")
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 1})
    .enable(["table", "strikethrough"])
    .use(footnote_plugin, inline=False)
    .use(tasklists_plugin)
    .use(admon_plugin)
)


def read(source: Source) -> DocumentBuilder:
    text, place = source.file.text(), source.name
    check_length(len(text), place, MAX_MARKDOWN_CHARACTERS)
    check_sentences(text, place)
    check_marks(sum(map(text.count, _MARKS)), place)
    builder = DocumentBuilder(place)
    settings, text = _front_matter(text)
    builder.title = settings.get("title", "")
    builder.language = settings.get("lang") or settings.get("language", "")
    text = re.sub(r"\{~~[^{}~]*~>([^{}~]*)~~\}", r"\1", strip_comments(text, _COMMENTS))
    # A year at the start of a line is not the number of a list item.
    text = re.sub(r"(?m)^(\d{4})\.(?= )", r"\1\\.", text)
    footnotes: dict[str, Any] = {}
    tokens = _PARSER.parse(_TAB.sub(r"\1!!! tab ", text), footnotes)
    closed = set(re.findall(r"</([\w-]+)", re.sub("`[^`]*`", "", text).lower()))
    for before, token in pairwise([Token("", "", 0), *tokens]):
        # The parser silently drops what is nested deeper.
        if token.level >= MAX_NESTING:
            raise too_deep(place)
        for each in (token, *(token.children or ())):
            # In `List<String>`, a word that is never closed is no tag.
            if each.type.startswith("html"):
                each.content = _BARE_TAG.sub(
                    lambda tag: tag[0] if tag[1].lower() in closed else escape(tag[0]), each.content
                )
        if directive := re.match(
            r"\{(todo|comment|only|(note|warning|tip|important))\}", token.info
        ):
            # MyST writes Sphinx's directives as fenced code.
            shown = f"<aside>{_PARSER.render(token.content)}</aside>" * bool(directive[2])
            token.type, token.content = "html_block", shown
        elif token.type == "inline":
            _adapt_inline_tokens(token.children or [])
        # `---` just under a sentence makes it a heading, but the author meant a horizontal rule.
        if before.markup == "-" and before.type == "heading_open" and token.content[-1] != "?":
            before.tag = "p" if ends_sentence(token.content) else before.tag
        elif re.fullmatch(r"\$\$[^$]*\$\$", token.content):
            token.type = "code_block"
    append_html(
        _PARSER.renderer.render(tokens, _PARSER.options, footnotes), builder, is_counted=True
    )
    return builder


def _adapt_inline_tokens(tokens: list[Token]) -> None:
    """Change a paragraph's tokens where plain CommonMark would misread it."""
    lines = "".join("\n" if each.type.endswith("break") else each.content for each in tokens)
    labels, at = {turn.label for turn in find_turns(lines)}, 0
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        at += 1 if token.type.endswith("break") else len(token.content)
        sides = before and after and before.content[-1:] + after.content[:1]
        if token.type == "text":
            token.type, token.content = "html_inline", escape(token.content, quote=False)
            for pattern, html in _DIALECTS.items():
                token.content = re.sub(pattern, html, token.content)
        elif token.type.endswith("break") and at in labels:
            # To Markdown, a transcript with no blank line between its turns is one paragraph.
            token.type, token.content = "html_inline", "<br><br>"
        elif token.markup[:1] == "*" and re.fullmatch(r"[\w)]\d|\d[\w(]", sides or ""):
            # The asterisk of 5*3 is a multiplication, not emphasis.
            token.type, token.content = "text", token.markup


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """Split the front matter from the text. Prose between two horizontal rules is kept.

    python-frontmatter drops such prose, and refuses loose YAML such as `title: A: b`.
    """
    fenced = _FRONT_MATTER.match(text)
    if not fenced or not all(map(_SETTINGS_LINE.match, fenced[2].split("\n"))):
        return {}, text
    pairs = _KEY.findall(fenced[2])
    # This is prose, such as "Note: the library is closed."
    if all(key[0].isupper() and ends_sentence(value) for key, value in pairs):
        return {}, text
    # A blank line under the dashes shows that they are only a rule, unless a title follows.
    if fenced[2].startswith("\n") and "title" not in dict(pairs):
        return {}, text
    return {key.lower(): value.strip(" \n\"'") for key, value in pairs}, text[fenced.end() :]
