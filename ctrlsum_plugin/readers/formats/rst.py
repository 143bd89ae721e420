"""reStructuredText, with or without Sphinx's markup, which is turned into HTML and read as that.

docutils' own writer needs its transforms, which expand substitutions without limit. No other file
is ever opened.
"""

import re
import textwrap
from collections import Counter
from html import escape
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from ctrlsum_plugin.core.limits import (
    MAX_NESTING,
    MAX_RST_CHARACTERS,
    check_length,
    check_marks,
    too_deep,
)
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence, normalize_spaces
from ctrlsum_plugin.readers.formats.html import append_html, strip_comments
from ctrlsum_plugin.readers.source import Source

_DIRECTIVE = re.compile(r"\.\. +([\w:.+-]+?) ?::(.*(?:\n +\S.*)*)((?s:.*))")
_ROLE = re.compile(r"(?s):([\w:.+-]+):`(.*)`|`(?P<text>.*)`:(?P<name>[\w:.+-]+):")
_OPTION = re.compile(r"\n +(?=:[\w -]+:(?:\s|$))")
# A year or an initial at the start of a paragraph is not the number of a list item.
_FALSE_LIST_ITEM = re.compile(r"(\A|\n\n)(?=(\d{4}|[A-Z])\. .*(\n\n(?! )|\Z))")
# Sphinx's directives, by their whole names. The body of any other is read as prose.
_HIDDEN = re.compile(r"todo(list)?|comment|toctree|index|meta|test(setup|cleanup)|role")
_CODE = re.compile(
    r"code(-block)?|sourcecode|doctest|test(code|output)|math|ipython|plot|jupyter-execute"
    r"|graphviz|(di)?graph|uml|mermaid|productionlist|autosummary|console"
)
_HEADING = "p role=admonition-title"
# The first entry that matches a node gives its HTML tag.
_TAGS = {
    nodes.superscript: "sup",
    nodes.subscript: "sub",
    nodes.Inline: "span",
    nodes.FixedTextElement: "pre",
    nodes.caption | nodes.legend: "figcaption",
    nodes.footnote: "div role=doc-footnote",
    nodes.Admonition | nodes.sidebar: "aside",
    nodes.title | nodes.subtitle | nodes.term | nodes.rubric | nodes.option_group: _HEADING,
    nodes.decoration | nodes.citation: "div role=doc-toc",
    nodes.tgroup: "table",
    nodes.thead: "thead",
    nodes.row: "tr",
    nodes.tbody | nodes.colspec: "tbody",
    nodes.entry: "td",
    nodes.TextElement: "p",
}
# The theme's style sheet is not available, so these classes and roles are judged by their names.
_THEME = "<style>.s, .del, .deleted, .struck, .strikeout, .sd-d-none {display: none}</style>"
_SUBSTITUTE_CHARACTERS = 200


def read(source: Source) -> DocumentBuilder:
    text, place = source.file.text(), source.name
    check_length(len(text), place, MAX_RST_CHARACTERS)
    check_marks(sum(map(text.count, "*`|_")), place)
    builder, writer = DocumentBuilder(place), _HtmlWriter(place)
    try:
        tree = writer.parse(_FALSE_LIST_ITEM.sub(r"\1\\", strip_comments(text)))
        markup = f"<link rel=stylesheet>{_THEME}{writer.render(tree, 0)}"
    except RecursionError as error:
        raise too_deep(place) from error
    builder.title = tree.get("title", "")
    builder.notes += (f"{n} {what} were not read" for what, n in writer.unread.items())
    append_html(markup, builder, is_counted=True)
    return builder


