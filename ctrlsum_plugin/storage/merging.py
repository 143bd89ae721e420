"""Join shards into the folder that one run would have written."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.folders import (
    SHARD,
    PreparedKind,
    manifest_errors,
    new_folder,
    read_manifest,
)
from ctrlsum_plugin.storage.progress import Counts, add_counts, finish_folder, first_difference


class ShardFolder:
    def __init__(self, path: Path, kinds: Sequence[PreparedKind]) -> None:
        self.path = path
        manifest = read_manifest(path, SHARD)
        with manifest_errors(path):
            self.settings = dict(manifest["settings"])
            self.id: int = self.settings.pop("--shard-id")
            self.total: int = self.settings["--num-shards"]
            self.kind = {kind.name: kind for kind in kinds}[self.settings["kind of folder"]]
            self.fields, self.splits = manifest["fields"], manifest["splits"]
            self.files = {path / name: size for name, size in manifest["sizes"].items()}
        for file, size in self.files.items():
            if not file.is_file() or file.stat().st_size != size:
                raise InputError(f"{file}: missing or cut short; copy or prepare the shard again")


def merge(
    paths: Sequence[Path], kinds: Sequence[PreparedKind], destination: Path, overwrite: bool
) -> dict[str, Counts]:
    """Each shard holds consecutive documents of every split, so their files are concatenated."""
    shards = _in_order([ShardFolder(path, kinds) for path in paths])
    splits: dict[str, Counts] = {}
    with new_folder(destination, shards[0].kind, overwrite=overwrite) as folder:
        for shard in shards:
            add_counts(splits, shard.splits)
            for file in shard.files:
                with file.open("rb") as part, (folder / file.name).open("ab") as whole:
                    shutil.copyfileobj(part, whole)
        finish_folder(folder, shards[0].kind, shards[0].fields, splits)
    return splits


def _in_order(shards: Sequence[ShardFolder]) -> list[ShardFolder]:
    first, by_id = shards[0], dict[int, ShardFolder]()
    for shard in shards:
        if name := first_difference(first.settings, shard.settings):
            raise InputError(
                f"{shard.path}: was prepared with another {name} than {first.path}; "
                "prepare every shard with the same options"
            )
        if shard.id in by_id:
            raise InputError(
                f"{shard.path}: is shard {shard.id}, and so is {by_id[shard.id].path}; "
                "give each shard once"
            )
        by_id[shard.id] = shard
    if missing := [str(i) for i in range(first.total) if i not in by_id]:
        raise InputError(
            f"none of the folders is --shard-id {', '.join(missing)}; give all {first.total} shards"
        )
    return [by_id[i] for i in range(first.total)]
