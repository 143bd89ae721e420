"""The folder that `ctrlsum prepare multitask` writes, with its splits."""

import hashlib
from pathlib import Path

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.preprocessor import Example
from ctrlsum_plugin.generation.store.indexed import read_dictionary, read_indexed
from ctrlsum_plugin.generation.store.kind import MULTITASK
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor
from ctrlsum_plugin.storage.arrays import JsonRows
from ctrlsum_plugin.storage.folders import manifest_errors, read_manifest, split_counts

ABSENT = -1
"""The single id that is stored for an output that a document lacks."""


class MultitaskFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = read_manifest(path, MULTITASK)
        words = read_dictionary(path / "dict.txt")
        with manifest_errors(path):
            digest = self.manifest["dictionary"]
            self.preprocessor = load_preprocessor({**self.manifest["codec"], "words": words})
        if words_digest(words) != digest:
            raise InputError(
                f"{path / 'dict.txt'}: cut short, or not the dictionary this folder was prepared "
                "with; put that one back, or prepare the folder again"
            )

    def split(self, name: str) -> "MultitaskSplit":
        return MultitaskSplit(self, name)


class MultitaskSplit:
    def __init__(self, folder: MultitaskFolder, name: str) -> None:
        counts = split_counts(folder.path, folder.manifest, name)
        with manifest_errors(folder.path):
            self.referenced = {
                field for field in folder.preprocessor.outputs if counts["with"][field]
            }
            kept = int(counts["kept"])
        self._source = read_indexed(folder.path / f"{name}.text", kept)
        self._targets = {
            field: read_indexed(folder.path / f"{name}.{field}", kept)
            for field in folder.preprocessor.outputs
        }
        self._unknown = JsonRows(folder.path / f"{name}.unknown.jsonl", kept)
        self._documents = JsonRows(folder.path / f"{name}.jsonl", kept)
        self.sizes = {
            field: ids.sizes for field, ids in {"text": self._source, **self._targets}.items()
        }

    def example(self, index: int) -> Example:
        targets = {field: ids[index].tolist() for field, ids in self._targets.items()}
        present = {field: ids for field, ids in targets.items() if ids != [ABSENT]}
        return Example(self._source[index].tolist(), self._unknown[index]["words"], present)

    def references(self, index: int) -> dict[str, Passage]:
        record = self._documents[index]
        return {field: record[field] for field in self._targets if field in record}


def words_digest(words: list[str]) -> str:
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]
