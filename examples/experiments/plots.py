"""Draw one of the two plots of docs/results.md."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

_PLOTTED_POINTS = 1_500


def positions(report: Path) -> Figure:
    """A histogram for each system in the JSON of `ctrlsum evaluate`."""
    systems = json.loads(report.read_bytes())
    rows = -(-len(systems) // 3)
    figure = Figure((8, 0.8 + 1.4 * rows), layout="constrained")
    for number, (name, scores) in enumerate(systems.items(), 1):
        axes = figure.add_subplot(rows, 3, number, ylim=(0, 100), xticks=range(1, 11))
        axes.bar(range(1, 11), scores["selection"]["by_tenth"], 0.85)
        axes.set_title(Path(name).name, fontsize=9)
    figure.suptitle("Where the picks fall, on news")
    figure.supxlabel("tenth of the document", fontsize=10)
    figure.supylabel("% of picks", fontsize=10)
    return figure


def clusters(report: Path, latents: Path) -> Figure:
    """From the JSON of `ctrlsum relabel`, and the clusters.npz that it leaves."""
    from sklearn.decomposition import PCA

    saved = np.load(latents)
    points = PCA(2, random_state=1).fit_transform(saved["latents"].astype(np.float64))
    sample = np.random.default_rng(1).permutation(len(points))[:_PLOTTED_POINTS]
    figure = Figure((7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="first principal axis", ylabel="second principal axis")
    for number, counts in enumerate(json.loads(report.read_bytes())["clusters"]):
        dominant = max(("importance", "diversity", "position"), key=counts.get)
        x, y = points[sample[saved["clusters"][sample] == number]].T
        axes.scatter(x, y, s=8, label=f"{number}: {dominant}", linewidths=0)
    figure.legend(loc="outside right center", frameon=False)
    figure.suptitle("Oracle sentences' latents, by cluster and its dominant sub-aspect")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", choices=("positions", "clusters"))
    parser.add_argument("png", type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    args = parser.parse_args()
    globals()[args.plot](*args.inputs).savefig(args.png, dpi=90)
