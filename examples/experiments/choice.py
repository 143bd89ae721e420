"""The rule that chooses a consistency loss, from scores on the validation split."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any, NamedTuple

PROXIES = ("headline_in_summary", "category_fits_headline", "category_fits_summary")
ROUGES = ("rouge1", "rouge2", "rougeL")
TOLERANCE = 0.3
RULE = (
    "A candidate's gain is the mean rise of the three proxies over the schedule alone. Its cost is "
    "the fall in the mean of ROUGE-1, -2 and -L, on the headline or the summary, whichever is "
    f"larger. Of the candidates with a gain above 0 and a cost of at most {TOLERANCE}, the one "
    "with the largest gain is chosen. If none qualifies, the cheapest with a gain stands in."
)


class Trial(NamedTuple):
    name: str
    gain: float
    cost: float

    @property
    def qualifies(self) -> bool:
        return self.gain > 0 and self.cost <= TOLERANCE


def trials(scores: Mapping[str, Any]) -> list[Trial]:
    """From the JSON of `ctrlsum evaluate`, whose first system is the baseline."""
    baseline, *candidates = scores

    def rise(name: str, section: str, metrics: tuple[str, ...]) -> float:
        return fmean(scores[name][section][key] - scores[baseline][section][key] for key in metrics)

    return [
        Trial(
            name,
            gain=rise(name, "consistency_proxies", PROXIES),
            cost=max(-rise(name, field, ROUGES) for field in ("headline", "summary")),
        )
        for name in candidates
    ]


def choose(scores: Mapping[str, Any]) -> Trial:
    tried = trials(scores)
    if qualified := [trial for trial in tried if trial.qualifies]:
        return max(qualified, key=lambda trial: trial.gain)
    return max(tried, key=lambda trial: (trial.gain > 0, -trial.cost))
