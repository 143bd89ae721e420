"""The metrics. A new one is a `base.Metric` in a file of its own, and a line in `METRICS`."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class MetricSpec(NamedTuple):
    """A metric's import path, so that `--help` need not import any metric."""

    file_and_class: str
    is_slow: bool = False
    """A slow metric is measured only when it is asked for."""
    needs_model: bool = False
    """A metric that needs a model may download it, so even `all` leaves it out."""

    def load(self) -> Any:
        return resolve_name(f"{__name__}.{self.file_and_class}")


# By their names in --metrics, in the order of the reports. The first is always measured.
METRICS = {
    "rouge": MetricSpec("quality:Quality"),
    "bleu": MetricSpec("bleu:Bleu", is_slow=True),
    "chrf": MetricSpec("bleu:Chrf", is_slow=True),
    "length": MetricSpec("reference_free:Length"),
    "repetition": MetricSpec("reference_free:Repetition"),
    "novelty": MetricSpec("reference_free:Novelty", is_slow=True),
    "selection": MetricSpec("selection:Selection"),
    "consistency": MetricSpec("consistency:Consistency"),
    "support": MetricSpec("support:Support", is_slow=True, needs_model=True),
}
