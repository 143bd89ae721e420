"""The metrics. A new one is a `base.Metric` in a file of its own, and a line in `METRICS`."""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Listed(NamedTuple):
    """By name, so that `--help` imports none of them."""

    file_and_class: str
    is_slow: bool = False
    """A slow one is measured only when it is asked for."""
    needs_model: bool = False
    """Such a one may download it, so even `all` leaves it out."""

    def load(self) -> Any:
        return resolve_name(f"{__name__}.{self.file_and_class}")


# By their names in --metrics, in the order of the reports. The first is always measured.
METRICS = {
    "rouge": Listed("quality:Quality"),
    "bleu": Listed("bleu:Bleu", is_slow=True),
    "chrf": Listed("bleu:Chrf", is_slow=True),
    "length": Listed("style:Length"),
    "repetition": Listed("style:Repetition"),
    "novelty": Listed("style:Novelty", is_slow=True),
    "selection": Listed("selection:Selection"),
    "consistency": Listed("consistency:Consistency"),
    "support": Listed("support:Support", is_slow=True, needs_model=True),
}
