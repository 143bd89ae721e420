"""A document, whatever it was read from."""

import json
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

SPLITS = ("train", "valid", "test")

Value = TypeVar("Value")
Passage = str | list[str]
"""Running text, or text that is already split into sentences."""


@dataclass(frozen=True)
class Section:
    heading: str
    """It is not part of the document's text."""
    start: int
    """Where the text under it begins. It runs to the next section's start."""
    level: int = 1


@dataclass(frozen=True)
class Marked(Generic[Value]):
    """What is known of `text[start:end]`."""

    start: int
    end: int
    value: Value


@dataclass(frozen=True)
class Document:
    """Offsets count characters of `joined(text)`. Each tuple is in order, with no overlap."""

    id: str
    text: Passage
    references: dict[str, Passage]
    """The fields of `OUTPUT_FIELDS` that this document has, blank ones left out."""
    place: str
    """File and line, for messages."""
    title: str = ""
    sections: tuple[Section, ...] = ()
    captions: tuple[Marked[None], ...] = ()
    speakers: tuple[Marked[str], ...] = ()
    """Each turn's words. A label such as `Ann: ` may stand in the text just before them."""
    pages: tuple[Marked[int], ...] = ()
    """From 1."""
    times: tuple[Marked[tuple[float, float]], ...] = ()
    """Start and end, in seconds."""
    language: str = ""
    """An ISO 639 code, where the user or the file states one."""
    about: str = ""
    """The topic that its summary should keep to."""
    notes: tuple[str, ...] = ()
    """What the user should know of how it was read."""


def marks_over(marks: Sequence[Marked[Value]], start: int, end: int) -> list[Value]:
    """The values of the marks that overlap `text[start:end]`."""
    first = bisect_right(marks, start, key=lambda mark: mark.end)
    last = bisect_left(marks, end, key=lambda mark: mark.start)
    return [mark.value for mark in marks[first:last]]


def joined(passage: Passage) -> str:
    """A passage as running text."""
    return passage if isinstance(passage, str) else " ".join(passage)


def folded(label: str) -> str:
    """A label as it is compared, whatever its letter case, character width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def json_line(record: Mapping[str, Any]) -> str:
    """A record as one line of a corpus or outputs file, with its line ending."""
    return json.dumps(record, ensure_ascii=False) + "\n"
