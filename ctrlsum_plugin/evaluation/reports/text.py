"""Results as plain text."""

from collections.abc import Sequence
from unicodedata import east_asian_width

from ctrlsum_plugin.evaluation.reports.tables import Cell, Table, legend, sections, signatures
from ctrlsum_plugin.evaluation.results import Results


def text_report(results: Results) -> str:
    blocks = []
    for section in sections(results):
        blocks += [f"== {section.title} ==", *map(_table, section.tables)]
    notes = legend(results) + [f"signature: {text}" for text in signatures(results)]
    return "\n\n".join([*blocks, "\n".join(notes)])


def _table(table: Table) -> str:
    names, cells = zip(*table.rows, strict=True)
    columns = [_padded(["", *names])] + [
        _padded([heading, *_aligned(column)])
        for heading, column in zip(table.headings, zip(*cells, strict=True), strict=True)
    ]
    lines = ("  " + "   ".join(row).rstrip() for row in zip(*columns, strict=True))
    return "\n".join([table.title, *lines])


def _aligned(column: Sequence[Cell]) -> list[str]:
    """Cells with their decimal points under one another."""
    digits, margin = (max(len(cell[part]) for cell in column) for part in range(2))
    return [f"{c.value:>{digits}} {c.margin:<{margin}} {c.p_value}".rstrip() for c in column]


def _padded(column: Sequence[str]) -> list[str]:
    widths = [len(text) + sum(east_asian_width(c) in "WF" for c in text) for text in column]
    return [text + " " * (max(widths) - width) for text, width in zip(column, widths, strict=True)]
