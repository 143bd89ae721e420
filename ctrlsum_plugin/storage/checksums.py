"""Checksums, which find the damage that changes neither a file's size nor its header."""

import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of each file under a folder, by its relative path."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}


def verify_checksums(folder: Path, expected: Mapping[str, str]) -> None:
    """A missing file is reported by whatever needs it, since `encoder/` may be left out on
    purpose."""
    for name, digest in expected.items():
        path = folder / name
        if path.is_file() and sha256(path) != digest:
            raise checksum_error(path)


def checksum_error(path: Path) -> InputError:
    return InputError(f"{path}: changed, damaged or cut short, by its checksum; copy it again")


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for block in iter(partial(file.read, 1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()
