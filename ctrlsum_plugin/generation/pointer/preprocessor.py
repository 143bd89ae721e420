"""A vocabulary of the corpus's words, which each source extends with its own unknown words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ctrlsum_plugin.generation.preprocessor import Example, Preprocessor, shared_fields
from ctrlsum_plugin.text.tokenizers import Tokenizer, TokenizerSpec, build_tokenizer
from ctrlsum_plugin.text.vocabulary import EOS, Vocabulary


@dataclass(frozen=True)
class WordPreprocessor(Preprocessor):
    spec: TokenizerSpec
    words: list[str]

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "WordPreprocessor":
        return cls(*shared_fields(stored), TokenizerSpec(**stored["spec"]), stored["words"])

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return build_tokenizer(self.spec)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def identity(self) -> dict[str, Any]:
        return {"tokenizer": self.spec, "dictionary": self.words}

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer.tokenize(text))

    def _spellings(self) -> dict[int, str]:
        return {self.vocabulary.id_of(word): word.lstrip("▁") for word in self.words}

    def _source(self, text: str) -> Example:
        tokens = self.tokenizer.tokenize(text)
        truncated = ["text"] * (len(tokens) > self.limits["text"])
        tokens = tokens[: self.limits["text"]]
        unknown = self.vocabulary.unknown_words(tokens)
        return Example([*self.vocabulary.encode(tokens, unknown), EOS], unknown, {}, truncated)

    def _target(self, text: str, unknown: Sequence[str]) -> list[int]:
        return [*self.vocabulary.encode(self.tokenizer.tokenize(text), unknown), EOS]

    def _text(self, ids: Sequence[int], unknown: Sequence[str]) -> str:
        return self.tokenizer.detokenize(self.vocabulary.decode(ids, unknown))
