"""DATA MODEL [MOST]: a checker's accuracy on the test splits, through `ctrlsum check`.

Each set gives at most MOST claims of each label. A claim of several sentences has the score of
its lowest, and is flagged if any of them is weak.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from labelled import MOST, Record, records, sampled
from sklearn.metrics import roc_auc_score

from ctrlsum_plugin.core.support import is_weak

UNSEEN = ("dialsummeval", "summeval", "cliff", "falke", "wice")
_RESAMPLES = 500


def checked(found: list[Record], model: str) -> np.ndarray:
    """[claims, 2]: each one's score, and whether it passes."""
    with TemporaryDirectory() as scratch:
        paths = {field: Path(scratch, f"{field}.jsonl") for field in ("text", "summary")}
        for (field, path), key in zip(paths.items(), ("text", "claim"), strict=True):
            lines = (json.dumps({"id": at, field: one[key]}) for at, one in enumerate(found))
            path.write_text("\n".join(lines), encoding="utf-8")
        command = ["ctrlsum", "check", "--format", "jsonl", "--model", model, "--sources"]
        printed = subprocess.check_output([*command, *paths.values()])
    each = (json.loads(line)["support"]["summary"] for line in printed.splitlines())
    return np.array([(min(s["score"] for s in own), not any(map(is_weak, own))) for own in each])


def figures(found: list[Record], results: np.ndarray) -> np.ndarray:
    """[1 + resamples, 2]: balanced accuracy and AUC, and then those of resampled documents."""
    labels = np.array([one["label"] for one in found])
    _, documents = np.unique([one["text"] for one in found], return_inverse=True)
    count = documents.max() + 1
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)
    rows = []
    for weights in (np.ones(len(found)), *draws[:, documents]):
        is_right = results[:, 1] == labels
        recalls = [np.average(is_right, weights=weights * (labels == label)) for label in (0, 1)]
        rows.append((fmean(recalls), roc_auc_score(labels, results[:, 0], sample_weight=weights)))
    return 100 * np.array(rows)


def print_row(name: str, claims: object, found: np.ndarray) -> None:
    low, high = np.percentile(found[1:], (2.5, 97.5), axis=0)
    cells = (f"{x:.1f} ({a:.0f} to {b:.0f})" for x, a, b in zip(found[0], low, high, strict=True))
    print(f"| {name} | {claims} | {' | '.join(cells)} |", flush=True)


def test_sets(data: Path, most: int) -> dict[str, list[Record]]:
    names, qags = (*MOST, *UNSEEN), records(data, "qags", "test")
    sets = {name: sampled(records(data, f"claims/{name}", "test"), most) for name in names}
    parts = ("cnndm", "xsum")
    return sets | {f"qags-{part}": [one for one in qags if one["source"] == part] for part in parts}


def main(data: str, model: str, most: str = "100") -> None:
    print("| Set | Claims | Balanced accuracy | AUC |\n|---|---|---|---|")
    results = {}
    for name, found in test_sets(Path(data), int(most)).items():
        results[name] = figures(found, checked(found, model))
        print_row(f"`{name}`", len(found), results[name])
    for title, names in (("all eleven", (*MOST, *UNSEEN)), ("the five unseen", UNSEEN)):
        print_row(f"Mean of {title}", "", np.mean([results[name] for name in names], axis=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
