"""Undo the line breaks of hard-wrapped text."""

import re
from itertools import pairwise
from unicodedata import category, east_asian_width

LIST_ITEM = re.compile(r"([-*•]|\d\d?[.)]) ")
_STOPS = ".!?'\"’”。！？」』"
_STOP = re.compile(r"[.!?](?!\w)|[。！？]")
_LINE_BREAK = re.compile(r"\n")
_WRAPPED_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=[ \t]*[-*•] )|[.:]\r?\n(?=[ \t]*\d\d?[.)] )")
_BROKEN_WORD = re.compile(r"\w- (?!(and|or|to) )\w")
_NARROWEST_WIDTH = 25


def paragraph_ends(text: str) -> list[int]:
    """The offsets of the line breaks that no sentence runs over."""
    breaks = _WRAPPED_PARAGRAPH_BREAK if is_hard_wrapped(text) else _LINE_BREAK
    return [match.end() for match in breaks.finditer(text)]


def is_hard_wrapped(text: str) -> bool:
    """Whether lines often break inside a sentence, so that only a blank line ends one."""
    breaks = [pair for pair in pairwise(map(str.strip, text.split("\n"))) if all(pair)]
    inside = sum(_breaks_sentence(*pair) for pair in breaks)
    # In a transcript with no punctuation, the line breaks are the only sentence boundaries.
    return inside > len(breaks) / 4 and len(_STOP.findall(text)) > len(breaks) / 20


def _breaks_sentence(line: str, following: str) -> bool:
    in_capitals = len(line) >= _NARROWEST_WIDTH and line.isupper() and following.isupper()
    return line[-1] not in _STOPS and (following[0].islower() or in_capitals)


def unwrapped(text: str) -> str:
    """Join the lines of each paragraph of a hard-wrapped text. Other text stays as it is."""
    lines = [line.strip() for line in text.split("\n")]
    breaks = [(line, following) for line, following in pairwise(lines) if line and following]
    if not breaks:
        return text
    # Wrapping by eye, or to a width in points, leaves a ragged edge.
    full_width = 0.75 * sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    # Japanese has no lower case to show that a sentence goes on.
    cut = sum(
        len(line) >= full_width and line[-1] not in _STOPS and category(following[0]) == "Lo"
        for line, following in breaks
    )
    if not is_hard_wrapped(text) and cut <= max(2, len(breaks) / 2):
        return text
    return lines[0] + "".join(_separator(*pair, full_width) + pair[1] for pair in pairwise(lines))


def _separator(line: str, following: str, full_width: float) -> str:
    if not (line and following):
        return "\n"
    had_room = len(line) + 1 + len(following.split()[0]) < full_width
    is_item = LIST_ITEM.match(following) and (had_room or line[-1] in _STOPS + ":")
    if is_item or (had_room and not following[0].islower()):
        return "\n\n"
    return (
        "" if _BROKEN_WORD.match(f"{line[-2:]} {following[:4]}") else space_between(line, following)
    )


def space_between(left: str, right: str) -> str:
    """The separator of two joined lines: a space, or nothing in Japanese and Chinese."""
    pair = left[-1:] + right[:1]
    is_unspaced = all(east_asian_width(c) in "WF" and not "가" <= c <= "힣" for c in pair)
    return "" if is_unspaced else " "
