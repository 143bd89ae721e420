"""Summaries as plain text and as JSON Lines."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import chain, islice

from ctrlsum_plugin.core.document import Document, Marked, json_line, section_at
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.core.support import Support
from ctrlsum_plugin.inference.digest.labels import by_source, conflict_lines, part_at, source_label
from ctrlsum_plugin.inference.minutes.markdown import markdown
from ctrlsum_plugin.text.sentences import on_one_line

Results = Iterable[tuple[Document, Summary]]
STAND_IN = " [from the text]"
"""The mark after a source sentence that is used in place of a generated one."""
_MAX_REPEATS = 10

logger = logging.getLogger(__name__)


def with_notes_logged(results: Results) -> Results:
    seen: Counter[str] = Counter()
    for document, summary in results:
        seen.update(summary.notes)
        for note in summary.notes:
            if seen[note] <= _MAX_REPEATS:
                logger.warning(f"{document.place}: {note}")
        yield document, summary
    for note, count in seen.items():
        if count > _MAX_REPEATS:
            logger.warning(f"{count - _MAX_REPEATS} more documents: {note}")


def labels_of(summary: Summary) -> dict[str, str]:
    """A multi-task model's short outputs."""
    values = vars(summary) | summary.other_outputs
    return {name: values[name] for name in OUTPUT_FIELDS if values.get(name) is not None}


def json_lines(results: Results) -> Iterator[str]:
    for document, summary in results:
        summary = by_source(document, summary)
        record = {
            "id": document.id,
            **labels_of(summary),
            "category_probability": summary.category_probability,
            "summary": summary.sentences,
            "sources": summary.sources,
            "dates": summary.dates,
            "also_in": summary.also_in,
            "conflicts": summary.conflicts,
            "support": summary.support,
            "indices": summary.indices,
            "offsets": summary.offsets,
            "speakers": summary.speakers,
            "pages": summary.pages,
            "times": summary.times,
            "headings": summary.headings,
            "topics": summary.topics,
            "decisions": summary.decisions,
            "actions": summary.actions,
            "notes": summary.notes or None,
        }
        given = {key: value for key, value in record.items() if value is not None}
        yield json_line(given | ({"category": None} if summary.no_category_fits else {}))


def plain_text(results: Results, is_live: bool = False, located: bool = False) -> Iterator[str]:
    """One sentence to a line. With `located`, each pick shows its page and its section.

    A document is headed by its id when there are several. On a live pipe it always is, since
    waiting for a second document would delay the first.
    """
    remaining = iter(results)
    first = list(islice(remaining, 0 if is_live else 2))
    for number, (document, summary) in enumerate(chain(first, remaining)):
        if summary.topics is not None:
            name = document.title or document.id * (is_live or len(first) > 1)
            yield "\n" * bool(number) + markdown(summary, name)
            continue
        if is_live or len(first) > 1:
            yield "\n" * bool(number) + f"==> {on_one_line(document.id)} <==\n"
        marks = {"headline": _fallback_mark((summary.support or {}).get("headline"))}
        labels = [
            f"{name}: {value}{marks.get(name, '')}"
            for name, value in labels_of(summary).items()
            if value or name != "headline"
        ]
        for line in [*labels, *_sentence_lines(document, summary, located)]:
            yield on_one_line(line) + "\n"


def _sentence_lines(document: Document, summary: Summary, located: bool) -> Iterator[str]:
    """Each sentence follows its speaker and, in a summary by sections, its heading."""
    shown, supports = None, (summary.support or {}).get("summary")
    for number, sentence in enumerate(summary.sentences or ()):
        if summary.headings and summary.offsets:
            section = section_at(document, summary.offsets[number][0])
            if (heading := summary.headings[number]) and not (number and section is shown):
                yield from [""] * bool(number)
                yield f"{'#' * (section.level if section else 1)} {heading}"
            shown = section
        speaker = summary.speakers and summary.speakers[number]
        mark = _fallback_mark(supports[number]) if supports else ""
        line = (f"{speaker}: {sentence}" if speaker else sentence) + mark
        location = _location(document, summary, number) if located else ""
        label = source_label(summary, number, location) or location
        yield f"{line} [{label}]" if label else line
        yield from (f"    {each}" for each in conflict_lines(summary, number))


def _fallback_mark(support: Support | None) -> str:
    return STAND_IN if support and support.get("stand_in") else ""


def _location(document: Document, summary: Summary, number: int) -> str:
    """Where a reader can look up a pick: "p. 3, Results", or the time at which it was said."""
    page = summary.pages[number] if summary.pages else None
    time = summary.times[number] if summary.times else None
    section = None
    if summary.offsets and not summary.headings:
        start = summary.offsets[number][0]
        part = part_at(document, start) if document.parts else Marked(0, 0, document)
        section = section_at(part.value, start - part.start)
    places = [f"p. {page}"] if page else [str(timedelta(seconds=int(time[0])))] if time else []
    return ", ".join(filter(None, [*places, section.heading if section else ""]))
