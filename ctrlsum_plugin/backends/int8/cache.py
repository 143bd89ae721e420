"""Converted encoders, kept in the user's cache."""

import hashlib
import json
import os
from pathlib import Path

from platformdirs import user_cache_path

from ctrlsum_plugin.storage.checksums import checksums

_SEAL = "sha256.json"


def converted(name: str) -> Path:
    """The folder that holds an encoder in int8, made now if need be."""
    root = Path(os.environ.get("CTRLSUM_CACHE") or user_cache_path("ctrlsum"))
    folder = root / f"{Path(name).name}-{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    if not (folder / _SEAL).exists():
        from filelock import FileLock

        from ctrlsum_plugin.backends.int8.conversion import convert

        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (folder / _SEAL).exists():
                convert(name, folder, lambda: None)
                (folder / _SEAL).write_text(json.dumps(checksums(folder)))
    return folder
