"""Analyse a sentence into terms (stems), with its numbers, names and negations."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ctrlsum_plugin.checking.facts.lexicon import is_inside_sentence, lexicon
from ctrlsum_plugin.checking.facts.numbers import numbers_in
from ctrlsum_plugin.checking.facts.tokens import FUNCTION_WORDS, Token, tokenize
from ctrlsum_plugin.text.stemming import snowball_stem
from ctrlsum_plugin.text.words import ngrams

STOP_TERMS = frozenset(snowball_stem(word, "en") for word in FUNCTION_WORDS)
_NEGATIONS = {"not", "no", "never", "neither", "nor", "cannot", "nobody", "none", "nothing"}
# Contractions are listed without the apostrophe. "nt" alone is how tokenized corpora split them.
_VERBS = "is are was were do does did has have had ca wo could would should"
_NEGATIONS |= {f"{verb}nt" for verb in ("", *_VERBS.split())}
NOT, _NUMBER = "not", "#"

Slot = tuple[str, tuple[str, ...], int]
"""The context of a name or number: its kind, the words on one side of it, and that side (-1 or
1)."""


@dataclass
class Sentence:
    text: str
    language: str

    def __post_init__(self) -> None:
        # macOS may store é as two characters.
        self.text = unicodedata.normalize("NFC", self.text)
        self.tokens = tokenize(self.text)
        self.numbers = numbers_in(self.tokens, self.language)
        keys = [NOT if token.key in _NEGATIONS else token.key for token in self.tokens]
        keys = [key if key.isalnum() else "" for key in keys]
        for first, after, values in self.numbers:
            keys[first:after] = [f"{_NUMBER}{values[0]}"] + [""] * (after - first - 1)
        self.token_indices = [index for index, key in enumerate(keys) if key]
        """The index of each term's token."""
        self.terms = [snowball_stem(keys[index], "en") for index in self.token_indices]
        """Stems, with each number as its value and each negation as "not"."""

    @cached_property
    def content(self) -> list[str]:
        return [term for term in self.terms if term not in STOP_TERMS]

    @cached_property
    def grams(self) -> set[tuple[str, ...]]:
        """The n-grams of one, two and three terms."""
        return {gram for n in (1, 2, 3) for gram in ngrams(self.terms, n)}

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The word behind each term that is not a number."""
        words = zip(self.terms, self.token_indices, strict=True)
        return {term: self.tokens[at].key for term, at in words if not term.startswith(_NUMBER)}

    @cached_property
    def polarities(self) -> set[tuple[str, bool]]:
        """Each content term, and whether it directly follows a negation."""
        befores = ["", *self.content]
        return {(term, before == NOT) for before, term in zip(befores, self.content, strict=False)}

    @cached_property
    def number_terms(self) -> list[str]:
        """The terms of its numbers."""
        return [term for term in self.terms if term.startswith(_NUMBER)]

    @cached_property
    def names(self) -> list[str]:
        """The terms of its names."""
        return [
            term
            for term, place in zip(self.terms, self.token_indices, strict=True)
            if term not in STOP_TERMS
            and not term.startswith(_NUMBER)
            and _is_name(self.tokens, place)
        ]

    @cached_property
    def slots(self) -> list[tuple[Slot, str]]:
        """Each context of a name or number, with the term that fills it."""
        return list(self._slots())

    def _slots(self) -> Iterator[tuple[Slot, str]]:
        for at, (term, place) in enumerate(zip(self.terms, self.token_indices, strict=True)):
            kind = "number" if term.startswith(_NUMBER) else "name"
            if kind == "number" or (term not in STOP_TERMS and _is_name(self.tokens, place)):
                for side, words in ((-1, self.terms[:at][::-1]), (1, self.terms[at + 1 :])):
                    # "In" alone would match any place.
                    beside = words[: 2 if words and words[0] in STOP_TERMS else 1]
                    if not STOP_TERMS.issuperset(beside):
                        yield (kind, tuple(beside), side), term


def _is_name(tokens: Sequence[Token], index: int) -> bool:
    text, key = tokens[index][:2]
    if text[0].isupper():
        return key not in lexicon().common or (text.istitle() and is_inside_sentence(tokens, index))
    return key in lexicon().names
