"""Write a heading and a few checked sentences for each topic of a conversation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ctrlsum_plugin.core.document import Document, Marked, Value, joined
from ctrlsum_plugin.core.support import Support
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.text.sentences import Span


class Description(NamedTuple):
    heading: str
    summary: list[str]
    """It is empty if nothing was said."""
    support: list[Support]
    """One record for each sentence, with offsets into the whole document's text."""


def describe(
    document: Document, topics: Sequence[Span], words: int | None, writer: Summarizer
) -> list[Description]:
    """Each topic is a span of the text, and is written from and checked against that span alone."""
    results = writer.summarize([_excerpt(document, *topic) for topic in topics], words=words)
    described = []
    for (start, _), result in zip(topics, results, strict=True):
        support = (result.support or {}).get("summary", [])
        for record in support:
            record["offsets"] = [[start + a, start + b] for a, b in record["offsets"]]
        sentences = result.sentences or []
        described.append(Description(result.headline or "", sentences, support))
    return described


def _excerpt(document: Document, start: int, end: int) -> Document:
    def inside(marks: Sequence[Marked[Value]]) -> tuple[Marked[Value], ...]:
        return tuple(
            Marked(max(mark.start, start) - start, min(mark.end, end) - start, mark.value)
            for mark in marks
            if start < mark.end and mark.start < end
        )

    return replace(
        Document(document.id, joined(document.text)[start:end], {}, document.place),
        kinds=inside(document.kinds),
        speakers=inside(document.speakers),
        times=inside(document.times),
        language=document.language,
    )
