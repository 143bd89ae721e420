"""Where each sentence stands in its document."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from ctrlsum_plugin.core.document import PROSE, Document, joined, marks_over
from ctrlsum_plugin.text.wrapping import is_hard_wrapped


@dataclass(frozen=True)
class Layout:
    """The first six lists have an entry a sentence, or are empty where the document has none."""

    paragraphs: list[int] = field(default_factory=list)
    """Each sentence's paragraph, from 0. A text that came as a list of sentences has none."""
    sections: list[int] = field(default_factory=list)
    """Each sentence's index into `headings`, or -1 before the first heading."""
    speakers: list[str] = field(default_factory=list)
    captions: list[bool] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    """Each sentence's `core.document.Kind`."""
    list_depths: list[int] = field(default_factory=list)
    """From 1 for an item that the reader found in a list, and 0 for any other sentence."""
    headings: list[str] = field(default_factory=list)
    levels: list[int] = field(default_factory=list)
    """Each heading's level."""
    title: str = ""
    about: str = ""

    def sentence_kinds(self) -> list[str]:
        """Some prepared folders have `captions` but no `kinds`."""
        return self.kinds or ["caption" if is_caption else "body" for is_caption in self.captions]

    def heading_above(self, sentence: int) -> str:
        section = self.sections[sentence] if self.sections else -1
        return self.headings[section] if section >= 0 else ""

    def stated(self) -> dict[str, Any]:
        """The fields that are not empty, as a prepared folder stores them."""
        return {name: value for name, value in vars(self).items() if value}


def layout_of(document: Document, spans: Sequence[tuple[int, int]]) -> Layout:
    text = joined(document.text)
    starts = [section.start for section in document.sections]
    speakers = ["".join(marks_over(document.speakers, *span)[:1]) for span in spans]
    kinds = kinds_of(document, spans)
    return Layout(
        paragraphs=_paragraphs(text, spans) if isinstance(document.text, str) else [],
        sections=[bisect_right(starts, start) - 1 for start, _ in spans] if starts else [],
        speakers=speakers if any(speakers) else [],
        captions=[kind not in PROSE for kind in kinds] if set(kinds) - set(PROSE) else [],
        kinds=kinds,
        list_depths=list_depths_of(document, spans),
        headings=[section.heading for section in document.sections],
        levels=[section.level for section in document.sections],
        title=document.title,
        about=document.about,
    )


def kinds_of(document: Document, spans: Sequence[tuple[int, int]]) -> list[str]:
    """Each sentence's kind, or nothing if the document is all body text."""
    marks = document.kinds
    return ["".join(marks_over(marks, *span)[:1]) or "body" for span in spans] if marks else []


def list_depths_of(document: Document, spans: Sequence[tuple[int, int]]) -> list[int]:
    marks = document.list_items
    return [max(marks_over(marks, *span), default=0) for span in spans] if marks else []


def _paragraphs(text: str, spans: Sequence[tuple[int, int]]) -> list[int]:
    breaks = 2 if is_hard_wrapped(text) else 1
    opens = (text.count("\n", end, start) >= breaks for (_, end), (start, _) in pairwise(spans))
    return list(accumulate(opens, initial=0)) if spans else []
