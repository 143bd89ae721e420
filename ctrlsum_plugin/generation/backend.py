"""The interface to a generator at inference, which torch and ONNX Runtime both implement."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ctrlsum_plugin.generation.search import Candidate, SearchConfig

NBestLists = dict[str, list[list[Candidate]]]
"""For each output, each text's candidates, best first. A label's score is its log-probability."""


class GenerationBackend(Protocol):
    @property
    def limit(self) -> int:
        """The most tokens of a text that it reads."""

    def count_tokens(self, text: str) -> int:
        """The length of a text in the tokens that `limit` counts."""

    def generate(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> NBestLists:
        """Generate the outputs in `searches` for one batch of texts, none of them blank.

        `wholes` are the documents that the texts were picked from. A classifier may read them.
        """

    def generate_constrained(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        """Generate one output with no token of a name or a number that the text lacks."""

    def with_cache(self) -> "GenerationBackend":
        """A copy that gives the same results, and may encode a text once for several searches.

        The original caches nothing, so no text stays in memory once the copy is dropped.
        """
