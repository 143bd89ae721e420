"""Print how much of a sentence's vector an autoencoder's latent gives away."""

import argparse
import json
from pathlib import Path

from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from ctrlsum_plugin.extraction.relabelling.relabel import load_autoencoder, oracle_latents
from ctrlsum_plugin.extraction.store import ExtractiveFolder


def probe(folder: ExtractiveFolder, checkpoint: Path) -> dict[str, float]:
    """Fit a fresh linear map on train and score it on valid. A working adversary lowers its R²."""
    network = load_autoencoder(checkpoint, folder)

    def examples(name: str) -> tuple[NDArray, NDArray]:
        split = folder.split(name)
        vectors = split.vectors[split.rows[folder.oracle]]
        return oracle_latents(network, split).astype("f8"), vectors.astype("f8")

    latents, vectors = examples("valid")
    guesses = LinearRegression().fit(*examples("train")).predict(latents)
    return {
        "probe_r2": r2_score(vectors, guesses, multioutput="variance_weighted"),
        "latent_deviation": latents.std(axis=0).mean(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checkpoint", type=Path)
    args = parser.parse_args()
    print(json.dumps(probe(ExtractiveFolder(args.data), args.checkpoint)))
