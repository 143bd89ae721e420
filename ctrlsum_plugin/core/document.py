"""A document, whatever it was read from."""

import json
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Generic, Literal, TypeVar

SPLITS = ("train", "valid", "test")
_MARKS = ("kinds", "speakers", "pages", "times", "list_items")

Value = TypeVar("Value")
Passage = str | list[str]
"""Running text, or text that is already split into sentences."""
Kind = Literal["body", "sidebar", "table", "caption", "footnote", "heading", "code", "boilerplate"]
"""The role of a span of text. A selector prefers the kinds in this order."""
PROSE = ("body", "sidebar")


@dataclass(frozen=True)
class Section:
    heading: str
    """The heading is not part of the document's text."""
    start: int
    """Where the text under it begins. It runs to the next section's start, so may be empty."""
    level: int = 1


@dataclass(frozen=True)
class Marked(Generic[Value]):
    """An annotation of the span `text[start:end]`."""

    start: int
    end: int
    value: Value


@dataclass(frozen=True)
class Document:
    """Offsets count characters of `joined(text)`. Each tuple is sorted, and has no overlaps."""

    id: str
    text: Passage
    references: dict[str, Passage]
    """The fields of `OUTPUT_FIELDS` that this document has, blank ones left out."""
    place: str
    """File and line, for messages."""
    title: str = ""
    sections: tuple[Section, ...] = ()
    kinds: tuple[Marked[Kind], ...] = ()
    """Each paragraph that is not body text."""
    speakers: tuple[Marked[str], ...] = ()
    """Each turn's words. A label such as `Ann: ` may stand in the text just before them."""
    pages: tuple[Marked[int], ...] = ()
    """Page numbers, from 1."""
    times: tuple[Marked[tuple[float, float]], ...] = ()
    """Start and end, in seconds."""
    language: str = ""
    """An ISO 639 code, where the user or the file states one."""
    about: str = ""
    """The topic that its summary should keep to."""
    notes: tuple[str, ...] = ()
    """Warnings for the user about how the document was read."""
    date: str = ""
    """When it was written or published, where the file or the record states that."""
    parts: tuple[Marked["Document"], ...] = ()
    """The sources that were joined into it, for a digest."""
    list_items: tuple[Marked[int], ...] = ()
    """The paragraphs that are items of a list, with their depth from 1."""

    @property
    def captions(self) -> tuple[Marked[None], ...]:
        """The captions, footnotes and boilerplate."""
        marks = (m for m in self.kinds if m.value in ("caption", "footnote", "boilerplate"))
        return tuple(Marked(mark.start, mark.end, None) for mark in marks)


def marks_over(marks: Sequence[Marked[Value]], start: int, end: int) -> list[Value]:
    """The values of the marks that overlap `text[start:end]`."""
    first = bisect_right(marks, start, key=lambda mark: mark.end)
    last = bisect_left(marks, end, key=lambda mark: mark.start)
    return [mark.value for mark in marks[first:last]]


def as_sentences(document: Document, spans: Sequence[tuple[int, int]]) -> Document:
    """The document with these spans as its list of sentences, and its offsets moved to match."""
    text = joined(document.text)
    starts = list(accumulate((end - start + 1 for start, end in spans), initial=0))

    def moved(offset: int) -> int:
        index = bisect_left(spans, offset, key=lambda span: span[1])
        if index == len(spans):
            return max(starts[-1] - 1, 0)
        return starts[index] + max(offset - spans[index][0], 0)

    changes: dict[str, Any] = {
        name: tuple(Marked(moved(m.start), moved(m.end), m.value) for m in getattr(document, name))
        for name in _MARKS
    }
    changes["sections"] = tuple(replace(s, start=moved(s.start)) for s in document.sections)
    return replace(document, text=[text[start:end] for start, end in spans], **changes)


def as_record(document: Document) -> dict[str, Any]:
    """A corpus's record that is read back as this document."""
    structure = {
        "sections": [[each.heading, each.start, each.level] for each in document.sections],
        **{name: [[m.start, m.end, m.value] for m in getattr(document, name)] for name in _MARKS},
        "notes": list(document.notes),
    }
    context = {name: getattr(document, name) for name in ("title", "about", "language", "date")}
    context["structure"] = {name: value for name, value in structure.items() if value}
    known = {name: value for name, value in context.items() if value}
    return {"id": document.id, "text": document.text, **document.references, **known}


def prose_of(document: Document) -> Passage:
    """The body and sidebars. Failing those, all but the boilerplate; failing that, everything."""
    text = joined(document.text)
    others = [mark for mark in document.kinds if mark.value not in PROSE]
    for marks in (others, [mark for mark in others if mark.value == "boilerplate"]):
        starts, ends = [0, *(mark.end for mark in marks)], [*(mark.start for mark in marks), None]
        rest = "".join(text[start:end] for start, end in zip(starts, ends, strict=True))
        if marks and rest.strip():
            return rest
    return document.text


def blanked(text: str, marks: Sequence[Marked[Any]]) -> str:
    """Replace the marked spans by spaces, so that offsets stay valid."""
    edges = [0, *(edge for mark in marks for edge in (mark.start, mark.end)), len(text)]
    parts = (text[start:end] for start, end in pairwise(edges))
    return "".join(" " * len(part) if n % 2 else part for n, part in enumerate(parts))


def section_at(document: Document, offset: int) -> Section | None:
    """The section that a character stands in. None before the first heading."""
    count = bisect_right(document.sections, offset, key=lambda section: section.start)
    return document.sections[count - 1] if count else None


def joined(passage: Passage) -> str:
    """A passage as running text."""
    return passage if isinstance(passage, str) else " ".join(passage)


def normalize_label(label: str) -> str:
    """Normalize a label's letter case, character width and spacing, for comparison."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def json_line(record: Mapping[str, Any]) -> str:
    """A record as one line of a corpus or outputs file, with its line ending."""
    return json.dumps(record, ensure_ascii=False) + "\n"
