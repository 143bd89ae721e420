"""Summaries as one self-contained web page."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS, Code
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.inference.output import Results, labels_of, with_notes_logged


class Extracted(NamedTuple):
    document: Document
    spans: list[tuple[int, int]]
    """Of all its sentences."""
    summaries: list[Summary]
    """One for each request."""


def selector_page(
    extract: Callable[[Sequence[Request]], Iterable[Extracted]], request: Request
) -> Iterator[str]:
    """It holds the picks for all eight settings of the switches."""
    start = request.control or Code()
    # With every switch off there is no preference, unless `none` was asked for.
    controls = [start if request.control == Code() else None, *ALL_CODES[1:]]
    requests = [replace(request, control=control) for control in controls]
    return _rendered(
        documents=(_selected(found, start.number) for found in extract(requests)),
        switches=dict(zip(ASPECTS, start, strict=True)),
        all_off="none of the three" if request.control == Code() else "no preference",
    )


def writer_page(results: Results) -> Iterator[str]:
    views = (
        {
            "id": document.id,
            "text": joined(document.text),
            "labels": labels_of(summary),
            "summary": summary,
        }
        for document, summary in with_notes_logged(results)
    )
    return _rendered(documents=views, switches=None)


def _rendered(**values: Any) -> Iterator[str]:
    # Most runs write no page, and should not wait for this import.
    from jinja2 import Environment, PackageLoader

    templates = Environment(
        loader=PackageLoader("ctrlsum_plugin"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("summary.html").generate(**values)


def _selected(found: Extracted, start: int) -> dict[str, Any]:
    text, end = joined(found.document.text), 0
    pieces: list[tuple[str, str]] = []
    for begin, stop in found.spans:
        pieces.append((text[end:begin] if pieces else "", text[begin:stop]))
        end = stop
    return {
        "id": found.document.id,
        "pieces": pieces,
        "summary": found.summaries[start],
        "choices": [{"picks": item.indices, "notes": item.notes} for item in found.summaries],
    }
