"""The quantities, dates, names and quotations of a claim that its source does not have."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ctrlsum_plugin.checking.facts.names import KnownNames
from ctrlsum_plugin.checking.facts.numbers import KnownNumbers
from ctrlsum_plugin.checking.facts.quantities import KnownQuantities, quantities_in
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.checking.facts.tokens import Token, tokenize
from ctrlsum_plugin.checking.facts.units import meanings

NUMBER, NAME, QUOTATION = "number", "name", "quotation"

_QUOTED = re.compile(
    r"""(?<![\w"])["“„«](\w[^"“”«»]*)["”“»](?!\w)"""
    r"""|(?<![\w'’])['‘](?!s\b)(\w(?:[^'‘’]|\b['’]\b)*)['’](?!\w)"""
)
# A quotation may leave words out, or put the quoter's own in brackets.
_GAP = re.compile(r"\[[^]]*\]|\. ?\. ?\.|…")


class Missing(NamedTuple):
    start: int
    end: int
    kind: str


class SourceFacts:
    """The numbers, quantities and names of a source."""

    def __init__(self, sentences: Sequence[Sentence], language: str) -> None:
        self._sentences = sentences
        text = " ".join(sentence.text for sentence in sentences)
        self._numbers = KnownNumbers(text, [(s.tokens, s.numbers) for s in sentences], language)
        self._quantities = KnownQuantities(sentences)
        months = (month for month, _ in self._numbers.dates)
        self._names = KnownNames([sentence.tokens for sentence in sentences], months, language)

    def missing(self, claim: Sentence) -> list[Missing]:
        """List what the source lacks, in the claim's order. A name or a date is one span."""
        counted = {index for first, after, _ in claim.numbers for index in range(first, after)}
        names = (
            claim.tokens[at] for at in self._names.missing_tokens(claim.tokens) if at not in counted
        )
        found = [
            Missing(token.start, token.end, NAME) for token in names if not _is_unit(token, claim)
        ]
        found += [*self._missing_numbers(claim), *self._missing_quotations(claim)]
        merged: list[Missing] = []
        for one in sorted(found, key=lambda one: (one.start, one.kind == NAME)):
            last = merged[-1] if merged else None
            is_apart = last and claim.text[last.end : one.start].strip(" -‐‑")
            if last and (one.start < last.end or (one.kind == last.kind == NAME and not is_apart)):
                merged[-1] = last._replace(end=max(last.end, one.end))
            else:
                merged.append(one)
        return merged

    def _missing_numbers(self, claim: Sentence) -> Iterator[Missing]:
        for quantity in quantities_in(claim):
            if span := self._numbers.missing_tokens(claim.tokens, quantity.number):
                if not self._quantities.has_in_another_unit(quantity):
                    yield Missing(claim.tokens[span[0]].start, claim.tokens[span[-1]].end, NUMBER)
            elif self._quantities.is_altered(quantity):
                yield Missing(quantity.start, quantity.end, NUMBER)

    def _missing_quotations(self, claim: Sentence) -> Iterator[Missing]:
        for quoted in _QUOTED.finditer(claim.text):
            parts = (_letters(tokenize(part)) for part in _GAP.split(quoted[1] or quoted[2]))
            if not all(part in self._letters for part in parts):
                yield Missing(*quoted.span(), QUOTATION)

    @cached_property
    def _letters(self) -> str:
        return "".join(_letters(sentence.tokens) for sentence in self._sentences)


def _is_unit(word: Token, claim: Sentence) -> bool:
    """Whether the word is the unit of a number, such as "USD" or "Celsius"."""
    units = (one.unit for one in quantities_in(claim) if one.start <= word.start < one.end)
    return any(map(meanings, units))


def _letters(tokens: Sequence[Token]) -> str:
    """Drop case, punctuation and spaces, which a quoter or a tokenizer may have changed."""
    return "".join(token.key for token in tokens if token.key[0].isalnum() and token.key != "s")
