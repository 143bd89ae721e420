"""A second set of control codes for a prepared folder, from the autoencoder's latents."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.metrics import adjusted_mutual_info_score as mutual_information

from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS, code_of
from ctrlsum_plugin.extraction.folder_kinds import RELABELLED
from ctrlsum_plugin.extraction.relabelling.autoencoder import (
    AdversarialAutoencoder,
    AutoencoderConfig,
)
from ctrlsum_plugin.extraction.relabelling.batches import OracleSentences
from ctrlsum_plugin.extraction.relabelling.clustering import (
    MIN_LIFT,
    NO_ROLE,
    PERMUTATIONS,
    SIGNIFICANCE,
    RoleClusters,
    with_roles,
)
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
    folder: ExtractiveFolder, autoencoder: Path, clusters: int, seed: int, by_lift: bool = True
) -> dict[str, Any]:
    """Write the new codes of every labelled split, and describe the clusters."""
    network = load_autoencoder(autoencoder, folder)
    train = folder.split("train")
    latents, before = oracle_latents(network, train), _oracle_members(train)
    if len(np.unique(latents, axis=0)) < clusters:
        raise InputError(
            f"{autoencoder}: gives the oracle sentences fewer distinct latents than --clusters "
            f"{clusters}. Usually the latent has collapsed to a constant, as it does with the "
            "paper's settings; train with autoencoder.sh, or lower --clusters for a tiny corpus"
        )
    found = RoleClusters(latents, before, clusters, seed)
    has_roles = bool((found.roles_by_lift() != NO_ROLE).any())
    if by_lift and not has_roles:
        raise _no_roles(autoencoder, found)
    roles = found.roles_by_lift() if by_lift else found.dominant_roles()
    codes, information = {}, {}
    for name in folder.manifest["splits"]:
        split = folder.split(name)
        members = before if name == "train" else _oracle_members(split)
        if any(map(len, members)):
            labels = found.predict(latents if name == "train" else oracle_latents(network, split))
            stacked, ends = np.concatenate(members), np.cumsum(list(map(len, members)))
            information[name] = _by_aspect([mutual_information(labels, bit) for bit in stacked.T])
            members = np.split(with_roles(stacked, roles[labels]), ends[:-1])
        codes[name] = _codes(members)
    report = {
        "before": _distribution(_codes(before)),
        "after": _distribution(codes["train"]),
        "clusters": [_described(found, number, role) for number, role in enumerate(roles)],
        "beats_chance": has_roles,
        "adjusted_mutual_information": information,
    }
    with new_folder(folder.path / RELABELLED.name, RELABELLED, overwrite=True) as target:
        for name, numbers in codes.items():
            (target / f"{name}.codes").write_bytes(numbers.tobytes())
        np.savez(target / "clusters.npz", latents=latents, clusters=found.labels)
        write_manifest(target, RELABELLED, report)
    return report


def _no_roles(autoencoder: Path, found: RoleClusters) -> InputError:
    cell = min(np.ndindex(found.lifts.shape), key=lambda at: (found.p_values[at], -found.lifts[at]))
    lift, p_value, aspect = found.lifts[cell], found.p_values[cell], cell[1]
    return InputError(
        f"{autoencoder}: its clusters tell too little of the sub-aspects, so nothing was "
        f"relabelled. At best one has {lift:.2f} times the base rate of {ASPECTS[aspect]}, with "
        f"p = {p_value:.3f} against {PERMUTATIONS} random permutations, where a role needs "
        f"{MIN_LIFT} times and p <= {SIGNIFICANCE}; train with autoencoder.sh, or on more documents"
    )


def _described(found: RoleClusters, number: int, role: int) -> dict[str, Any]:
    return {
        "sentences": int(found.sizes[number]),
        **_by_aspect(found.counts[number].tolist()),
        "lift": _by_aspect(found.lifts[number].tolist()),
        "role": None if role == NO_ROLE else ASPECTS[role],
    }


def _by_aspect(values: list[float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in zip(ASPECTS, values, strict=True)}


def _oracle_members(split: ExtractiveSplit) -> list[NDArray[np.bool_]]:
    return [split[index].oracle_membership(split.folder.oracle) for index in range(len(split))]


def _codes(members: list[NDArray]) -> NDArray[np.uint8]:
    return np.array([code_of(document).number for document in members], dtype=np.uint8)


def _distribution(codes: NDArray[np.uint8]) -> dict[str, int]:
    counts = np.bincount(codes, minlength=len(ALL_CODES))
    return {code.bits: int(counts[code.number]) for code in ALL_CODES}
