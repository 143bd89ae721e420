"""Keep what is costly to compute, so that a run goes on from where the last one stopped."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.generation.backend import GenerationBackend, NBestLists
from ctrlsum_plugin.generation.search import Candidate, SearchConfig


class DiskCache:
    """A mapping in a file of JSON Lines, by the digest of each key's `repr`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        lines = path.read_bytes().splitlines() if path.exists() else []
        self._values = {record["key"]: record["value"] for record in map(json.loads, lines)}

    def __contains__(self, key: object) -> bool:
        return _digest(key) in self._values

    def __getitem__(self, key: object) -> Any:
        return self._values[_digest(key)]

    def __setitem__(self, key: object, value: Any) -> None:
        self._values[_digest(key)] = value
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json_line({"key": _digest(key), "value": value}))


class CachedBackend:
    """A run that changes only how outputs are chosen or checked need not search again."""

    def __init__(self, backend: GenerationBackend, cache: DiskCache) -> None:
        self._backend, self._cache = backend, cache
        self.limit, self.count_tokens, self.generate_constrained = (
            backend.limit,
            backend.count_tokens,
            backend.generate_constrained,
        )

    def with_cache(self) -> "CachedBackend":
        return CachedBackend(self._backend.with_cache(), self._cache)

    def generate(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> NBestLists:
        for name, search in searches.items():
            if new := [
                at for at, text in enumerate(texts) if (text, name, search) not in self._cache
            ]:
                own = [wholes[at] for at in new if wholes]
                found = self._backend.generate([texts[at] for at in new], {name: search}, own)[name]
                for at, ranked in zip(new, found, strict=True):
                    self._cache[texts[at], name, search] = [one[:3] for one in ranked]
        return {
            name: [[Candidate(*one) for one in self._cache[text, name, search]] for text in texts]
            for name, search in searches.items()
        }


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:20]
