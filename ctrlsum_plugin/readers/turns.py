"""Find the turns of a transcript that is written as `Speaker: words`, or of pasted mail."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
# A chat gives the time of day, which is no place in a recording.
_WHEN = rf"""(?:[\d./-]{{6,10}},?[ ]{_CLOCK}(?:\s?[APap][Mm])?(?=\]|[ ]-)|{_CLOCK}\s?[APap][Mm])"""
_NAME = r"""[^\W\d_] [^\n:：()\[\]"“!?;=<>]{0,49}?
    (?:[ ]\([A-Z]\w{1,20}\)[ ][A-Z][\w'-]{1,30} | [ ]?\((?!\d)[^\n:]{1,150}\))?"""
_LABEL = re.compile(
    rf"""^[^\S\n]{{0,20}} (?:[\[(]? (?:{_WHEN}|(?P<time>{_CLOCK})) [\])]? [ \t-]{{1,3}})?
    (?P<name>{_NAME}) (?:[ ]?[\[(] (?P<after>{_CLOCK}) [\])])? [ ]? (?: :(?=\s) | ： ) \s*""",
    re.MULTILINE | re.VERBOSE,
)
# Meeting programs give a name and a time on a line of their own.
_HEADER = re.compile(
    rf"""^[^\S\n]{{0,20}} \[? (?P<name>{_NAME}) \]? [ \t]{{1,9}}
    (?P<time>{_CLOCK}) [ \t]{{0,9}} $ \s*""",
    re.MULTILINE | re.VERBOSE,
)
_FIELD = r"(?:Date|Sent|To|Cc|Subject|Reply-To):"
# Mail that is pasted with its headers. A reader may have joined their lines.
_MAIL = re.compile(
    rf"""^[^\S\n]{{0,20}} From: [ ]{{1,9}} ["<]? (?P<name>[^\s"<][^\n"<>\[]{{0,79}}?)
    (?=[ ]?["<>\[]|[ ]{_FIELD}|[ ]?$) (?=[^\n]{{0,99}}\s{_FIELD})
    [^\n]{{0,400}} (?:\n{_FIELD}[^\n]{{0,400}}){{0,8}} $ \s*""",
    re.MULTILINE | re.VERBOSE,
)
# These labels recur in minutes, manuals and mail, but are not speakers.
_NON_SPEAKER = re.compile(
    r"(?i)(action( item)?|decision|resolved|note|warning|tip|example|due)s?"
    r"|from|to|cc|date|sent|subject"
)
# Most lines of wrapped text end with no stop.
_PARAGRAPH_END = re.compile(r"""[.!?。"'”] ?\n\s*|\n[^\S\n]*\n\s*""")
_NAME_WORDS = 6
# What people say to each other has these, and the entries of a glossary or a form do not.
_PERSONAL = re.compile(r"\bI\b(?![./])|(?i:\b(?:me|my|we|thanks?|hi|hey)\b)")


class Turn(NamedTuple):
    speaker: str
    label: int
    """Where the label starts. The words run from `start` to `end`."""
    start: int
    end: int
    time: float | None
    """The time in seconds, if the label has one."""


def find_turns(text: str, share: float = 0.4, speakers: int = 2) -> list[Turn]:
    """Find the turns of a transcript. Other text has none, though a line may open with `Note:`.

    A transcript has at least `speakers` speakers who speak more than once, and whose labels open at
    least `share` of the paragraphs. One turn each is enough if nearly every paragraph is a turn and
    sounds personal.
    """
    labels = [label for label in _LABEL.finditer(text) if _is_name(label["name"])]
    labels = max(labels, _headers(text), key=len)
    if len(mail := list(_MAIL.finditer(text))) > 1:
        labels = mail
    elif not _is_conversation(text, labels, share, speakers):
        return []
    ends = [label.start() for label in labels[1:]] + [len(text)]
    return [
        Turn(
            label["name"].strip(),
            label.start(),
            label.end(),
            label.end() + len(text[label.end() : end].rstrip()),
            _time_of(label),
        )
        for label, end in zip(labels, ends, strict=True)
    ]


def seconds(clock: str) -> float:
    """Read `1:02:03,5` or `02:03`."""
    parts = reversed(clock.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 3)


def _time_of(label: re.Match[str]) -> float | None:
    clock = label.groupdict().get("time") or label.groupdict().get("after")
    return seconds(clock) if clock else None


def _headers(text: str) -> list[re.Match[str]]:
    """Find lines of a name and a time. Unlike the lines of a timetable or the numbers of verses,
    they must have words between them and times that never go back."""
    found = [header for header in _HEADER.finditer(text) if _is_name(header["name"])]
    is_ordered = all(
        one.end() < other.start() and seconds(one["time"]) <= seconds(other["time"])
        for one, other in pairwise(found)
    )
    return found if is_ordered else []


def _is_name(label: str) -> bool:
    """`The Chair` and `van Dijk` are names, and `She said` is not."""
    words = label.partition("(")[0].split()
    is_phrase = len(words) > 1 and words[-1].islower() and not words[0].islower()
    is_short = len(words) <= (2 if is_phrase or label.islower() else _NAME_WORDS)
    return is_short and not _NON_SPEAKER.fullmatch(label)


def _is_conversation(text: str, labels: list[re.Match[str]], share: float, speakers: int) -> bool:
    counts = Counter(label["name"] for label in labels)
    returning = sum(count for count in counts.values() if count > 1)
    if len(counts) < speakers:
        return False
    in_labels = sum(len(_PARAGRAPH_END.findall(label[0])) for label in labels)
    paragraphs = len(_PARAGRAPH_END.findall(text.strip())) + 1 - in_labels
    if 2 * returning >= len(labels) and returning >= share * paragraphs:
        return True
    ends = [label.start() for label in labels[1:]] + [len(text)]
    turns = zip(labels, ends, strict=True)
    personal = sum(bool(_PERSONAL.search(text, label.end(), end)) for label, end in turns)
    # Two labels alone are too few to go by, unless they look like whole names.
    are_many = len(labels) > 2 or all(" " in name and name[0].isupper() for name in counts)
    return are_many and len(labels) >= 0.7 * paragraphs and 3 * personal > len(labels)
