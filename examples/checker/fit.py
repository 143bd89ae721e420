"""Fit the checker's weights to QAGS's valid split and our model-written cases.

It prints what cross-validation makes of each set of features, and writes the two that are used.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold
from xopen import xopen

from ctrlsum_plugin.checking.checker import WEIGHTS, Checker, Features
from ctrlsum_plugin.core.support import WEAK

CASES = Path(__file__).parent / "cases.jsonl"
PARTS = ("cnndm", "xsum")
USED = {
    "overlap": ("missing", "negated", "swapped", "words", "triples"),
    "entailment": (
        *("missing", "swapped", "triples"),
        *("entailed", "contradicted", "copied_and_contradicted"),
    ),
}
COMPARED = {"the model alone": ("entailed", "contradicted")}


class Claim(NamedTuple):
    kind: str
    """Its part of QAGS, or what was done to a case."""
    source: str
    text: str
    share: float
    """Of the votes, that found it supported."""


def qags(path: str) -> Iterator[Claim]:
    with xopen(path, encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            yield Claim(row["source"], row["text"], row["claim"], row["yes_votes"] / row["votes"])


def cases() -> Iterator[Claim]:
    for row in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()):
        source = row.pop("text")
        for kind, texts in row.items():
            yield from (Claim(kind, source, text, float(kind == "supported")) for text in texts)


def described(claims: list[Claim]) -> list[Features | float]:
    """The features of each, or the score of one that needs no weights."""
    checker, found = Checker(), list[Features | float]()
    for claim in claims:
        source = checker.source(claim.source)
        plain = source.plain_score(claim.text)
        found.append(source.features([claim.text])[0] if plain is None else plain)
    return found


def fitted(rows: np.ndarray, shares: np.ndarray) -> LogisticRegression:
    """Every vote counts, so a score estimates the share of readers who would agree."""
    labels, weights = np.repeat([1, 0], len(rows)), np.concatenate([shares, 1 - shares])
    return LogisticRegression(C=3, tol=1e-6).fit(np.vstack([rows, rows]), labels, weights)


def report(name: str, claims: list[Claim], scores: np.ndarray) -> None:
    kinds = np.array([claim.kind for claim in claims])
    is_supported = np.array([claim.share > 0.5 for claim in claims])
    print(f"{name}:")
    for kind in dict.fromkeys([*PARTS, *kinds]):
        own = scores[kinds == kind]
        if kind in PARTS:
            print(f"  {kind}: AUC {100 * roc_auc_score(is_supported[kinds == kind], own):.1f}")
        else:
            print(f"  {kind}: {(own < WEAK).sum()} of {len(own)} score under {WEAK}")


def fit(claims: list[Claim], found: list[Features | float]) -> None:
    weighed = [at for at, each in enumerate(found) if isinstance(each, dict)]
    shares = np.array([claims[at].share for at in weighed])
    folds = list(GroupKFold(10).split(weighed, groups=[claims[at].source for at in weighed]))
    weights = {}
    for name, columns in (COMPARED | USED).items():
        rows = np.array([[each[c] for c in columns] for each in found if isinstance(each, dict)])
        scores = np.array([0 if isinstance(each, dict) else each for each in found], float)
        for train, held in folds:
            model = fitted(rows[train], shares[train])
            scores[np.take(weighed, held)] = model.predict_proba(rows[held])[:, 1]
        report(name, claims, scores)
        model = fitted(rows, shares)
        values = np.concatenate([model.intercept_, model.coef_[0]]).round(3).tolist()
        weights[name] = dict(zip(["bias", *columns], values, strict=True))
    WEIGHTS.write_text(json.dumps({name: weights[name] for name in USED}, indent=2) + "\n")


if __name__ == "__main__":
    everything = [*qags(sys.argv[1]), *cases()]
    fit(everything, described(everything))
