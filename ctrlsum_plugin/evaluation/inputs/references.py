"""The documents that outputs are scored against: a corpus file, a prepared folder, or both."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.folder_kinds import EXTRACTIVE
from ctrlsum_plugin.generation.store.kind import MULTITASK
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.storage.folders import read_manifest

Column = Sequence[Any]
"""One output of each document, as a `Passage`. None, for a missing reference, leaves it out."""


class PreparedSplit:
    """One split of a prepared folder. `documents[n]` is fairseq's sample `n`."""

    def __init__(self, folder: Path, name: str | None) -> None:
        manifest = read_manifest(folder, EXTRACTIVE, MULTITASK)
        splits = list(manifest["splits"])
        self.folder = folder
        self.name = name or (splits[0] if len(splits) == 1 else "test")
        if self.name not in splits:
            raise InputError(
                f"{folder}: has no split '{self.name}' (it has {', '.join(splits)}); "
                "name one with --split"
            )
        self.is_extractive: bool = manifest["kind"] == EXTRACTIVE.name
        self.path = folder / f"{self.name}.jsonl"
        self.train_path = folder / "train.jsonl" if "train" in splits else None
        self.documents = _read_documents(self.path)
        self.sample_of = {document.id: n for n, document in enumerate(self.documents)}

    def sample(self, document: Document) -> int:
        if document.id not in self.sample_of:
            raise InputError(
                f"{document.place}: id {document.id!r} is not in {self.path}; "
                "check --data and --split, or leave out --references"
            )
        return self.sample_of[document.id]


@dataclass(frozen=True)
class References:
    path: Path
    documents: list[Document]
    prepared: PreparedSplit | None = None

    def column(self, name: str) -> Column:
        return [document.references.get(name) for document in self.documents]


def load_references(corpus: CorpusFile | None, prepared: PreparedSplit | None) -> References:
    """A corpus file's references win over the folder's."""
    if corpus is None:
        if prepared is None:
            raise InputError("nothing to score against; pass --references FILE or --data FOLDER")
        return References(prepared.path, prepared.documents, prepared)
    documents = _read_documents(corpus)
    if prepared and prepared.is_extractive:
        # A selector's indices count the sentences as the folder split them.
        documents = [
            replace(document, text=prepared.documents[prepared.sample(document)].text)
            for document in documents
        ]
    return References(corpus.path, documents, prepared)


def by_id(items: Iterable[Any], remedy: str) -> dict[str, Any]:
    """Documents or outputs, none of whose ids may be repeated."""
    found: dict[str, Any] = {}
    for item in items:
        if (first := found.setdefault(item.id, item)) is not item:
            raise InputError(
                f"{item.place}: id {item.id!r} is repeated (first at {first.place}); {remedy}"
            )
    return found


def _read_documents(corpus: CorpusFile | Path) -> list[Document]:
    documents = read_corpus(corpus, need_text=False)
    return list(by_id(documents, "give each document its own id").values())
