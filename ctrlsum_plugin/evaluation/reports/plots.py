"""The HTML report's plots, each an SVG image in a `data:` URL."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ctrlsum_plugin.evaluation.metrics.quality import Quality
from ctrlsum_plugin.evaluation.results import Results

# The browser draws the text, so any script shows; a `$` in a name is no formula; and the same
# results give the same file.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ctrlsum",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_WIDTH_INCHES = 3.5
_LONGEST_NAME = 20


class Plot(NamedTuple):
    title: str
    address: str


def section_plots(results: Results, section: str) -> list[Plot]:
    """A system has the same colour in every plot."""
    folder = _shared_folder(list(results))
    scores = {
        (f"C{number}", _shortened(name.removeprefix(folder))): result[section]
        for number, (name, result) in enumerate(results.items())
        if section in result
    }
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plots = [
            _intervals(label, metric, rows)
            for columns in Quality.tables.values()
            for metric, label in columns.items()
            if (rows := _having(metric, scores))
        ]
        if rows := _having("by_tenth", scores):
            plots.append(_positions(rows))
    return plots


def _having(metric: str, scores: Mapping[tuple[str, str], Any]) -> dict[tuple[str, str], Any]:
    return {system: row for system, row in scores.items() if metric in row}


def _intervals(label: str, metric: str, scores: Mapping[tuple[str, str], Any]) -> Plot:
    figure, axes = _figure(0.7 + 0.28 * len(scores))
    for place, ((colour, _), row) in enumerate(scores.items()):
        if interval := row.get("intervals", {}).get(metric):
            axes.plot(interval, [place, place], color=colour)
        axes.plot(row[metric], place, "o", color=colour)
    axes.set_yticks(range(len(scores)), [name for _, name in scores])
    axes.set(ylim=(len(scores) - 0.5, -0.5), xlabel=label)
    axes.locator_params("x", nbins=5)
    return Plot(f"{label}, with its 95% interval", _data_url(figure))


def _positions(scores: Mapping[tuple[str, str], Any]) -> Plot:
    figure, axes = _figure(2.4 + 0.2 * len(scores))
    lines = [
        axes.plot(range(5, 100, 10), row["by_tenth"], ".-", color=colour)[0]
        for (colour, _), row in scores.items()
    ]
    axes.set(xlim=(0, 100), ylim=(0, None), xlabel="% of the document", ylabel="% of the picks")
    figure.legend(lines, [name for _, name in scores], loc="outside lower center", frameon=False)
    return Plot("Where in the document the picks fall", _data_url(figure))


def _figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure((_WIDTH_INCHES, height), layout="constrained")
    axes = figure.subplots()
    axes.grid(axis="x", color="0.9")
    return figure, axes


def _shared_folder(names: Sequence[str]) -> str:
    starts = [names[0][: end + 1] for end, letter in enumerate(names[0]) if letter == "/"]
    return max((start for start in starts if all(n.startswith(start) for n in names)), default="")


def _shortened(name: str) -> str:
    name = "".join(filter(str.isprintable, name))
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
