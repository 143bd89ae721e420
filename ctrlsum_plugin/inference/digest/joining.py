"""Several documents as one, so that any model can summarize them together."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from ctrlsum_plugin.core.document import Document, Marked, Section, joined
from ctrlsum_plugin.core.errors import InputError

MAX_CHARACTERS = 50_000_000
"""In all the sources together. A digest holds them at once, with a vector for each sentence."""
MIXED_TOPICS = "the sources have different `about` fields, so the digest keeps to none of them"

_BREAK = "\n\n"
_MARKS = ("kinds", "speakers", "pages", "times", "list_items")
_ISO_DATE = r"(?<!\d)(?:19|20)\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?!\d)"
# Any word may be the month or the weekday, so that this holds in other languages too.
_DAY, _MONTH = r"\d\d?(?:[a-z]{2}|\.)?", r"[^\W\d]{3,}\.?"
_DATE = (
    rf"{_ISO_DATE}|\d{{4}} ?[年년] ?\d\d? ?[月월] ?\d\d? ?[日일]|\d\d?[./]\d\d?[./]\d{{4}}"
    rf"|(?:{_DAY} (?:de )?{_MONTH},? (?:de )?|{_MONTH} {_DAY}, )(?:19|20)\d\d"
)
_LABEL = r"(?i:date|dated|published|updated|posted)(?: on)?:? "
_PLACE = r"[^\W\d][^\d\n,.:]{0,30}, (?:le |den )?"
_DATELINE = re.compile(
    rf"(?m)^[ \t]*(?:{_LABEL})?(?:{_PLACE})?({_DATE})(?:,? (?:at )?\d\d?:\d\d[\w :]{{0,10}})?"
    r"[ \t]*(?:$|\(\w+\)|[—–-] )"
)
_HEAD = 300


def join(documents: Iterable[Document]) -> Document:
    """Each source is a part of the result, and a section of it under its id."""
    parts: list[Marked[Document]] = []
    start = 0
    for document in documents:
        end = start + len(joined(document.text))
        if end > MAX_CHARACTERS:
            raise InputError(
                f"{document.place}: takes the digest past its limit of {MAX_CHARACTERS:,} "
                "characters; make several digests"
            )
        parts.append(Marked(start, end, replace(document, references={}, date=date_of(document))))
        start = end + len(_BREAK)
    marks: dict[str, Any] = {
        name: tuple(
            Marked(part.start + mark.start, part.start + mark.end, mark.value)
            for part in parts
            for mark in getattr(part.value, name)
        )
        for name in _MARKS
    }
    topics, languages = ({getattr(p.value, name) for p in parts} for name in ("about", "language"))
    notes = [f"{part.value.id}: {note}" for part in parts for note in part.value.notes]
    return Document(
        id="digest",
        text=_BREAK.join(joined(part.value.text) for part in parts),
        references={},
        place="digest",
        sections=tuple(section for part in parts for section in _sections(part)),
        language=min(languages) if len(languages) == 1 else "",
        about=min(topics) if len(topics) == 1 else "",
        notes=(*notes, *[MIXED_TOPICS] * (len(topics) > 1)),
        parts=tuple(parts),
        **marks,
    )


def sources_of(digest: Document) -> Iterator[Document]:
    """The sources of a digest, each with the digest's topic, and without the text that the writer
    has blanked out."""
    text = joined(digest.text)
    for part in digest.parts:
        own = text[part.start : part.end] if isinstance(part.value.text, str) else part.value.text
        yield replace(part.value, text=own, about=digest.about)


def date_of(document: Document) -> str:
    """The date that it states, or that of its dateline or its name, as it is written there.

    A date inside a sentence may be that of any event, so it does not count.
    """
    if document.date:
        return document.date
    text = document.text if isinstance(document.text, str) else "\n".join(document.text[:_HEAD])
    if (dateline := _DATELINE.search(text[: 2 * _HEAD])) and dateline.start() < _HEAD:
        return dateline[1]
    named = re.search(_ISO_DATE, PurePath(document.id).name)
    return named[0] if named else ""


def _sections(part: Marked[Document]) -> Iterable[Section]:
    yield Section(part.value.id, part.start)
    for section in part.value.sections:
        yield Section(section.heading, part.start + section.start, section.level + 1)
