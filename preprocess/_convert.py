"""What the converters share: options, finding and splitting files, writing and counting."""

import argparse
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ctrlsum_plugin.cli import options
from ctrlsum_plugin.core.document import SPLITS, json_line
from ctrlsum_plugin.core.errors import InputError, exit_cleanly
from ctrlsum_plugin.readers.text_file import read_lines
from ctrlsum_plugin.storage.splitting import SplitFractions, SplitWriter, assign_splits, split_files

Record = dict[str, Any]

URL_LISTS = {"train": "all_train.txt", "valid": "all_val.txt", "test": "all_test.txt"}


class Parser(options.Parser):
    """The options that every converter has."""

    def __init__(self, description: str | None) -> None:
        super().__init__(description=description)
        self.add_argument("--destdir", type=Path, required=True, help="the folder to write")
        options.add_overwrite(self)


class Conversion:
    """Writes records, and counts what is kept and what is not."""

    def __init__(self, writer: SplitWriter, progress: tqdm) -> None:
        self.kept = writer.counts
        self._writer = writer
        self._progress = progress
        self._remarks: Counter[str] = Counter()
        self._first_places: dict[str, object] = {}

    def add(self, split: str, record: Record, place: object) -> bool:
        """Write a record less its empty fields, unless it has no text. True if written."""
        if not record["text"]:
            self.drop("no text", place)
            return False
        for field, value in record.items():
            if not value:
                self._remark(f"kept with no {field}", place)
        line = json_line({field: value for field, value in record.items() if value})
        if "\N{REPLACEMENT CHARACTER}" in line:
            self._remark("kept with a damaged character", place)
        self._writer.write(split, line)
        self._progress.update()
        return True

    def drop(self, reason: str, place: object) -> None:
        self._remark(f"dropped, {reason}", place)

    def remarks(self) -> list[str]:
        return [
            f"{remark}: {count:,} (first: {self._first_places[remark]})"
            for remark, count in sorted(self._remarks.items())
        ]

    def _remark(self, remark: str, place: object) -> None:
        self._remarks[remark] += 1
        self._first_places.setdefault(remark, place)


@contextmanager
def converting(
    program: str, args: argparse.Namespace, published: Mapping[str, int] | None = None
) -> Iterator[Conversion]:
    """Run a conversion into `--destdir`, then print its counts beside any published ones."""
    with exit_cleanly(program):
        with (
            split_files(args.destdir, overwrite=args.overwrite) as writer,
            tqdm(unit=" documents", disable=None, leave=False) as progress,
        ):
            conversion = Conversion(writer, progress)
            yield conversion
            if not conversion.kept:
                causes = "; ".join(conversion.remarks()) or "the input is empty"
                raise InputError(f"no document was kept: {causes}")
        for split in SPLITS:
            beside = f" (published: {published[split]:,})" if published else ""
            print(f"{split}: {conversion.kept[split]:,} kept{beside}")
        print("\n".join(conversion.remarks()) or "dropped: 0")


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The files that match, in a fixed order. Finding none is an error."""
    if not folder.is_dir():
        cause = "not a folder; unpack it first" if folder.exists() else "no such folder"
        raise InputError(f"{folder}: {cause}")
    # macOS leaves a hidden `._NAME` beside each file that it archives.
    paths = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
    if not paths:
        raise InputError(f"{folder}: holds no {pattern} files; check the path")
    return paths


def files_by_stem(folders: Iterable[Path], suffix: str, conversion: Conversion) -> dict[str, Path]:
    """The files anywhere under the folders, by name less the suffix."""
    files: dict[str, Path] = {}
    for folder in folders:
        for path in find_files(folder, f"**/*{suffix}"):
            if files.setdefault(path.stem, path) is not path:
                conversion.drop("file name met before", path)
    return files


def read_url_lists(folder: Path) -> Iterator[tuple[str, str, str]]:
    """The split, URL and file stem of each line of See et al.'s lists."""
    for split, name in URL_LISTS.items():
        for _, line in read_lines(folder / name):
            if url := line.strip():
                yield split, url, hashlib.sha1(url.encode()).hexdigest()


def listed_files(
    listing: Iterable[tuple[str, str, str]],
    files: Mapping[str, Path],
    conversion: Conversion,
    wanted: Callable[[str], bool] = bool,
) -> Iterator[tuple[str, str, Path]]:
    """The split, URL and file of each wanted URL. Whatever has no partner is counted."""
    seen = set()
    for split, url, stem in listing:
        if stem in seen:
            conversion.drop("listed before", url)
        elif not wanted(url):
            conversion.drop("URL of another site", url)
        elif stem not in files:
            conversion.drop("listed URL with no file", url)
        else:
            yield split, url, files[stem]
        seen.add(stem)
    for stem, path in files.items():
        if stem not in seen:
            conversion.drop("file in no list", path)


def add_at_random(
    paths: Sequence[Path],
    read: Callable[[Path], Record],
    args: argparse.Namespace,
    conversion: Conversion,
) -> None:
    """Split files by `--valid`, `--test` and `--seed`. Copies of one text share a split."""
    shares = SplitFractions(args.valid, args.test)
    digests = {}
    for path in paths:
        if text := read(path)["text"]:
            digests[path] = hashlib.sha1("".join(text.split()).encode()).hexdigest()
        else:
            conversion.drop("no text", path)
    if digests:
        splits = assign_splits(Counter(digests.values()), shares, args.seed)
        for path, digest in digests.items():
            conversion.add(splits[digest], read(path), path)


def squeezed(text: str) -> str:
    """The text on one line, with single spaces."""
    return " ".join(text.split())
