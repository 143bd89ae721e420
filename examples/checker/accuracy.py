"""The checker against the crowd's votes on a split of QAGS, as Markdown."""

import sys
from itertools import pairwise

import numpy as np
from fit import PARTS, qags
from scipy.stats import bootstrap, rankdata

from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.support import is_weak

EDGES = (0, 0.25, 0.5, 0.75, 0.9, 1.001)


def auc(scores: np.ndarray, is_supported: np.ndarray) -> float:
    """By ranks, which is scikit-learn's `roc_auc_score` but quick enough to resample."""
    yes, no = is_supported.sum(), (~is_supported).sum()
    return 100 * (rankdata(scores)[is_supported].sum() - yes * (yes + 1) / 2) / (yes * no)


def with_interval(scores: np.ndarray, is_supported: np.ndarray, articles: np.ndarray) -> str:
    """An article's claims are drawn together."""
    groups = [np.flatnonzero(articles == article) for article in np.unique(articles)]

    def of_draw(drawn: np.ndarray) -> float:
        rows = np.concatenate([groups[at] for at in drawn])
        return auc(scores[rows], is_supported[rows])

    everyone = np.arange(len(groups))
    found = bootstrap([everyone], of_draw, n_resamples=2000, method="percentile", rng=1)
    return "{:.1f} ({:.1f} to {:.1f})".format(of_draw(everyone), *found.confidence_interval)


def main(path: str) -> None:
    claims, checker = list(qags(path)), Checker()
    supports, estimates = [], []
    for claim in claims:
        source = checker.source(claim.source)
        supports += source.check([claim.text])
        estimates.append(source.estimate(claim.text))
    kinds, sources, _, shares = map(np.array, zip(*claims, strict=True))
    scores, is_supported = np.array([each["score"] for each in supports]), shares > 0.5
    parts = [kinds == part for part in PARTS]
    headings = (f"`{name}`, {part.sum()} claims" for name, part in zip(PARTS, parts, strict=True))
    print(f"| AUC | {' | '.join(headings)} |\n|---|---|---|")
    for name, values in (("The checker", scores), ("Without its model", np.array(estimates))):
        cells = (with_interval(values[part], is_supported[part], sources[part]) for part in parts)
        print(f"| {name} | {' | '.join(cells)} |")
    flagged = np.array(list(map(is_weak, supports)))
    for name, wanted in (("Unsupported", ~is_supported), ("Supported", is_supported)):
        cells = (f"{flagged[part & wanted].sum()} of {(part & wanted).sum()}" for part in parts)
        print(f"| {name} claims flagged as weak | {' | '.join(cells)} |")
    print("\n| Score | Claims | Mean score | Share of yes votes |\n|---|---|---|---|")
    for low, high in pairwise(EDGES):
        rows = (low <= scores) & (scores < high)
        means = f"{scores[rows].mean():.2f} | {shares[rows].mean():.2f}"
        print(f"| {low:.2f} to {high:.2f} | {rows.sum()} | {means} |")
    print(f"\nThe model read {checker.tokens / len(claims):.0f} tokens a claim.")


if __name__ == "__main__":
    main(sys.argv[1])