class _HtmlWriter:
    def __init__(self, place: str) -> None:
        self.unread = Counter[str]()
        self._place, self._parsed = place, 0
        self._substitutions: dict[str, Any] = {}
        self._settings = settings = frontend.get_default_settings(Parser)
        settings.file_insertion_enabled = False
        settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
        settings.line_length_limit = 2 * MAX_RST_CHARACTERS
        settings.syntax_highlight = "none"

    def parse(self, text: str) -> Any:
        # The body of a directive is parsed again for each one that it stands in.
        self._parsed += len(text)
        if self._parsed > 5 * MAX_RST_CHARACTERS:
            raise RecursionError
        tree = utils.new_document(self._place, self._settings)
        Parser().parse(text, tree)
        self._substitutions |= tree.substitution_defs
        return tree

    def render(self, parent: Any, depth: int) -> str:
        if depth > MAX_NESTING:
            raise RecursionError
        parts, classes = list[str](), ""
        for node in parent.children:
            if node.tagname == "footnote_reference" and parts:
                parts[-1] = parts[-1].removesuffix(" ")
            html = self._node(node, depth)
            parts.append(_element("div", html, classes) if classes else html)
            classes = _classes_of_next(node)
        return "".join(parts)

    def _node(self, node: Any, depth: int) -> str:
        if isinstance(node, nodes.Text):
            return escape(node.astext().replace("\n", " "))
        if isinstance(node, nodes.raw):
            return str(node.astext()) * ("html" in node["format"])
        if isinstance(node, nodes.system_message):
            return self._unknown_block(node, depth)
        is_mark = isinstance(node, nodes.Invisible | nodes.footnote_reference | nodes.label)
        if is_mark and not isinstance(node, nodes.target):
            return ""
        if isinstance(node, nodes.problematic) and (role := _ROLE.fullmatch(node.astext())):
            # One of Sphinx's roles shows its title, or else its target.
            text = re.sub(r"\s<[^<>]*>$|^!", "", role[2] or role["text"] or "")
            text = text.rpartition(".")[2].lstrip("~") if text.startswith("~") else text
            return _element("span", escape(text), role[1] or role["name"])
        if isinstance(node, nodes.substitution_reference):
            meaning = self._substitutions.get(node["refname"], node)
            is_plain = not meaning.next_node(nodes.substitution_reference)
            node = meaning if is_plain and len(meaning.astext()) < _SUBSTITUTE_CHARACTERS else node
            return self.render(node, depth + 1)
        if isinstance(node, nodes.field):
            name, value = (self.render(part, depth + 1) for part in node.children)
            row = f"<table><tr><td>{name}<td>{value}</table>"
            return _element(_HEADING, name) + value if ends_sentence(node[1].astext()) else row
        html = self.render(node, depth + 1)
        html = f"[{html}]" if isinstance(node, nodes.citation_reference) else html
        return _element(_tag_of(node, depth), html, " ".join(node["classes"]))

    def _unknown_block(self, message: Any, depth: int) -> str:
        """Render a block that docutils could not parse, and so put into an error message."""
        block = message.next_node(nodes.literal_block)
        if not (found := _DIRECTIVE.match(block.astext() if block else "")):
            is_error = block and message["level"] >= utils.Reporter.ERROR_LEVEL
            return self._node(block, depth) if is_error else ""
        name, body = found[1].lower(), textwrap.dedent(found[3])
        head, *options = _OPTION.split(found[2])
        if name in ("include", "literalinclude") or re.search(":(file|url):", str(options)):
            self.unread["included file(s)"] += 1
        elif name == "ifconfig" or (name == "only" and not _holds_for_html(head)):
            self.unread["block(s) for another build"] += 1
        elif _CODE.fullmatch(name):
            return _element("pre", escape(head * (name == "math") + body))
        elif not _HIDDEN.fullmatch(name):
            named = re.findall(r"(?m)^:(?:class:(.*)|(hidden):)", "\n".join(options))
            classes = " ".join([head * (name == "rst-class"), *map("".join, named)])
            # The argument is usually a signature or a setting, but that of `seealso` is a sentence.
            if name.startswith(("version", "deprecated")):
                head = re.sub(r"^\s*\d\S*", "", head)
            if ends_sentence(head := normalize_spaces(head)):
                head, body = "", f"{head}\n\n{body}"
            elif re.fullmatch("only|figure|image|rst-class|highlight|currentmodule", name):
                head = ""
            html = _element(_HEADING, escape(head)) + self.render(self.parse(body), depth + 1)
            return _element("figcaption" if name == "figure" else "div", html, classes)
        return ""


def _tag_of(node: Any, depth: int) -> str:
    if isinstance(node, nodes.title) and isinstance(node.parent, nodes.section | nodes.table):
        return f"h{min(depth, 6)}" if node.parent.tagname == "section" else "figcaption"
    tag = next((tag for types, tag in _TAGS.items() if isinstance(node, types)), "div")
    spans = f" colspan={1 + node.get('morecols', 0)} rowspan={1 + node.get('morerows', 0)}"
    return tag + spans * (tag == "td")


def _element(tag: str, html: str, classes: str = "") -> str:
    html = f"<code>{html}</code>" if tag == "pre" else html
    return f'<{tag} class="{escape(classes)}">{html}</{tag.split()[0]}>'


def _holds_for_html(condition: str) -> bool:
    """Whether Sphinx would show an `only` block on a web page that is built with no tags."""
    return any(
        all(("html" in term) != ("not" in term.split()) for term in clause.split(" and "))
        for clause in re.sub("[()]", " ", condition).split(" or ")
    )


def _classes_of_next(node: Any) -> str:
    """The classes that a `class` or `rst-class` directive gives to the node after it."""
    if isinstance(node, nodes.pending):
        return " ".join(node.details.get("class", ()))
    found = node.tagname == "system_message" and re.search(r"rst-class::(.*)\s*$", node.astext())
    return found[1] if found else ""
