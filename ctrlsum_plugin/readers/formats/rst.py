"""reStructuredText, with or without Sphinx's markup. No other file is ever opened."""

import re
import textwrap
from collections import Counter
from html import escape
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from ctrlsum_plugin.core.document import Kind, joined
from ctrlsum_plugin.core.limits import (
    MAX_NESTING,
    MAX_RST_CHARACTERS,
    check_length,
    check_marks,
    too_deep,
)
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence, spaced
from ctrlsum_plugin.readers.formats.html import append_html, without_comments
from ctrlsum_plugin.readers.notation import subscript, superscript
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.tables import spread

_DIRECTIVE = re.compile(r"\.\. +([\w:.+-]+?) ?::(.*(?:\n +\S.*)*)((?s:.*))")
_ROLE = re.compile(r"(?s):([\w:.+-]+):`(.*)`|`(?P<text>.*)`:(?P<name>[\w:.+-]+):")
_HIDDEN = re.compile(r"(?i)\b(strike\w*|struck|del|deleted|line-through|hidden|d-none)\b|^s$")
# Sphinx's directives, by their whole names. The body of any other is read as prose.
_UNSEEN = re.compile(r"todo(list)?|comment|toctree|index|meta|test(setup|cleanup)|role")
_CODE = re.compile(
    r"code(-block)?|sourcecode|doctest|test(code|output)|math|ipython|plot|jupyter-execute"
    r"|graphviz|(di)?graph|uml|mermaid|productionlist|autosummary|console"
)
_KINDS: dict[Any, Kind] = {
    nodes.FixedTextElement: "code",
    nodes.caption | nodes.legend: "caption",
    nodes.footnote: "footnote",
    nodes.Admonition | nodes.sidebar: "sidebar",
    nodes.title | nodes.subtitle | nodes.term | nodes.rubric | nodes.option_group: "heading",
    nodes.decoration | nodes.citation: "boilerplate",
}
_SUBSTITUTE_CHARACTERS = 200
_RAW = "\0"
"""It stands on either side of a piece of HTML in a paragraph."""


def read(source: Source) -> DocumentBuilder:
    text, place = source.file.text(), source.name
    check_length(len(text), place, MAX_RST_CHARACTERS)
    check_marks(sum(map(text.count, "*`|_")), place)
    reader = _Reader(DocumentBuilder(place))
    try:
        tree = reader.parse(without_comments(text))
        reader.builder.title = tree.get("title", "")
        reader.write(tree, "body", 0)
    except RecursionError as error:
        raise too_deep(place) from error
    reader.builder.notes += (f"{n} {what} were not read" for what, n in reader.unread.items())
    return reader.builder


