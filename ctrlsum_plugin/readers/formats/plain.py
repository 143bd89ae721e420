"""Plain text. Unless it is hard-wrapped, offsets into the document are offsets into the file."""

import re
from itertools import pairwise

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.core.limits import check_sentences
from ctrlsum_plugin.readers.boilerplate import LINE
from ctrlsum_plugin.readers.builder import (
    CAPTION,
    INVISIBLE_CHARACTER,
    DocumentBuilder,
    may_be_heading,
    unmarked_headings,
)
from ctrlsum_plugin.readers.formats.clauses import numbered_clauses
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.turns import find_turns
from ctrlsum_plugin.text.wrapping import unwrapped

_RULE = re.compile(r"^[ \t]*[-=~*_#^+]{3,}[ \t]*$", re.MULTILINE)
# A mail quotes several lines. Alone, or before a number, the sign may mean "more than".
_QUOTED = re.compile(r"^>(?! ?[\d$£€]).*(\n>.*)+", re.MULTILINE)
_QUOTE_MARK = re.compile(r"^>[> ]*(?= |$)", re.MULTILINE)
_BULLET = re.compile(r"[-*•◦▪] ")
# An appendix's heading may end with a full stop.
_APPENDIX = re.compile(
    r"(?:APPENDIX|Appendix|ANNEX|Annex|EXHIBIT|Exhibit|SCHEDULE|Schedule)"
    r"(?: [A-Z\d]{1,3})?(?::| [-–—]) [^.]{1,70}\.?"
)


def read(source: Source) -> DocumentBuilder:
    text = INVISIBLE_CHARACTER.sub(_blank_hidden, source.file.text())
    check_sentences(text, source.name)
    underlined = {line.strip() for line, under in pairwise(text.split("\n")) if _RULE.match(under)}
    text = _QUOTED.sub(lambda lines: _QUOTE_MARK.sub(_blank, lines[0]), _RULE.sub(_blank, text))
    builder = DocumentBuilder(source.name)
    if turns := find_turns(text):
        builder.add(_unwrapped_turns(text, [turn.label for turn in turns]), "")
        return builder
    text = unwrapped(text)
    lines = list(LINE.finditer(text))
    headings = unmarked_headings([line[0] for line in lines])
    clauses = numbered_clauses([line[0] for line in lines])
    # A contract opens with its name, and then with several more lines that have no stop.
    if clauses and may_be_heading(lines[0][0]) and lines[0][0][0].isalpha():
        headings.add(0)
    end = 0
    for index, line in enumerate(lines):
        kind: Kind = "caption" if CAPTION.match(line[0]) else "body"
        start, length = line.start(), 0
        if clause := clauses.get(index):
            builder.heading(clause.heading, 2 + clause.depth)
            length = clause.length
        elif (clauses and _APPENDIX.fullmatch(line[0])) or (
            index in headings and _is_set_apart(line, lines[index + 1])
        ):
            # The first line may be the title.
            builder.heading(line[0], 1 if index == 0 and not line[0][0].isdigit() else 2)
            length = len(line[0])
        # Unless it is underlined, a heading may as well be a statement with no full stop.
        if length and line[0] in underlined:
            continue
        pieces: list[tuple[str, Kind]] = [(line[0][:length], "heading"), (line[0][length:], kind)]
        for piece, kind in pieces:
            if shown := piece.lstrip():
                at = start + len(piece) - len(shown)
                separator = re.sub(r"\S", " ", text[end:at])
                # Only its indent shows how deep a bullet is.
                depth = (
                    1 + len(separator.rpartition("\n")[2]) // 2 if _BULLET.match(shown) else None
                )
                builder.add(shown, separator, kind, list_items=depth)
                end = start = at + len(shown)
    return builder


def _blank_hidden(found: re.Match[str]) -> str:
    """Replace struck letters and invisible Unicode tags by spaces, which keeps the offsets."""
    return _blank(found) if found[0][-1] in "\u0335\u0336" or found[0] > "\uffff" else found[0]


def _blank(mark: re.Match[str]) -> str:
    return " " * len(mark[0])


def _is_set_apart(line: re.Match[str], following: re.Match[str]) -> bool:
    """Whether a short line stands apart as a heading does, and is not one of a run of notes."""
    is_apart = line.string.count("\n", line.end(), following.start()) > 1
    return is_apart or len(following[0]) > 2 * len(line[0])


def _unwrapped_turns(text: str, labels: list[int]) -> str:
    """Unwrap each speaker's turn by itself, so that none is joined to the one before."""
    parts = [text[start:end] for start, end in pairwise([0, *labels, len(text)])]
    apart = "\n\n".join(filter(None, map(str.strip, parts)))
    whole = unwrapped(apart)
    return text if whole == apart else whole
