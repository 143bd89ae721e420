"""Score systems side by side. The result is what `--format json` prints."""

from collections.abc import Mapping, Sequence
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.evaluation.inputs.references import References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.scorer import PROXIES, SELECTION, Measures, Scorer
from ctrlsum_plugin.evaluation.settings import Settings
from ctrlsum_plugin.evaluation.significance import bootstrap_intervals, randomization_p_values

Results = dict[str, dict[str, Any]]
"""By system, then section: docs/evaluation.md gives the shape."""


def evaluate(references: References, systems: Sequence[System], settings: Settings) -> Results:
    """Every system after the first is tested against the first."""
    scorer = Scorer(references, settings)
    results: Results = {}
    baseline: Measures = {}
    own_values: dict[tuple[str, str], float] = {}
    for system in systems:
        picks = scorer.selection.picks(system) if "selection" in settings.metrics else None
        measures = scorer.measure_system(system, picks)
        _check_scored(system, measures, scorer, references)
        result: dict[str, Any] = {name: _counts(scorer.wanted[name]) for name in system.fields}
        for (section, metric), measure in measures.items():
            result.setdefault(section, {})[metric] = measure.value
        if picks is not None and SELECTION in result:
            result[SELECTION] |= scorer.selection.histograms(picks)
        if not baseline:
            fields = [name for name in OUTPUT_FIELDS if any(name in s.fields for s in systems)]
            own_values = {key: m.value for key, m in scorer.measure_references(fields).items()}
        _attach(result, "references", {k: v for k, v in own_values.items() if k in measures})
        intervals = bootstrap_intervals(measures, settings.resamples, settings.seed)
        _attach(result, "intervals", intervals)
        if baseline:
            p_values = randomization_p_values(measures, baseline, settings.samples, settings.seed)
            _attach(result, "p_values", p_values)
            result["baseline"] = systems[0].name
        results[system.name] = result | {"signature": scorer.signature(measures)}
        baseline = baseline or measures
    return results


def _check_scored(
    system: System, measures: Measures, scorer: Scorer, references: References
) -> None:
    """Lengths alone are no evaluation: the references are most likely the wrong file."""
    has_references = any(any(scorer.wanted[name]) for name in system.fields)
    if not has_references and not any(section in (SELECTION, PROXIES) for section, _ in measures):
        raise InputError(
            f"{references.path}: no document has a {' or '.join(system.fields)} to score "
            f"{system.name} against; add or rename that field"
        )


def _counts(wanted: Sequence[object]) -> dict[str, int]:
    scored = sum(map(bool, wanted))
    return {"documents": scored, "without_reference": len(wanted) - scored}


def _attach(result: dict[str, Any], name: str, figures: Mapping[tuple[str, str], object]) -> None:
    for (section, metric), figure in figures.items():
        result[section].setdefault(name, {})[metric] = figure