class _Reader:
    def __init__(self, builder: DocumentBuilder) -> None:
        self.builder = builder
        self.unread = Counter[str]()
        self._parsed = 0
        self._substitutions: dict[str, Any] = {}
        self._settings = settings = frontend.get_default_settings(Parser)
        settings.file_insertion_enabled = False
        settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
        settings.line_length_limit = 2 * MAX_RST_CHARACTERS
        settings.syntax_highlight = "none"

    def parse(self, text: str) -> Any:
        """With no transforms, so that no substitution is expanded within another."""
        # The body of a directive is parsed again for each one that it stands in.
        self._parsed += len(text)
        if self._parsed > 5 * MAX_RST_CHARACTERS:
            raise RecursionError
        tree = utils.new_document(self.builder.place, self._settings)
        Parser().parse(text, tree)
        self._substitutions |= tree.substitution_defs
        return tree

    def write(self, parent: Any, around: Kind, depth: int) -> None:
        if depth > MAX_NESTING:
            raise RecursionError
        is_hidden = False
        for node in parent.children:
            # The directive `class` names the classes of what follows it.
            follows, is_hidden = is_hidden, _hides_next(node)
            kind = next((kind for types, kind in _KINDS.items() if isinstance(node, types)), around)
            if follows or _is_unseen(node):
                continue
            if isinstance(node, nodes.system_message):
                self._rejected(node, around, depth)
            elif isinstance(node, nodes.raw):
                append_html(node.astext() * ("html" in node["format"]), self.builder)
            elif isinstance(node, nodes.title) and isinstance(parent, nodes.section):
                self.builder.heading(self._text(node), depth)
            elif isinstance(node, nodes.tgroup):
                self._table(node)
            elif isinstance(node, nodes.field) and not ends_sentence(node[1].astext()):
                self.builder.table([list(map(self._text, node.children))])
            elif isinstance(node, nodes.TextElement):
                kind = "caption" if isinstance(parent, nodes.table) else kind
                self.builder.paragraph(
                    self._text(node), "heading" if node.tagname == "field_name" else kind
                )
            else:
                self.write(node, kind, depth + 1)

    def _rejected(self, message: Any, kind: Kind, depth: int) -> None:
        """docutils puts a block that it does not know, or gives up on, into its message."""
        block = message.next_node(nodes.literal_block)
        if not (found := _DIRECTIVE.match(block.astext() if block else "")):
            if block and message["level"] >= utils.Reporter.ERROR_LEVEL:
                self.builder.paragraph(block.astext(), "code")
            return
        name, body = found[1].lower(), textwrap.dedent(found[3])
        head, *options = re.split(r"\n +(?=:[\w -]+:(?:\s|$))", found[2])
        is_shown = name != "only" or re.search(r"\b(not|html|latex|epub|text|man)\b", head)
        if name in ("include", "literalinclude") or re.search(":(file|url):", str(options)):
            self.unread["included file(s)"] += 1
        elif name == "ifconfig" or not is_shown:
            self.unread["block(s) for another build"] += 1
        elif _UNSEEN.fullmatch(name) or _HIDDEN.search(_classes(name, head, options)):
            return
        elif _CODE.fullmatch(name):
            self.builder.paragraph(head * (name == "math") + body, "code")
        else:
            # The head is most often a signature or a setting, but that of `seealso` is a sentence.
            if name.startswith(("version", "deprecated")):
                head = re.sub(r"^\s*\d\S*", "", head)
            if ends_sentence(head := spaced(head)):
                body = f"{head}\n\n{body}"
            elif not re.fullmatch("only|figure|image|rst-class|highlight|currentmodule", name):
                self.builder.paragraph(head, "heading")
            self.write(self.parse(body), "caption" if name == "figure" else kind, depth + 1)

    def _table(self, group: Any) -> None:
        rows = [row for part in group.children for row in part.children]
        cells = [
            [(self._text(e), 1 + e.get("morecols", 0), 1 + e.get("morerows", 0)) for e in row]
            for row in rows
        ]
        headers = sum(isinstance(row.parent, nodes.thead) for row in rows)
        self.builder.table(spread(cells, self.builder.place), headers or None)

    def _text(self, node: Any) -> str:
        """HTML in a paragraph can strike out or raise the words around it."""
        parts = self._marked(node).split(_RAW)
        if len(parts) == 1:
            return parts[0]
        inner = DocumentBuilder(self.builder.place)
        append_html("".join(p if n % 2 else escape(p) for n, p in enumerate(parts)), inner)
        return joined(inner.document().text)

    def _marked(self, parent: Any, substitutes: bool = True) -> str:
        text = ""
        for node in parent.children:
            if isinstance(node, nodes.Text):
                text += node.astext().replace("\n", " ")
            elif _is_unseen(node) or isinstance(node, nodes.system_message | nodes.image):
                text = text.removesuffix(" ") if node.tagname == "footnote_reference" else text
            elif isinstance(node, nodes.substitution_reference):
                meaning = self._substitutions.get(node["refname"], node)
                fits = substitutes and len(meaning.astext()) < _SUBSTITUTE_CHARACTERS
                text += self._marked(meaning if fits else node, False)
            else:
                text += _inline(node, self._marked(node, substitutes), text)
        return text


def _inline(node: Any, words: str, before: str) -> str:
    if isinstance(node, nodes.superscript):
        return superscript(words, before)
    if isinstance(node, nodes.subscript):
        return subscript(words, before)
    if isinstance(node, nodes.raw):
        return f"{_RAW}{words}{_RAW}" * ("html" in node["format"])
    if isinstance(node, nodes.problematic) and (role := _ROLE.fullmatch(words)):
        # One of Sphinx's roles shows its title, or else its target.
        name, text = role[1] or role["name"], role[2] or role["text"] or ""
        text = re.sub(r"\s<[^<>]*>$|^!", "", text)
        text = text.rpartition(".")[2].lstrip("~") if text.startswith("~") else text
        return "" if _HIDDEN.search(name) else text
    if isinstance(node, nodes.citation_reference):
        return f"[{words}]"
    return words if isinstance(node, nodes.Inline) else f"{words}\n"


def _is_unseen(node: Any) -> bool:
    is_mark = isinstance(node, nodes.Invisible | nodes.footnote_reference | nodes.label)
    is_target = isinstance(node, nodes.target) and node.children
    return (is_mark and not is_target) or any(map(_HIDDEN.search, node["classes"]))


def _hides_next(node: Any) -> bool:
    if isinstance(node, nodes.pending):
        return any(map(_HIDDEN.search, node.details.get("class", ())))
    found = node.tagname == "system_message" and re.search(r"rst-class::(.*)\s*$", node.astext())
    return bool(found and _HIDDEN.search(found[1]))


def _classes(name: str, head: str, options: list[str]) -> str:
    named = (each for each in options if each.startswith((":class:", ":hidden:")))
    return " ".join([head * (name == "rst-class"), *named])
