"""What summarizing asks of a generator, whatever runs it. It needs no torch."""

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
        """As `limit` counts them."""

    def generate(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> NBestLists:
        """The outputs in `searches` for one batch of texts, none of them blank.

        `wholes` are the documents that the texts were picked from, which tell more of a label.
        """

    def generate_constrained(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        """One output again, with no token of a name or a number that the text lacks."""

    def with_cache(self) -> "GenerationBackend":
        """One that gives the same results, and may encode a text once for several searches.

        What it keeps of the texts goes when it is dropped. The original keeps nothing.
        """
