"""Cut a corpus into chunks, which are the units of encoding, resuming and sharding.

In torch, the last bits of a sentence's vector depend on its batch. So the cuts depend only on the
documents' lengths, and a run that starts at any cut makes the same later ones.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, TypeVar

from ctrlsum_plugin.core.document import Document, as_record, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus

Item = TypeVar("Item")

# Enough text for sorting by length to leave little padding, and little enough to bound memory.
CHUNK_CHARACTERS = {"cpu": 300_000, "cuda": 2_000_000}


class Shard(NamedTuple):
    id: int = 0
    total: int = 1


@dataclass(frozen=True)
class ScannedCorpus:
    file: CorpusFile
    sizes: list[int]
    """Each document's length in characters."""
    digest: str
    """A hash of the documents, which does not depend on the file's name or format."""
    fields: set[str]
    """The outputs, such as `summary`, that at least one document with a text has."""

    def require(self, fields: Iterable[str], remedy: str) -> None:
        if missing := set(fields) - self.fields:
            raise InputError(
                f"{self.file}: no document has both 'text' and '{min(missing)}'; {remedy}"
            )

    def shard_range(self, shard: Shard, device: str) -> range:
        """The positions of a shard's documents, which are consecutive whole chunks."""
        cuts = [0, *accumulate(map(len, _grouped(self.sizes, int, CHUNK_CHARACTERS[device])))]
        start, end = ((len(cuts) - 1) * i // shard.total for i in (shard.id, shard.id + 1))
        return range(cuts[start], cuts[end])


def scan_corpus(corpus: CorpusFile) -> ScannedCorpus:
    """Read a whole corpus once, so that a broken line is found before hours of encoding."""
    sizes, digest = [], hashlib.sha256()
    fields: set[str] = set()
    for document in read_corpus(corpus):
        sizes.append(_size(document))
        digest.update(json.dumps(as_record(document)).encode())
        if joined(document.text).strip():
            fields.update(document.references)
    return ScannedCorpus(corpus, sizes, digest.hexdigest()[:16], fields)


def chunks_of(documents: Iterable[Document], device: str) -> Iterator[list[Document]]:
    return _grouped(documents, _size, CHUNK_CHARACTERS[device])


def _size(document: Document) -> int:
    return 1 + len(joined(document.text)) + len(joined(document.references.get("summary", "")))


def _grouped(
    items: Iterable[Item], size_of: Callable[[Item], int], enough: int
) -> Iterator[list[Item]]:
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        size += size_of(item)
        if size >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group
