"""Where each sentence of a digest comes from."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ctrlsum_plugin.core.document import Document, Marked
from ctrlsum_plugin.core.summary import Summary

_NAMED = 3


def part_at(digest: Document, offset: int) -> Marked[Document]:
    """The source that a character of the joined text belongs to."""
    return digest.parts[bisect_right(digest.parts, offset, key=lambda part: part.start) - 1]


def source_label(summary: Summary, number: int, place: str = "") -> str:
    """Such as "a.txt, 2021-03-02; also b.txt". It is empty unless the summary is a digest."""
    if not summary.sources:
        return ""
    date = summary.dates[number] if summary.dates else None
    label = _listed(summary.sources[number], date, place)
    if others := summary.also_in and summary.also_in[number]:
        label += f"; also {', '.join(others[:_NAMED])}"
        label += f" and {len(others) - _NAMED} more" * (len(others) > _NAMED)
    return label


def conflict_lines(summary: Summary, number: int) -> list[str]:
    """The other sources' figures for a sentence, less those that are shown anyway."""
    if not (summary.conflicts and summary.conflicts[number]):
        return []
    earlier = (each["text"] for own in summary.conflicts[:number] for each in own)
    seen = {*(summary.sentences or ()), *earlier}
    unseen = [each for each in summary.conflicts[number] if each["text"] not in seen]
    lines = [
        f"another figure: {each['text']} [{_listed(each['source'], each['date'])}]"
        for each in unseen[:_NAMED]
    ]
    more = len(unseen) - _NAMED
    return lines + [f"and {more} more; --format jsonl lists them"] * (more > 0)


def by_source(digest: Document, summary: Summary) -> Summary:
    """The summary with each offset counted in its own source, and not in the joined text."""
    if not digest.parts:
        return summary

    def recounted(span: Sequence[int]) -> tuple[int, int]:
        start = part_at(digest, span[0]).start
        return span[0] - start, span[1] - start

    def of_support(support: Any) -> Any:
        if isinstance(support, list):
            return list(map(of_support, support))
        return support | {
            "offsets": [list(recounted(span)) for span in support["offsets"]],
            "sources": [part_at(digest, start).value.id for start, _ in support["offsets"]],
        }

    supports: Any = summary.support and {k: of_support(v) for k, v in summary.support.items()}
    return replace(
        summary,
        offsets=summary.offsets and list(map(recounted, summary.offsets)),
        conflicts=summary.conflicts
        and [[c | {"offsets": recounted(c["offsets"])} for c in cs] for cs in summary.conflicts],
        support=supports,
    )


def _listed(*facts: str | None) -> str:
    return ", ".join(filter(None, facts))
