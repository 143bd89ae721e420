"""reStructuredText, with or without Sphinx's markup. No other file is ever opened."""

import re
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
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence, is_data, spaced
from ctrlsum_plugin.readers.source import Source

_DIRECTIVE = re.compile(r"( *)\.\. +([\w:.+-]+?) ?::(?: +(.*)|$)")
_OPTION = re.compile(r" +:[\w -]+:( |$)")
_KEPT = {
    *("note", "warning", "tip", "hint", "important", "caution", "danger", "attention", "error"),
    *("admonition", "topic", "sidebar", "epigraph", "highlights", "compound", "container"),
    *("table", "list-table", "title"),
}
"""docutils reads these. Of the others, the body is prose unless the name is one of the next."""
_NO_PROSE = re.compile(
    r"code|include|raw|test|math|toc|contents|index|image|meta|csv|graph|uml|mermaid|ipython|plot"
    r"|literal|production|highlight|autosummary|role|header|footer|pull-quote|tabularcolumns"
)
_ROLE = re.compile(r"(?<![\w`])(?::[\w.+-]{1,40}){1,3}:`([^`]{1,400})`(?!`)")
_NAMED = re.compile(r":(pep|rfc):", re.IGNORECASE)
_UNREAD = (
    *(nodes.Invisible, nodes.system_message, nodes.FixedTextElement, nodes.thead),
    *(nodes.footnote_reference, nodes.citation_reference, nodes.label),
)
_SUBSTITUTE_CHARACTERS = 200
_ERROR = utils.Reporter.ERROR_LEVEL


def read(source: Source) -> DocumentBuilder:
    text, place = source.file.text(), source.name
    check_length(len(text), place, MAX_RST_CHARACTERS)
    check_marks(sum(map(text.count, "*`|_")), place)
    builder = DocumentBuilder(place)
    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = utils.Reporter.SEVERE_LEVEL + 1
    settings.line_length_limit = 2 * MAX_RST_CHARACTERS
    tree = utils.new_document(place, settings)
    try:
        # With no transforms, so that no substitution is expanded within another.
        Parser().parse(_ROLE.sub(_role_text, _without_extensions(text, builder.notes)), tree)
    except RecursionError as error:
        raise too_deep(place) from error
    builder.title = tree.get("title", "")
    _write(tree, builder, 0, place)
    # docutils puts a block that it gives up on into its message.
    faults = [each for each in tree.findall(nodes.system_message) if each["level"] >= _ERROR]
    if lost := [each for each in faults if each.next_node(nodes.literal_block)]:
        opening = spaced(lost[0].next_node(nodes.literal_block).astext())[:40]
        builder.notes.append(f"{len(lost)} malformed block(s) were not read, first {opening!r}")
    return builder


def _without_extensions(text: str, notes: list[str]) -> str:
    """Make each unknown directive a comment; or, if its body is prose, an indented passage."""
    lines = text.expandtabs().split("\n")
    includes = 0
    for index, line in enumerate(lines):
        if not (found := _DIRECTIVE.match(line)):
            continue
        indent, name, argument = found.groups("")
        includes += name == "include"
        if name.lower() in _KEPT:
            continue
        if _NO_PROSE.search(name):
            lines[index] = f"{indent}.. comment"
            continue
        # The first word of `versionadded` and its like is a number.
        head = [re.sub(r"^\d\S*", "", argument)]
        while index + len(head) < len(lines) and lines[index + len(head)].startswith(f"{indent} "):
            head.append(lines[index + len(head)])
        lines[index : index + len(head)] = [""] * len(head)
        words = " ".join(each.strip() for each in head if not _OPTION.match(each)).strip()
        # The head is most often a signature, but that of `seealso` is a sentence.
        opening = f"{indent}   {words}" if ends_sentence(words) and name != "figure" else ""
        start = ".. figure:: picture" if name == "figure" else ".."
        lines[index] = f"{indent}{start}\n\n{opening}\n"
    if includes:
        notes.append(f"{includes} included file(s) were not read")
    return "\n".join(lines)


def _role_text(role: re.Match[str]) -> str:
    """What Sphinx shows for a role, escaped so that it stays text."""
    text = re.sub(r"(?<=\S)\s+<[^<>]+>$", "", role[1]).lstrip("!")
    text = text.rpartition(".")[2].lstrip("~") if text.startswith("~") else text
    named = _NAMED.match(role[0])
    text = f"{named[1].upper()} {text}" if named and text.isdigit() else text
    # A table's columns must stay where they are.
    escaped = re.sub(r"([*|_\\])", r"\\\1", text)
    spare = 0 if "\n" in role[0] else len(role[0]) - len(escaped)
    return "\\ " * (spare // 2) + escaped + "\u200b" * (spare % 2)


def _write(parent: Any, builder: DocumentBuilder, depth: int, place: str) -> None:
    if depth > MAX_NESTING:
        raise too_deep(place)
    for node in parent.children:
        is_cell = isinstance(node, nodes.entry | nodes.field_body)
        if isinstance(node, _UNREAD) or (is_cell and is_data(node.astext())):
            continue
        if isinstance(node, nodes.title) and isinstance(parent, nodes.section):
            builder.heading(_text(node), depth)
        elif isinstance(node, nodes.caption) or (node.tagname, parent.tagname) == (
            "title",
            "table",
        ):
            builder.paragraph(_text(node), "caption")
        elif isinstance(node, nodes.paragraph | nodes.line):
            builder.paragraph(_text(node))
        elif not isinstance(node, nodes.TextElement):
            _write(node, builder, depth + 1, place)


def _text(node: Any) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.substitution_reference):
        meaning = node.document.substitution_defs.get(node["refname"], node).astext()
        return meaning if len(meaning) < _SUBSTITUTE_CHARACTERS else node.astext()
    if isinstance(node, nodes.footnote_reference):
        return "\0"
    if isinstance(node, nodes.citation_reference):
        return f"[{node.astext()}]"
    # A footnote's mark takes the space before it along.
    return re.sub(r"\s?\0", "", "".join(map(_text, node.children)))
