"""Train, valid and test splits that keep a group together, and the files that hold them."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from ctrlsum_plugin.core.document import SPLITS, json_line, normalize_label
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.columns import column_name
from ctrlsum_plugin.readers.corpus import CorpusFile, document_from, read_records
from ctrlsum_plugin.readers.records import Record, format_names
from ctrlsum_plugin.readers.text_file import check_text
from ctrlsum_plugin.storage.folders import SPLIT_PREFIX, FolderKind, new_folder, write_manifest

CORPUS = FolderKind("corpus", "ctrlsum split", rf"{SPLIT_PREFIX}jsonl")


@dataclass(frozen=True)
class SplitFractions:
    """The fractions of the documents to hold out."""

    valid: float
    test: float

    def __post_init__(self) -> None:
        if not (self.valid >= 0 and self.test >= 0 and self.valid + self.test < 1):
            raise InputError(
                f"--valid {self.valid:g} and --test {self.test:g} must be fractions from 0 up "
                "that add up to less than 1, such as 0.1"
            )

    def by_split(self) -> dict[str, float]:
        """The share of each split that is to hold any documents."""
        shares = (1 - (self.valid + self.test), self.valid, self.test)
        return {split: share for split, share in zip(SPLITS, shares, strict=True) if share}


class SplitWriter:
    """Appends to `SPLIT.jsonl`. A split with no documents gets no file."""

    def __init__(self, folder: Path, closer: ExitStack) -> None:
        self.counts: Counter[str] = Counter()
        self._folder = folder
        self._closer = closer
        self._files: dict[str, TextIO] = {}

    def write(self, split: str, line: str) -> None:
        if split not in self._files:
            file = (self._folder / f"{split}.jsonl").open("w", encoding="utf-8", newline="\n")
            self._files[split] = self._closer.enter_context(file)
        self._files[split].write(line)
        self.counts[split] += 1


@contextmanager
def split_files(destination: Path, *, overwrite: bool) -> Iterator[SplitWriter]:
    """Write a folder of split files, which appears whole or not at all."""
    with new_folder(destination, CORPUS, overwrite=overwrite) as folder, ExitStack() as closer:
        writer = SplitWriter(folder, closer)
        yield writer
        write_manifest(folder, CORPUS, {"documents": writer.counts})


def assign_splits(sizes: Mapping[str, int], shares: SplitFractions, seed: int) -> dict[str, str]:
    """Each group's split, given its number of documents. No split with a share stays empty."""
    total = sum(sizes.values())
    members: dict[str, list[str]] = {split: [] for split in shares.by_split()}
    if len(sizes) < len(members):
        raise InputError(
            f"{len(sizes)} group(s) of documents cannot fill {len(members)} splits; "
            "add documents, or set --valid or --test to 0"
        )
    wanted = {split: max(1, round(share * total)) for split, share in shares.by_split().items()}
    room = {split: count for split, count in wanted.items() if split != "train"}

    # Sorting by a hash shuffles the same way on every Python, whatever the input's order.
    for group in sorted(sizes, key=lambda name: hashlib.sha1(f"{seed}:{name!a}".encode()).digest()):
        fitting = [split for split in room if sizes[group] <= room[split]]
        chosen = max(fitting, key=lambda split: room[split] / wanted[split], default="train")
        members[chosen].append(group)
        if fitting:
            room[chosen] -= sizes[group]

    for split, groups in members.items():
        donors = members.values() if not groups else [members["train"]]
        spare = [(group, donor) for donor in donors if len(donor) > 1 for group in donor]
        if spare:
            group, donor = min(spare, key=lambda pair: sizes[pair[0]])
            overshoot_is_closer = sizes[group] < 2 * room.get(split, 0)
            if not groups or overshoot_is_closer:
                donor.remove(group)
                groups.append(group)
    return {group: split for split, groups in members.items() for group in groups}


def split_corpus(
    corpus: CorpusFile, writer: SplitWriter, field: str | None, shares: SplitFractions, seed: int
) -> Counter[str]:
    """Copy each document of a corpus to its split, and count each split's groups.

    With no `field`, each document is a group of its own.
    """
    sizes = Counter(group for group, _ in _grouped(corpus, field))
    splits = assign_splits(sizes, shares, seed)
    for group, record in _grouped(corpus, field):
        writer.write(splits[group], _line(record))
    return Counter(splits.values())


def _grouped(corpus: CorpusFile, field: str | None) -> Iterator[tuple[str, Record]]:
    if field is not None:
        # A column that --columns maps can be named either way.
        ours = {name: field for field, name in corpus.columns.items()}
        field = ours.get(column_name(field), column_name(field))
    for position, record in enumerate(read_records(corpus, extra=field)):
        document_from(record.values, record.place, position)
        yield str(position) if field is None else _group(record, field), record


def _line(record: Record) -> str:
    if record.line is not None:
        return record.line + "\n"
    try:
        line = json_line(record.values)
    except TypeError as error:
        raise InputError(
            f"{record.place}: JSON Lines cannot hold one of its values ({error}); drop that column"
        ) from error
    check_text(line, record.place)
    return line


def _group(record: Record, field: str) -> str:
    value, place = record.values.get(field), record.place
    if isinstance(value, list | dict):
        raise InputError(f"{place}: '{field}' must be a string or a number to group by")
    if isinstance(value, float) and value.is_integer():
        # Data frames write 7 as 7.0.
        value = int(value)
    if value is None or not str(value).strip():
        raise InputError(
            f"{place}: no value for '{field}' (fields: {format_names(record.values)}); "
            "give every document one, or group by another field"
        )
    # Two spellings of one name must not put its group in two splits.
    return normalize_label(str(value))
