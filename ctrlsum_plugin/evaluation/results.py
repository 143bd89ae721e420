"""Score systems side by side. The result is what `--format json` prints."""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan
from typing import Any

from ctrlsum_plugin import __version__
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.evaluation.inputs.references import References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics import METRICS
from ctrlsum_plugin.evaluation.metrics.base import Measure, Metric
from ctrlsum_plugin.evaluation.settings import Settings
from ctrlsum_plugin.evaluation.significance import bootstrap_intervals, randomization_p_values

Results = dict[str, dict[str, Any]]
"""By system, then section: docs/checking.md gives the shape."""
Key = tuple[str, str]
"""A section, and the name of a figure in it."""


def evaluate(references: References, systems: Sequence[System], settings: Settings) -> Results:
    """Every system after the first is tested against the first."""
    asked = (next(iter(METRICS)), *settings.metrics)
    metrics = [METRICS[name].load()(references, settings) for name in METRICS if name in asked]
    measured = [_measure(system, metrics, references) for system in systems]
    as_system = System("", {name: references.column(name) for s in systems for name in s.fields})
    own = _figures(as_system, (metric for metric in metrics if metric.reads_outputs_alone))
    baseline = measured[0][1]
    for result, measures in measured:
        signature = _signature(result, measures, references, settings)
        _attach(result, "references", {key: own[key].value for key in own if key in measures})
        intervals = bootstrap_intervals(measures, settings.resamples, settings.seed)
        _attach(result, "intervals", intervals)
        if measures is not baseline:
            p_values = randomization_p_values(measures, baseline, settings.samples, settings.seed)
            _attach(result, "p_values", p_values)
            result["baseline"] = systems[0].name
        result["signature"] = signature
    return {system.name: result for system, (result, _) in zip(systems, measured, strict=True)}


def _measure(
    system: System, metrics: Iterable[Metric], references: References
) -> tuple[dict[str, Any], dict[Key, Measure]]:
    """A system's scores by section, and the per-document statistics behind them."""
    result: dict[str, Any] = {}
    for name in system.fields:
        missing = (wanted := references.column(name)).count(None)
        result[name] = {"documents": len(wanted) - missing, "without_reference": missing}
    figures = _figures(system, metrics)
    for (section, name), figure in figures.items():
        result.setdefault(section, {})[name] = getattr(figure, "value", figure)
    # Lengths alone are no evaluation: the references are most likely the wrong file.
    if all(section.get("documents") == 0 for section in result.values()):
        raise InputError(
            f"{references.path}: no document has a {' or '.join(system.fields)} to score "
            f"{system.name} against; add or rename that field"
        )
    return result, {key: figure for key, figure in figures.items() if isinstance(figure, Measure)}


def _figures(system: System, metrics: Iterable[Metric]) -> dict[Key, Any]:
    """The scores, without any that no document counts towards, such as a phrase's trigrams."""
    return {
        (section, name): figure
        for metric in metrics
        for section, figures in metric.of_system(system).items()
        for name, figure in figures.items()
        if (not isnan(figure.value) if isinstance(figure, Measure) else figure)
    }


def _signature(
    sections: Iterable[str],
    measures: Mapping[Key, Measure],
    references: References,
    settings: Settings,
) -> str:
    own = [measures[key].signature for section in sections for key in measures if key[0] == section]
    first = f"ctrlsum:{__version__}|documents:{len(references.documents)}"
    last = f"bootstrap:{settings.resamples}|randomization:{settings.samples}|seed:{settings.seed}"
    return "|".join([first, *dict.fromkeys(filter(None, own)), last])


def _attach(result: dict[str, Any], name: str, figures: Mapping[Key, object]) -> None:
    for (section, metric), figure in figures.items():
        result[section].setdefault(name, {})[metric] = figure
