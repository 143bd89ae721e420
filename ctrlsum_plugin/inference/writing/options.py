"""The options of one call to a generator, and the defaults that its model folder stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.text.words import count_words

# Measured on the writer's summaries of news.
_WORDS_PER_SENTENCE = 16


@dataclass(frozen=True)
class InferenceDefaults:
    """Set by `ctrlsum export`. With these defaults, a folder writes as `fairseq-generate` does."""

    brief_words: int = 0
    """How many words the selector picks for it to read. With 0 it reads the opening."""
    headline_words: int = 0
    consistent: bool = False
    language: str = ""
    """The only language that it writes, as an ISO 639 code."""
    conversation: bool = False
    """Whether its briefs are turns under their speakers' names."""
    ranking: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each text, the weights of `RankingFeatures`, as `examples/writer/fit.py` fits them."""
    specialists: bool = False
    """Whether it hands papers, proposals and conversations to the bundled models for them."""


class Length(NamedTuple):
    """The most that a summary may have."""

    amount: int
    in_sentences: bool = False

    @property
    def words(self) -> int:
        return self.amount * (_WORDS_PER_SENTENCE if self.in_sentences else 1)

    def of(self, sentences: Sequence[str]) -> int:
        """The length of these sentences, in this limit's unit."""
        return len(sentences) if self.in_sentences else sum(map(count_words, sentences))


@dataclass(frozen=True)
class GenerationOptions:
    request: Request
    """The control code, the topic and the summary's length."""
    counts_sentences: bool
    """Whether the caller set `request.sentences`."""
    headline_words: int | None
    beam: int | None
    consistent: bool

    def __post_init__(self) -> None:
        for flag, number in (("headline-words", self.headline_words), ("beam", self.beam)):
            if number is not None and not (isinstance(number, Integral) and number >= 1):
                raise InputError(f"--{flag} must be 1 or more, not {number!r}")
        if not isinstance(self.consistent, bool):
            raise InputError(f"consistent must be True or False, not {self.consistent!r}")

    def length_for(self, document_words: int) -> Length | None:
        """The limit on a document's summary, or None if the generator decides."""
        request = self.request
        if request.ratio is not None:
            return Length(max(round(request.ratio * document_words), 1))
        if request.words is not None:
            return Length(request.words)
        return Length(request.sentences, in_sentences=True) if self.counts_sentences else None
