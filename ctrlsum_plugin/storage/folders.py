"""Output folders that are replaced atomically, and the manifest that holds their version."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.errors import InputError, full_disk_errors
from ctrlsum_plugin.storage.staging import StagingArea

MANIFEST = "ctrlsum.json"
FORMAT_VERSION = 3
PROGRESS = "progress.json"
"""An unfinished folder that holds this file is kept, so that the next run can resume."""
SPLIT_PREFIX = r"(train|valid|test)\."


@dataclass(frozen=True)
class FolderKind:
    name: str
    made_by: str
    """The command that writes it."""
    files: str
    """A pattern for the names that we write in it. Any other file there is the user's."""
    inner: "FolderKind | None" = None
    """A subfolder of ours that it may hold, which is named after its kind."""


@dataclass(frozen=True)
class PreparedKind(FolderKind):
    """A folder of splits, which can be made in shards."""

    finish: Callable[[Path, Mapping[str, Any]], None] = field(kw_only=True)
    """Runs once all chunks are written. It is given the folder and each split's counts."""

    @property
    def shard(self) -> FolderKind:
        return replace(SHARD, files=self.files)


SHARD = FolderKind("shard", "ctrlsum prepare KIND --num-shards N", files="")


@contextmanager
def new_folder(
    destination: Path, kind: FolderKind, *, overwrite: bool, resume: bool = False
) -> Iterator[Path]:
    """Yield a scratch folder that becomes `destination` once the block succeeds.

    Only an earlier folder of the same `kind` is ever replaced. With `resume`, the scratch folder
    holds what the last run left in it, if that includes `PROGRESS`.
    """
    staging = StagingArea(destination)
    with full_disk_errors(destination), staging.locked():
        _check_replaceable(destination, kind, overwrite)
        if not (resume and (staging.new / PROGRESS).exists()):
            staging.discard()
        try:
            staging.new.mkdir(exist_ok=True)
            yield staging.new
            # The block may have taken hours, so the destination is checked again.
            _check_replaceable(destination, kind, overwrite)
        except BaseException:
            if not (staging.new / PROGRESS).exists():
                staging.discard()
            raise
        (staging.new / PROGRESS).unlink(missing_ok=True)
        staging.swap()


def _check_replaceable(destination: Path, kind: FolderKind, overwrite: bool) -> None:
    if os.path.ismount(destination):
        raise InputError(f"{destination}: is a mount point; name a folder inside it")
    names = sorted(path.name for path in destination.iterdir()) if destination.exists() else []
    if not names:
        return
    manifest = destination / MANIFEST
    if not manifest.is_file() or f'"kind": "{kind.name}"'.encode() not in manifest.read_bytes():
        raise InputError(f"{destination}: holds something else; name a new folder")
    if not overwrite:
        raise InputError(f"{destination}: already exists; pass --overwrite to replace it")
    for name in names:
        if name not in (MANIFEST, ".DS_Store") and not re.fullmatch(kind.files, name):
            raise InputError(
                f"{destination / name}: not written by ctrlsum, and replacing the folder would "
                "delete it; move it out first"
            )
        if kind.inner and name == kind.inner.name:
            _check_replaceable(destination / name, kind.inner, overwrite)


def write_manifest(folder: Path, kind: FolderKind, fields: Mapping[str, Any]) -> None:
    manifest = {"kind": kind.name, "format_version": FORMAT_VERSION, **fields}
    text = json.dumps(manifest, indent=2, ensure_ascii=False)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def read_manifest(folder: Path, *kinds: FolderKind) -> dict[str, Any]:
    """The manifest of a folder of one of `kinds`."""
    path, made_by = folder / MANIFEST, "` or `".join(kind.made_by for kind in kinds)
    if not path.is_file():
        cause = f"no {MANIFEST} in it" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder}: {cause}; make it with `{made_by}`")
    with manifest_errors(folder):
        manifest: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        check_version(manifest["format_version"], folder)
        name = manifest["kind"]
        kind = next((kind for kind in kinds if kind.name == name), None)
        if not kind and name == SHARD.name:
            raise InputError(f"{folder}: is only a shard; join them with `ctrlsum prepare merge`")
        if not kind:
            raise InputError(f"{folder}: is a folder of kind '{name}'; use one from `{made_by}`")
        if isinstance(kind, PreparedKind) and not manifest["splits"].keys():
            raise KeyError("splits")
    return manifest


@contextmanager
def manifest_errors(folder: Path) -> Iterator[None]:
    """Wrap code that reads a manifest's values, to report a missing or malformed one."""
    try:
        yield
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"has no {error}" if isinstance(error, KeyError) else "damaged or cut short"
        raise InputError(f"{folder / MANIFEST}: {cause}; copy or make the folder again") from error


def check_version(version: int, place: Path) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place}: has format version {version}, newer than ours ({FORMAT_VERSION}); "
            "upgrade ctrlsum"
        )


def split_counts(folder: Path, manifest: Mapping[str, Any], name: str) -> dict[str, Any]:
    """What a prepared folder's manifest records of one split."""
    if name not in manifest["splits"]:
        held = ", ".join(manifest["splits"])
        raise InputError(
            f"{folder}: has no split '{name}' (only {held}); prepare it, or name another"
        )
    return manifest["splits"][name]
