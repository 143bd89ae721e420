"""A second set of control codes for a prepared folder, from the autoencoder's latents."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS, code_of
from ctrlsum_plugin.extraction.kinds import RELABELLED
from ctrlsum_plugin.extraction.relabelling.autoencoder import (
    AdversarialAutoencoder,
    AutoencoderConfig,
)
from ctrlsum_plugin.extraction.relabelling.batches import OracleSentences
from ctrlsum_plugin.extraction.relabelling.clustering import RoleClusters
from ctrlsum_plugin.extraction.store import ExtractiveFolder, ExtractiveSplit
from ctrlsum_plugin.storage.checkpoints import read_checkpoint
from ctrlsum_plugin.storage.folders import new_folder, write_manifest

_BATCH = 1024


def load_autoencoder(path: Path, folder: ExtractiveFolder) -> AdversarialAutoencoder:
    checkpoint = read_checkpoint(path)
    checkpoint.require_task("subaspect_autoencoding")
    folder.require_encoding(checkpoint.trained_on, path)
    config = config_from(AutoencoderConfig, checkpoint.model)
    network = AdversarialAutoencoder(config, folder.dimension)
    network.load_state_dict(checkpoint.network_weights())
    return network.eval()


@torch.no_grad()
def oracle_latents(network: AdversarialAutoencoder, split: ExtractiveSplit) -> NDArray:
    """[oracle sentences, latent], in the order of the split."""
    sentences = OracleSentences(split)
    indices = range(len(sentences.sizes))
    batches = (sentences.batch(indices[at : at + _BATCH]) for at in indices[::_BATCH])
    return torch.cat([network.latent(**batch["net_input"]) for batch in batches]).numpy()


def relabel(
    folder: ExtractiveFolder, autoencoder: Path, clusters: int, seed: int
) -> dict[str, Any]:
    """Write the new codes of every labelled split, and describe the training split's."""
    network = load_autoencoder(autoencoder, folder)
    train = folder.split("train")
    latents, members = oracle_latents(network, train), _oracle_members(train)
    if len(np.unique(latents, axis=0)) < clusters:
        raise InputError(
            f"{autoencoder}: gives the oracle sentences fewer distinct latents than --clusters "
            f"{clusters}. Usually weight decay has collapsed the latent to a constant, as the "
            "paper's 1e-3 does on MiniLM vectors; train it with --weight-decay 1e-6, or lower "
            "--clusters for a tiny corpus"
        )
    roles = RoleClusters(latents, np.concatenate(members), clusters, seed)
    filled = _fill(roles, latents, members)
    report = {
        "before": _distribution(members),
        "after": _distribution(filled),
        "clusters": [
            {"sentences": int((roles.labels == i).sum()), **dict(zip(ASPECTS, row, strict=True))}
            for i, row in enumerate(roles.counts.tolist())
        ],
    }
    with new_folder(folder.path / RELABELLED.name, RELABELLED, overwrite=True) as target:
        (target / "train.codes").write_bytes(_codes(filled).tobytes())
        for name in folder.manifest["splits"].keys() - {"train"}:
            split = folder.split(name)
            members = _oracle_members(split)
            if any(map(len, members)):
                members = _fill(roles, oracle_latents(network, split), members)
            (target / f"{name}.codes").write_bytes(_codes(members).tobytes())
        np.savez(target / "clusters.npz", latents=latents, clusters=roles.labels)
        write_manifest(target, RELABELLED, report)
    return report


def _oracle_members(split: ExtractiveSplit) -> list[NDArray[np.bool_]]:
    return [split[index].oracle_membership(split.folder.oracle) for index in range(len(split))]


def _fill(roles: RoleClusters, latents: NDArray, members: list[NDArray]) -> list[NDArray]:
    ends = np.cumsum([len(document) for document in members])
    return np.split(roles.fill(latents, np.concatenate(members)), ends[:-1])


def _codes(members: list[NDArray]) -> NDArray[np.uint8]:
    return np.array([code_of(document).number for document in members], dtype=np.uint8)


def _distribution(members: list[NDArray]) -> dict[str, int]:
    counts = np.bincount(_codes(members), minlength=len(ALL_CODES))
    return {code.bits: int(counts[code.number]) for code in ALL_CODES}
