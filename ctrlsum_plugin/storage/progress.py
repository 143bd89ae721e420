"""Resumable preparation. Files are only appended to, and a record holds their valid sizes."""

import json
import logging
import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ctrlsum_plugin import __version__
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.storage.atomic import atomic_write
from ctrlsum_plugin.storage.chunks import ScannedCorpus, Shard, chunks_of
from ctrlsum_plugin.storage.folders import PROGRESS, SHARD, PreparedKind, write_manifest

Counts = dict[str, Any]
"""Counts of documents and the like, by name. A value may itself be `Counts`."""

logger = logging.getLogger(__name__)


class Progress:
    def __init__(
        self,
        folder: Path,
        kind: PreparedKind,
        corpora: Mapping[str, ScannedCorpus],
        shard: Shard,
        device: str,
        options: Mapping[str, Any],
    ) -> None:
        """Resume the run in `folder` if its settings match. `options` are all that affect the
        result."""
        self._folder, self._kind, self._corpora = folder, kind, corpora
        self._shard, self._device = shard, device
        self._settings = {
            "kind of folder": kind.name,
            "ctrlsum version": __version__,
            **{f"--{name} corpus": corpus.digest for name, corpus in corpora.items()},
            "device": device,
            **options,
            "--num-shards": shard.total,
            "--shard-id": shard.id,
        }
        sizes, self._splits = self._resumable_state()
        for path in folder.iterdir():
            if path.name in sizes:
                os.truncate(path, sizes[path.name])
            elif not (sizes and path.name == PROGRESS):
                path.unlink()

    def chunks(self, split: str) -> Iterator[list[Document]]:
        """The chunks of a split that this shard has not done yet."""
        corpus = self._corpora[split]
        shard_range, done = (
            corpus.shard_range(self._shard, self._device),
            _documents(self._splits[split]),
        )
        if done < len(shard_range):
            rest = islice(read_corpus(corpus.file), shard_range.start + done, shard_range.stop)
            with tqdm(
                rest, split, len(shard_range), initial=done, unit="doc", disable=None
            ) as shown:
                yield from chunks_of(shown, self._device)

    def record(self, split: str, counts: Counts) -> None:
        """Note that one more chunk is in the folder's files."""
        add_counts(self._splits[split], counts)
        state = json.dumps(self._state())
        with atomic_write(self._folder / PROGRESS) as temporary:
            temporary.write_text(state, encoding="utf-8")

    def finish(self, fields: Mapping[str, Any]) -> dict[str, Counts]:
        """Write the manifest, with `fields` in it, and return each split's counts."""
        if self._shard.total == 1:
            finish_folder(self._folder, self._kind, fields, self._splits)
        else:
            write_manifest(self._folder, SHARD, {**self._state(), "fields": fields})
        return self._splits

    def _state(self) -> dict[str, Any]:
        files = sorted(path for path in self._folder.iterdir() if path.name != PROGRESS)
        sizes = {path.name: path.stat().st_size for path in files}
        return {"settings": self._settings, "sizes": sizes, "splits": self._splits}

    def _resumable_state(self) -> tuple[dict[str, int], dict[str, Counts]]:
        nothing: tuple[Any, Any] = {}, {name: {} for name in self._corpora}
        if not (self._folder / PROGRESS).exists():
            return nothing
        try:
            state = json.loads((self._folder / PROGRESS).read_text(encoding="utf-8"))
            sizes = state["sizes"]
            is_intact = all((self._folder / name).stat().st_size >= sizes[name] for name in sizes)
        except (OSError, ValueError):
            is_intact = False
        if not is_intact:
            logger.warning("starting afresh: what the unfinished run left is damaged")
        elif name := first_difference(state["settings"], self._settings):
            logger.warning(f"starting afresh: the unfinished run had another {name}")
        else:
            done = sum(map(_documents, state["splits"].values()))
            logger.warning(f"going on from the {done:,} documents that the unfinished run did")
            return sizes, state["splits"]
        return nothing


def finish_folder(
    folder: Path, kind: PreparedKind, fields: Mapping[str, Any], splits: Mapping[str, Counts]
) -> None:
    """Turn a folder whose files hold every chunk into a prepared folder."""
    try:
        kind.finish(folder, splits)
    except InputError:
        # Resuming would fail in the same way.
        (folder / PROGRESS).unlink(missing_ok=True)
        raise
    write_manifest(folder, kind, {**fields, "splits": splits})


def add_counts(total: Counts, more: Counts) -> None:
    for name, value in more.items():
        if isinstance(value, dict):
            add_counts(total.setdefault(name, {}), value)
        else:
            total[name] = total.get(name, 0) + value


def first_difference(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> str:
    """The name of a setting on which two runs differ, or the empty string."""
    return next((name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)), "")


def _documents(counts: Counts) -> int:
    return counts["kept"] + sum(counts["skipped"].values()) if counts else 0
