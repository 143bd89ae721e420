"""Split a document into the lines that evidence is chosen from: its sentences and headings."""

from bisect import bisect_right
from typing import NamedTuple

from ctrlsum_plugin.core.document import Document, Section, marks_over
from ctrlsum_plugin.text.disfluency import fluent, is_speech
from ctrlsum_plugin.text.sentences import split_document


class Line(NamedTuple):
    """A sentence of the source, or its title or a heading."""

    text: str
    span: tuple[int, int]
    """The offsets in the document's text. A title or a heading has an empty span."""
    speaker: str = ""
    heading: int | None = None
    """The index of the heading that this line stands under."""

    @property
    def is_heading(self) -> bool:
        return self.span[0] == self.span[1]

    @property
    def labelled(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


def lines_of(document: Document) -> list[Line]:
    """Return the lines in reading order."""
    lines = [Line(document.title, (0, 0))] if document.title else []
    heading, starts, done = 0 if lines else None, [each.start for each in document.sections], 0
    split, is_spoken = split_document(document), is_speech(document)
    for text, span in zip(split.sentences, split.spans, strict=True):
        reached = bisect_right(starts, span[0])
        for section in document.sections[done:reached]:
            heading = len(lines)
            lines.append(_heading(section))
        done = reached
        speaker = "".join(marks_over(document.speakers, *span)[:1])
        # A claim writes "LCD" for `L_C_D_`, and quotes a speaker without the stutters.
        lines.append(Line((is_spoken and fluent(text)) or text, span, speaker, heading))
    return lines + [_heading(section) for section in document.sections[done:]]


def _heading(section: Section) -> Line:
    return Line(section.heading, (section.start, section.start))
