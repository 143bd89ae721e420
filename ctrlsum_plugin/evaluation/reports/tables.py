"""Results as small tables, a row a system, for the text and HTML reports."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.evaluation.metrics import METRICS
from ctrlsum_plugin.evaluation.metrics.consistency import Consistency
from ctrlsum_plugin.evaluation.results import Results

REFERENCES = "(references)"


class Cell(NamedTuple):
    value: str
    margin: str = ""
    p_value: str = ""


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[tuple[str, list[Cell]]]


class Section(NamedTuple):
    name: str
    title: str
    tables: list[Table]


def sections(results: Results) -> Iterator[Section]:
    metrics = [listed.load() for listed in METRICS.values()]
    layouts: dict[str, dict[str, str]] = {}
    for title, columns in (table for metric in metrics for table in metric.tables.items()):
        layouts.setdefault(title, {}).update(columns)
    for name in dict.fromkeys([*reversed(OUTPUT_FIELDS), *(metric.section for metric in metrics)]):
        scores = {system: result[name] for system, result in results.items() if name in result}
        if scores:
            tables = [_table(title, columns, scores) for title, columns in layouts.items()]
            tables.append(_positions(scores))
            title = _title(name, next(iter(scores.values())))
            yield Section(name, title, [table for table in tables if table.rows])


def legend(results: Results) -> list[str]:
    lines = ["± is half the width of the 95% bootstrap interval."]
    if len(results) > 1:
        lines.append(f"p is against {next(iter(results))}, by approximate randomization.")
    if any(Consistency.section in result for result in results.values()):
        lines.append("Proxies are not human judgements: read them beside ROUGE and the references.")
    return lines


def signatures(results: Results) -> list[str]:
    return list(dict.fromkeys(result["signature"] for result in results.values()))


def _title(name: str, scores: Mapping[str, Any]) -> str:
    if name not in OUTPUT_FIELDS:
        return name.replace("_", " ")
    title = f"{name}: {scores['documents']:,} scored"
    if scores["without_reference"]:
        title += f", {scores['without_reference']:,} left out for having no reference"
    return title


def _table(title: str, columns: Mapping[str, str], scores: Results) -> Table:
    metrics = [name for name in columns if any(name in row for row in scores.values())]
    own = {k: v for row in scores.values() for k, v in row.get("references", {}).items()}
    rows = [
        (system, [_cell(row, name) for name in metrics])
        for system, row in [*scores.items(), (REFERENCES, own)]
        if any(name in row for name in metrics)
    ]
    return Table(title, [columns[name] for name in metrics], rows)


def _cell(scores: Mapping[str, Any], metric: str) -> Cell:
    if metric not in scores:
        return Cell("-")
    interval, p_value = (scores.get(key, {}).get(metric) for key in ("intervals", "p_values"))
    return Cell(
        f"{scores[metric]:.2f}",
        f"±{(interval[1] - interval[0]) / 2:.2f}" if interval else "",
        f"p={max(p_value, 0.0001):.4f}" if p_value else "",
    )


def _positions(scores: Results) -> Table:
    rows = [
        (system, [Cell(f"{share:.1f}") for share in row["by_tenth"]])
        for system, row in scores.items()
        if "by_tenth" in row
    ]
    tenths = [f"{start}-{start + 10}" for start in range(0, 100, 10)]
    return Table("picks in each tenth of the document, %", tenths, rows)
