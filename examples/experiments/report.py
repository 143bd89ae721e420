"""Write an experiment's tables and plots beside its results.json, from that file alone."""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bundled_report
import consistency_report
import extraction_report
from tables import section

from ctrlsum_plugin.core.errors import InputError, exit_cleanly

_REPORTS = {
    "bundled": bundled_report.parts,
    "extraction": extraction_report.parts,
    "consistency": consistency_report.parts,
}
_READING = (
    "± is half the width of the 95% bootstrap interval. p is by approximate randomization, and is "
    "not corrected for multiple comparisons. Both show the luck of the test set, not of the seed."
)


def write_report(path: Path) -> Path:
    try:
        results = json.loads(path.read_text(encoding="utf-8"))
        parts_of = _REPORTS[results["experiment"]]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not the results.json of an experiment; name one") from error
    parts = [f"# The {results['experiment']} experiment", _READING]
    if left := results["unfinished"]:
        parts.append(f"**Partial:** {len(left)} steps did not finish; results.json lists them.")
    parts += [*parts_of(results, path.parent), *_circumstances(results)]
    page = path.with_name("tables.md")
    page.write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    return page


def _circumstances(results: dict[str, Any]) -> Iterator[str]:
    counts = (
        [name, split, counted["kept"]]
        for name, splits in results["counts"].items()
        for split, counted in splits.items()
    )
    yield section("Documents", "", ["folder", "split", "kept"], counts)
    training = (
        [
            name,
            *(f"{epochs[-1][key]:.0f}" for key in ("epoch", "train_num_updates")),
            *(epochs[-1].get(key, "") for key in ("train_loss", "valid_loss")),
            results["seconds"][f"models/{name}"],
        ]
        for name, epochs in results["training"].items()
        if epochs
    )
    header = ["model", "epochs", "updates", "last train loss", "last valid loss", "seconds"]
    yield section("Training", "Runs side by side share the hardware.", header, training)
    yield section("Settings", "", ["option", "value"], results["settings"].items())
    if runs := results["runs"]:
        note = "A row for each call that ran a step."
        yield section("Time and hardware", note, list(runs[0]), (list(r.values()) for r in runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="a results.json")
    with exit_cleanly("report.py"):
        print(write_report(parser.parse_args().results))
