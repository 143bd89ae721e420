"""Summaries as one self-contained web page."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import groupby, zip_longest
from operator import itemgetter
from typing import Any, NamedTuple

from ctrlsum_plugin.core.document import Document, Section, joined, marks_over, section_at
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.core.support import WEAK, Support, is_weak
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS, Code
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.inference.digest.labels import conflict_lines, source_label
from ctrlsum_plugin.inference.minutes.view import minutes_view
from ctrlsum_plugin.inference.output import Results, labels_of, with_notes_logged
from ctrlsum_plugin.text.sentences import split_document


class Extracted(NamedTuple):
    document: Document
    spans: list[tuple[int, int]]
    """The spans of all the document's sentences."""
    summaries: list[Summary]
    """One for each request."""


def selector_page(
    extract: Callable[[Sequence[Request]], Iterable[Extracted]], request: Request
) -> Iterator[str]:
    """A selector's page holds the picks for all eight control codes, which its switches choose
    among."""
    start = request.control or Code()
    if start.added:
        raise InputError(
            f"the page has no switch for '{start.added[0][0]}', which a plugin adds; "
            "use another --format"
        )
    # With every switch off there is no preference, unless `none` was asked for.
    controls = [start if request.control == Code() else None, *ALL_CODES[1:]]
    requests = [replace(request, control=control) for control in controls]
    return rendered(
        "picked.html",
        title="Summary",
        documents=(_selector_view(found, request.about) for found in extract(requests)),
        code=str(start.number),
        switches=dict(zip(ASPECTS, start, strict=True)),
        all_off="none of the three" if request.control == Code() else "no preference",
    )


def writer_page(results: Results, title: str = "Summary") -> Iterator[str]:
    """The page that links each generated sentence to its evidence, and each pick to its source."""
    views = (_writer_view(document, summary) for document, summary in with_notes_logged(results))
    return rendered("written.html", title=title, documents=views, weak=WEAK)


def rendered(template: str, **values: Any) -> Iterator[str]:
    return _templates().get_template(template).generate(**values)


@cache
def _templates() -> Any:
    # Most runs write no page, and should not wait for this import.
    from jinja2 import Environment, PackageLoader

    return Environment(
        loader=PackageLoader("ctrlsum_plugin"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _selector_view(found: Extracted, about: str) -> dict[str, Any]:
    """List the picks of all codes together, each with the `codes` under which it is shown."""
    document, text = found.document, joined(found.document.text)
    size = max(len(text), 1)
    picks: dict[int, dict[str, Any]] = {}
    notes: defaultdict[str, str] = defaultdict(str)
    for code, summary in enumerate(found.summaries):
        chosen = zip(summary.indices or (), summary.sentences or (), strict=True)
        for number, (index, sentence) in enumerate(chosen):
            start = found.spans[index][0]
            pick = picks.setdefault(index, {"index": index, "codes": "", "at": start / size})
            pick |= {"text": sentence, "section": section_at(document, start)}
            pick |= source_of(summary, number)
            pick["codes"] += str(code)
        for note in summary.notes:
            notes[note] += str(code)
    ordered = [picks[index] for index in sorted(picks)]
    return {
        "id": document.id,
        "title": document.title,
        "about": about.strip() or document.about,
        "pieces": pieces(document, found.spans),
        "picks": picks,
        "groups": [(key, list(run)) for key, run in groupby(ordered, itemgetter("section"))],
        "marks": [(section.heading, section.start / size) for section in document.sections],
        "notes": notes,
    }


def _writer_view(document: Document, summary: Summary) -> dict[str, Any]:
    support, labels = summary.support or {}, labels_of(summary)
    spans = split_document(document).spans

    def names(start: int, end: int) -> Iterable[int | str]:
        """An empty span stands for the headings at its place, or for the title."""
        first = bisect_right(spans, start, key=itemgetter(1))
        last = bisect_left(spans, end, key=itemgetter(0))
        return range(first, last) if start < end else [f"h{start}"]

    def claim(text: str, own: Support | None, place: Sequence[int] | None) -> dict[str, Any]:
        offsets = own["offsets"] if own else [place] if place else []
        evidence = [name for span in offsets for name in names(*span)]
        return {"text": text, "support": own, "is_weak": own and is_weak(own), "evidence": evidence}

    rows = zip_longest(summary.sentences or (), support.get("summary", ()), summary.offsets or ())
    claims = [claim(labels.pop("headline", ""), support.get("headline"), None)]
    claims += [claim(*row) | source_of(summary, number) for number, row in enumerate(rows)]
    minutes = minutes_view(summary, claim)
    lines = (line for block in minutes for line in block["lines"])
    cited = {number for claim in (*claims, *lines) for number in claim["evidence"]}
    cited |= {number for block in minutes for number in block["heading"]["evidence"]}
    if "h0" in cited and document.title:
        document = replace(document, sections=(Section(document.title, 0), *document.sections))
    return {
        "id": document.id,
        "title": document.title,
        "labels": labels,
        "summary": summary,
        "headline": claims[0],
        "sentences": [] if minutes else claims[1:],
        "minutes": minutes,
        "pieces": pieces(document, spans),
        "cited": cited,
    }


def source_of(summary: Summary, number: int) -> dict[str, Any]:
    """The labels that are shown with a sentence, to say where it comes from."""
    page = summary.pages and summary.pages[number]
    time = summary.times and summary.times[number]
    where = f"p. {page}" if page else str(timedelta(seconds=int(time[0]))) if time else ""
    return {
        "heading": summary.headings[number] if summary.headings else None,
        "speaker": summary.speakers[number] if summary.speakers else None,
        "where": source_label(summary, number, where) or where or None,
        "conflicts": conflict_lines(summary, number),
    }


def pieces(document: Document, spans: Sequence[tuple[int, int]]) -> Iterator[dict[str, Any]]:
    """Each source sentence, with the text and the headings between it and the previous one."""
    text, end, speaker, kind = joined(document.text), 0, None, ""
    waiting = deque(document.sections)
    for index, (start, stop) in enumerate(spans):
        headings = []
        while waiting and waiting[0].start <= start:
            headings.append(waiting.popleft())
        gap = text[end:start] if end and not headings else text[end:start].lstrip()
        before, speaker = speaker, "".join(marks_over(document.speakers, start, stop)[:1])
        # Subtitles name a speaker outside their text.
        if speaker and speaker != before and not gap.strip():
            gap += f"{speaker}: "
        last, kind = kind, "".join(marks_over(document.kinds, start, stop)[:1])
        # On separate lines, a web page's menus would take a screen for every dozen words.
        if kind == last and gap.isspace() and "\n" in gap:
            gap = {"boilerplate": " · ", "table": "\n"}.get(kind, gap)
        piece = {"index": index, "headings": headings, "gap": gap, "kind": kind}
        yield piece | {"text": text[start:stop]}
        end = stop
    if waiting:
        yield {"index": len(spans), "headings": waiting, "gap": "", "text": ""}
