"""Print each consistency loss's gain and cost on the validation split, and choose one.

The gain is the mean rise of the three proxies. The cost is the fall in the mean of ROUGE-1, -2
and -L, on the headline or the summary, whichever is larger. Of those that qualify, the largest
gain wins. If none does, the cheapest with a gain stands in.
"""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

PROXIES = ("headline_in_summary", "category_fits_headline", "category_fits_summary")
ROUGES = ("rouge1", "rouge2", "rougeL")
TOLERANCE = 0.3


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the JSON of `ctrlsum evaluate`")
    scores = json.loads(parser.parse_args().report.read_bytes())
    for trial in trials(scores):
        verdict = "qualifies" if trial.qualifies else "does not qualify"
        print(f"{trial.name}: gain {trial.gain:+.2f}, cost {trial.cost:+.2f}, {verdict}")
    print(f"CHOSEN={choose(scores).name}")
