"""Turn the tagger's checkpoint into a model folder.

Usage: export_tagger.py CHECKPOINT FOLDER
"""

import sys
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import save

from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.inference.minutes.head import ARCHITECTURE, TaggerConfig
from ctrlsum_plugin.storage.checkpoints import read_checkpoint
from ctrlsum_plugin.storage.checksums import checksums
from ctrlsum_plugin.storage.folders import new_folder, write_manifest
from ctrlsum_plugin.storage.model_folder import MODEL, WEIGHTS


def main(path: Path, destination: Path) -> None:
    checkpoint = read_checkpoint(path)
    checkpoint.require_task("minutes_tagging")
    config = asdict(config_from(TaggerConfig, checkpoint.model))
    with new_folder(destination, MODEL, overwrite=True) as folder:
        (folder / WEIGHTS).write_bytes(save(checkpoint.network_weights()))
        fields = {"architecture": ARCHITECTURE, "config": config, "sha256": checksums(folder)}
        write_manifest(folder, MODEL, fields | checkpoint.trained_on)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
