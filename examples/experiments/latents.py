"""Print, as JSON, what an autoencoder's latents give away, or how relabelling clustered them."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA

from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.evaluation.probe import probe_r2
from ctrlsum_plugin.extraction.relabelling.relabel import load_autoencoder, oracle_latents
from ctrlsum_plugin.extraction.store import RELABELLED, ExtractiveFolder

_PLOTTED_POINTS = 1_500


def probe(folder: ExtractiveFolder, checkpoint: Path) -> dict[str, float]:
    """Fit a fresh linear probe on train, and score it on valid."""
    network = load_autoencoder(checkpoint, folder)

    def examples(name: str) -> tuple[NDArray, NDArray]:
        split = folder.split(name)
        return oracle_latents(network, split), split.vectors[split.rows[folder.oracle]]

    valid = examples("valid")
    spread = float(valid[0].std(axis=0, dtype=np.float64).mean())
    return {"probe_r2": probe_r2(examples("train"), valid), "latent_deviation": spread}


def clusters(folder: ExtractiveFolder) -> dict[str, Any]:
    """A sample of the latents on their first two principal axes, with their clusters."""
    saved = np.load(folder.path / RELABELLED / "clusters.npz")
    points = PCA(2, random_state=1).fit_transform(saved["latents"].astype(np.float64))
    sample = np.random.default_rng(1).permutation(len(points))[:_PLOTTED_POINTS]
    x, y = points[sample].round(5).T.tolist()
    return {"x": x, "y": y, "cluster": saved["clusters"][sample].tolist()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(dest="kind", required=True)
    kinds.add_parser("clusters").add_argument("data", type=Path)
    probing = kinds.add_parser("probe")
    probing.add_argument("data", type=Path)
    probing.add_argument("checkpoint", type=Path)
    args = parser.parse_args()
    folder = ExtractiveFolder(args.data)
    print(json.dumps(probe(folder, args.checkpoint) if args.kind == "probe" else clusters(folder)))


if __name__ == "__main__":
    with exit_cleanly("latents.py"):
        main()
