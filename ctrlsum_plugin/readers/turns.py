"""Transcripts that are written as `Speaker: words`."""

import re
from collections import Counter
from typing import NamedTuple

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_LABEL = re.compile(
    rf"""^[^\S\n]{{0,20}} (?:[\[(]? (?P<before>{_CLOCK}) [\])]? [ \t-]{{1,3}})?
    (?P<name> [^\W\d_] [^\n:：()\[\]"“!?;=<>]{{0,49}}? (?:[ ]?\((?!\d)[^\n:]{{1,150}}\))? )
    (?:[ ]?[\[(] (?P<after>{_CLOCK}) [\])])? [ ]? (?: :(?=\s) | ： ) \s*""",
    re.MULTILINE | re.VERBOSE,
)
# Most lines of wrapped text end with no stop.
_PARAGRAPH_END = re.compile(r"""[.!?。"'”] ?\n\s*|\n[^\S\n]*\n\s*""")
_NAME_WORDS = 6


class Turn(NamedTuple):
    speaker: str
    label: int
    """Where the label starts. The words run from `start` to `end`."""
    start: int
    end: int
    time: float | None
    """In seconds, where the label has a clock time."""


def find_turns(text: str, share: float = 0.4) -> list[Turn]:
    """The turns of a transcript. Other text has none, though a line may open with `Note:`.

    Speakers must come back, and their labels must open this share of the paragraphs.
    """
    labels = [label for label in _LABEL.finditer(text) if _is_name(label["name"])]
    if not _is_conversation(text, labels, share):
        return []
    ends = [label.start() for label in labels[1:]] + [len(text)]
    return [
        Turn(
            label["name"].strip(),
            label.start(),
            label.end(),
            label.end() + len(text[label.end() : end].rstrip()),
            seconds(clock) if (clock := label["before"] or label["after"]) else None,
        )
        for label, end in zip(labels, ends, strict=True)
    ]


def seconds(clock: str) -> float:
    """Read `1:02:03,5` or `02:03`."""
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 3)


def _is_name(label: str) -> bool:
    """`The Chair` and `van Dijk` are names, and `She said` is not."""
    words = label.partition("(")[0].split()
    is_phrase = len(words) > 1 and words[-1].islower() and not words[0].islower()
    return len(words) <= (2 if is_phrase or label.islower() else _NAME_WORDS)


def _is_conversation(text: str, labels: list[re.Match[str]], share: float) -> bool:
    counts = Counter(label["name"] for label in labels)
    returning = sum(count for count in counts.values() if count > 1)
    if len(counts) < 2 or 2 * returning < len(labels):
        return False
    return returning >= share * (len(_PARAGRAPH_END.findall(text.strip())) + 1)
