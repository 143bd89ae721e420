"""Summaries as one self-contained web page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader

from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS, Code
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.inference.extractor import Extracted, Extractor
from ctrlsum_plugin.inference.output import labels_of, with_notes_logged
from ctrlsum_plugin.inference.summarizer import Summarizer


def html_page(model: Summarizer, documents: Iterable[Document], request: Request) -> Iterator[str]:
    """A selector's page holds its picks for all eight settings of the switches."""
    start = request.control or Code()
    if isinstance(model, Extractor):
        # With every switch off there is no preference, unless `none` was asked for.
        controls = [start if request.control == Code() else None, *ALL_CODES[1:]]
        requests = [replace(request, control=control) for control in controls]
        views = (_selected(found, start.number) for found in model._extract(documents, requests))
    else:
        views = (
            {
                "id": document.id,
                "text": joined(document.text),
                "labels": labels_of(summary),
                "summary": summary,
            }
            for document, summary in with_notes_logged(model._stream(documents, request))
        )
    templates = Environment(
        loader=PackageLoader("ctrlsum_plugin"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("summary.html").generate(
        documents=views,
        switches=dict(zip(ASPECTS, start, strict=True)) if isinstance(model, Extractor) else None,
        all_off="none of the three" if request.control == Code() else "no preference",
    )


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
