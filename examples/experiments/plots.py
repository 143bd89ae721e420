"""Draw one of the two plots of docs/results.md."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

_RECIPES = {"codes": "paper_selector.sh", "bilstm-1": "bilstm_selector.sh"}


def positions(report: Path) -> Figure:
    """A histogram for each recipe and code, from the JSON of `ctrlsum evaluate`."""
    systems = json.loads(report.read_bytes())
    figure = Figure((8, 4), layout="constrained")
    rows = figure.subfigures(len(_RECIPES), squeeze=False)[:, 0]
    for row, (selector, recipe) in zip(rows, _RECIPES.items(), strict=True):
        names = [name for name in systems if Path(name).parent.name == selector]
        for number, name in enumerate(names, 1):
            axes = row.add_subplot(1, len(names), number, ylim=(0, 100), xticks=[1, 5, 10])
            axes.bar(range(1, 11), systems[name]["selection"]["by_tenth"], 0.85)
            axes.set_title(Path(name).name, fontsize=9)
        row.suptitle(recipe, fontsize=10)
    figure.supxlabel("tenth of the article", fontsize=10)
    figure.supylabel("% of picks", fontsize=10)
    return figure


def clusters(report: Path) -> Figure:
    """Each cluster's lift in each sub-aspect, from the JSON of `ctrlsum relabel`."""
    found = json.loads(report.read_bytes())["clusters"]
    found.sort(key=lambda cluster: cluster["lift"]["importance"])
    figure, places = Figure((7, 3.2), layout="constrained"), np.arange(len(found))
    axes = figure.add_subplot(xlabel="cluster, and its role", ylabel="lift over the base rate")
    for offset, name in enumerate(found[0]["lift"], -1):
        axes.bar(places + offset / 4, [each["lift"][name] for each in found], 0.23, label=name)
    axes.axhline(1, color="black", linewidth=0.8)
    labels = [f"{each['role'] or 'none'}\n{each['sentences']:,} sentences" for each in found]
    axes.set_xticks(places, labels, fontsize=9)
    axes.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", choices=("positions", "clusters"))
    parser.add_argument("png", type=Path)
    parser.add_argument("report", type=Path)
    args = parser.parse_args()
    globals()[args.plot](args.report).savefig(args.png, dpi=90)
