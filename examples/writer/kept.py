"""Keep what is costly to compute, so that a run goes on from where the last one stopped."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.generation.drafting import Drafter, Drafts
from ctrlsum_plugin.generation.search import Candidate, SearchConfig


class Kept:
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


class KeptDrafter:
    """Systems that differ only in how they choose are given the very same candidates."""

    def __init__(self, drafter: Drafter, folder: Path, outputs: Sequence[str]) -> None:
        self._drafter, self.limit, self.count_tokens = drafter, drafter.limit, drafter.count_tokens
        self._kept = {name: Kept(folder / f"{name}.jsonl") for name in outputs}

    def draft(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> Drafts:
        def key(text: str, name: str) -> tuple[object, ...]:
            search = searches[name]
            lengths = search.min_len, search.max_len_b, search.words
            return text, search.beam, search.lenpen, search.no_repeat_ngram_size, *lengths

        lacking = [
            (t, name) for t in texts for name in searches if key(t, name) not in self._kept[name]
        ]
        if lacking:
            new, names = (list(dict.fromkeys(column)) for column in zip(*lacking, strict=True))
            own = [wholes[texts.index(text)] for text in new if wholes]
            for name, found in self._drafter.draft(
                new, {n: searches[n] for n in names}, own
            ).items():
                for text, ranked in zip(new, found, strict=True):
                    self._kept[name][key(text, name)] = [candidate[:3] for candidate in ranked]
        return {
            name: [[Candidate(*one) for one in self._kept[name][key(text, name)]] for text in texts]
            for name in searches
        }

    def redraft(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        return self._drafter.redraft(text, output, search)


def _digest(key: object) -> str:
    return hashlib.sha256(repr(key).encode()).hexdigest()[:20]
