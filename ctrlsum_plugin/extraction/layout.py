"""Where each sentence stands in its document."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from ctrlsum_plugin.core.document import Document, joined, marks_over
from ctrlsum_plugin.text.wrapping import is_hard_wrapped


@dataclass(frozen=True)
class Layout:
    """The first four lists have an entry a sentence, or are empty where the document has none."""

    paragraphs: list[int] = field(default_factory=list)
    """From 0. A text that came as a list of sentences has none."""
    sections: list[int] = field(default_factory=list)
    """Into `headings`, or -1 before the first."""
    speakers: list[str] = field(default_factory=list)
    captions: list[bool] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)
    levels: list[int] = field(default_factory=list)
    """Of each heading."""
    title: str = ""
    about: str = ""

    def stated(self) -> dict[str, Any]:
        """The fields that are not empty, as a prepared folder stores them."""
        return {name: value for name, value in vars(self).items() if value}


def layout_of(document: Document, spans: Sequence[tuple[int, int]]) -> Layout:
    text = joined(document.text)
    starts = [section.start for section in document.sections]
    speakers = ["".join(marks_over(document.speakers, *span)[:1]) for span in spans]
    marks = document.captions
    captions = [bool(marks_over(marks, *span)) for span in spans]
    return Layout(
        paragraphs=_paragraphs(text, spans) if isinstance(document.text, str) else [],
        sections=[bisect_right(starts, start) - 1 for start, _ in spans] if starts else [],
        speakers=speakers if any(speakers) else [],
        captions=captions if any(captions) else [],
        headings=[section.heading for section in document.sections],
        levels=[section.level for section in document.sections],
        title=document.title,
        about=document.about,
    )


def _paragraphs(text: str, spans: Sequence[tuple[int, int]]) -> list[int]:
    breaks = 2 if is_hard_wrapped(text) else 1
    opens = (text.count("\n", end, start) >= breaks for (_, end), (start, _) in pairwise(spans))
    return list(accumulate(opens, initial=0)) if spans else []
