"""`DocumentBuilder`, which every reader fills in, and the tests for headings that they share."""

import re
from dataclasses import replace
from typing import Any

from ctrlsum_plugin.core.document import Document, Kind, Marked, Section, marks_over
from ctrlsum_plugin.core.limits import check_length
from ctrlsum_plugin.readers.boilerplate import find_boilerplate
from ctrlsum_plugin.readers.structure import language_from_tag
from ctrlsum_plugin.readers.tables import Rows, row_sentences
from ctrlsum_plugin.text.wrapping import LIST_ITEM

PARAGRAPH_BREAK = "\n\n"
CAPTION = re.compile(r"(?i:fig(ure|\.)?|table|photo|plate) ?[\dIVX]+([.-]\d+)*([:.]| [-–—]) ")
"""The start of a numbered caption, such as `Figure 3: `."""

INVISIBLE_CHARACTER = re.compile(".[\u0335\u0336]|[\xad\u200b\u2060\ufeff\U000e0000-\U000e007f]")
_SENTENCE_END = re.compile(r"""[.!?…。！？।؟۔։።។။]["'”’»«“)\]」』）]*(\[\d+\])*$""")
_HEADING_WORDS = 12
_HEADING_WIDTH = 80
_LONGEST_HEADING = 250


class DocumentBuilder:
    """Collects paragraphs, with a blank line between them, and the marks on each span of text."""

    def __init__(self, place: str) -> None:
        self.title = ""
        self.language = ""
        self.date = ""
        self.notes: list[str] = []
        self.place = place
        self._pieces: list[str] = []
        self._length = 0
        self._sections: list[Section] = []
        self._pending: list[tuple[str, int]] = []
        self._marks: dict[str, list[Marked[Any]]] = {}

    def __len__(self) -> int:
        return self._length

    def heading(self, text: str, level: int = 1, *, guessed: bool = False, **marks: Any) -> None:
        """Start a section. Only the order of the levels counts, not their values.

        A `guessed` heading may really be a statement, so it also stays in the text.
        """
        if len(text := normalize_spaces(text)) > _LONGEST_HEADING:
            self.paragraph(text, **marks)
        elif text:
            self._pending.append((text, level))
            if guessed:
                self.paragraph(text, "heading", **marks)

    def paragraph(self, text: str, kind: Kind = "body", **marks: Any) -> None:
        if text := normalize_spaces(text):
            kind = "caption" if kind == "body" and CAPTION.match(text) else kind
            self.add(text, PARAGRAPH_BREAK if self._length else "", kind, **marks)

    def table(self, rows: Rows, headers: int | None = None, **marks: Any) -> None:
        """Write each row as one sentence: `Boat: Tern; Cost: 90 pounds`.

        `headers` counts the rows that name the columns, if the file says. A merged cell is given
        in each place that it covers. A long cell is body text.
        """
        for text, is_prose in row_sentences(rows, headers):
            self.paragraph(text, "body" if is_prose else "table", **marks)

    def add(self, text: str, separator: str, kind: Kind = "body", **marks: Any) -> None:
        """Append `separator` and `text` as they are.

        The keywords name marks of `Document`, such as `pages`, and a value of None is left out. A
        mark is extended while its value stays the same, but a kind marks only one paragraph.
        """
        before, start = self._length, self._length + len(separator)
        self._length = start + len(text)
        check_length(self._length, self.place)
        self._pieces += (separator, text)
        self._sections += (Section(heading, start, level) for heading, level in self._pending)
        self._pending.clear()
        for name, value in (marks if kind == "body" else marks | {"kinds": kind}).items():
            if value is None:
                continue
            spans = self._marks.setdefault(name, [])
            extends_last = spans and (spans[-1].end, spans[-1].value) == (before, value)
            if extends_last and (name != "kinds" or "\n" not in separator):
                spans[-1] = Marked(spans[-1].start, self._length, value)
            else:
                spans.append(Marked(start, self._length, value))

    def document(self) -> Document:
        """Build the document. A first heading that outranks all others becomes its title."""
        title = normalize_spaces(self.title)
        sections = self._sections + [Section(h, self._length, n) for h, n in self._pending]
        text = "".join(self._pieces)
        if sections and not text[: sections[0].start].strip():
            first, *others = sections
            if first.heading == title or all(each.level > first.level for each in others):
                title, sections = title or first.heading, sections[title in ("", first.heading) :]
        ranks = {level: n for n, level in enumerate(sorted({each.level for each in sections}), 1)}
        marks: dict[str, Any] = {name: tuple(spans) for name, spans in self._marks.items()}
        notices = list(find_boilerplate(text, sections))
        others = [m for m in marks.get("kinds", ()) if not marks_over(notices, m.start, m.end)]
        marks["kinds"] = tuple(sorted(notices + others, key=lambda mark: mark.start))
        return Document(
            id=self.place,
            text=text,
            references={},
            place=self.place,
            title=title,
            sections=tuple(replace(each, level=ranks[each.level]) for each in sections),
            language=language_from_tag(self.language),
            date=self.date,
            notes=tuple(self.notes),
            **marks,
        )


def normalize_spaces(text: str) -> str:
    """Collapse white space, and remove struck letters and invisible characters."""
    return " ".join(INVISIBLE_CHARACTER.sub("", text).split())


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-40:]))


def may_be_heading(text: str) -> bool:
    """Whether a line reads like a heading, where nothing marks it as one."""
    is_short = len(text) <= _HEADING_WIDTH and len(text.split()) <= _HEADING_WORDS
    is_open = text[-1:].isalnum() or (text.endswith(")") and not ends_sentence(text))
    is_wordy = sum(map(str.isalpha, text[:_HEADING_WIDTH])) > len(text) / 2
    return is_short and is_open and is_wordy and text[0].isalnum() and not text[0].islower()


def unmarked_headings(paragraphs: list[str]) -> set[int]:
    """The indices of likely headings: short lines with no full stop, between sentences."""
    found: set[int] = set()
    run: list[int] = []
    is_after_stop = True
    for index, text in enumerate(paragraphs):
        if may_be_heading(text) and not CAPTION.match(text):
            run.append(index)
            continue
        # More than two short lines in a row are a list. A line before numbered items leads into
        # them.
        is_sentence = ends_sentence(text) and not text[0].islower() and not LIST_ITEM.match(text)
        if is_after_stop and len(run) <= 2 and is_sentence:
            found.update(run)
        run, is_after_stop = [], ends_sentence(text)
    # In a chat or in notes, many lines have no full stop and yet are not headings.
    return found if len(found) <= sum(map(ends_sentence, paragraphs)) + 1 else set()
