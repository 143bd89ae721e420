"""A source, indexed once, and all that can be told of a claim from its words."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ctrlsum_plugin.checking.names import KnownNames
from ctrlsum_plugin.checking.numbers import KnownNumbers
from ctrlsum_plugin.checking.terms import MINOR, NOT, Sentence
from ctrlsum_plugin.text.words import ngrams

_NO_CLUE = MINOR | {NOT}
_MOST_SENTENCES = 3
_LEAST_GAIN = 0.08
"""The share of a claim that a further sentence must cover to count as evidence."""


class Reading(NamedTuple):
    """A claim against a source."""

    missing: list[str]
    evidence: list[int]
    """The sentences that cover most of it, the best first."""
    is_copied: bool
    """Whether it is the best of them, word for word."""
    features: dict[str, float]


class Index:
    def __init__(self, sentences: Sequence[str], context: Iterable[str], language: str) -> None:
        """`context` may vouch for a name or a number, but is no evidence: a title, headings."""
        self._language = language
        self._sentences = [Sentence(text, language) for text in sentences]
        self._holders: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, sentence in enumerate(self._sentences):
            for gram in {gram for n in (1, 2, 3) for gram in ngrams(sentence.terms, n)}:
                self._holders[gram].append(number)
        everything = [*self._sentences, *(Sentence(text, language) for text in context)]
        text = " ".join(sentence.text for sentence in everything)
        self._numbers = KnownNumbers(text, [(s.tokens, s.numbers) for s in everything], language)
        months = (month for month, _ in self._numbers.dates)
        self._names = KnownNames([sentence.tokens for sentence in everything], months, language)

    def read(self, text: str) -> Reading:
        claim = Sentence(text, self._language)
        missing, numbers = self._missing(claim), self._evidence(claim.terms)
        evidence = [self._sentences[number] for number in numbers]
        features = {
            "words": _share(ngrams(claim.content, 1), self._holders),
            "triples": _share(ngrams(claim.terms, 3), self._holders),
            "missing": float(bool(missing)),
            "negated": float(_is_negated(claim, evidence)),
            "swapped": float(self._is_swapped(claim, evidence)),
        }
        is_copied = any(_bare(claim.text) == _bare(sentence.text) for sentence in evidence[:1])
        return Reading(missing, numbers, is_copied, features)

    def _missing(self, claim: Sentence) -> list[str]:
        """As written. The words of one name go together, and a date takes in its month."""
        tokens = claim.tokens
        counted = {index for first, after, _ in claim.numbers for index in range(first, after)}
        found = [
            (span.start, False, span.stop) for span in self._numbers.lacking(tokens, claim.numbers)
        ]
        found += [(at, True, at + 1) for at in self._names.lacking(tokens) if at not in counted]
        spans: list[list[int]] = []
        was_name = False
        for first, is_name, after in sorted(found):
            if spans and first < spans[-1][1] + (is_name and was_name):
                spans[-1][1] = max(spans[-1][1], after)
            else:
                spans.append([first, after])
                was_name = is_name
        texts = (claim.text[tokens[first].start : tokens[after - 1].end] for first, after in spans)
        return list(dict.fromkeys(text.removesuffix("'s").removesuffix("’s") for text in texts))

    def _evidence(self, terms: Sequence[str]) -> list[int]:
        """Greedily, by the rarity of the words and pairs that each adds."""
        grams = [gram for gram in [*ngrams(terms, 1), *pairwise(terms)] if gram in self._holders]
        # Any sentence may have a "not". But "So it was." has only minor words to be found by.
        if not _NO_CLUE.issuperset(terms):
            grams = [gram for gram in grams if not _NO_CLUE.issuperset(gram)]
        left = {
            g: math.log(1 + len(self._sentences) / len(self._holders[g])) / len(g) for g in grams
        }
        least, chosen = _LEAST_GAIN * sum(left.values()), list[int]()
        while left and len(chosen) < _MOST_SENTENCES:
            gains: Counter[int] = Counter()
            for gram, weight in left.items():
                gains.update(dict.fromkeys(self._holders[gram], weight))
            best = max(gains, key=lambda at: (gains[at], -len(self._sentences[at].terms), -at))
            if chosen and gains[best] < least:
                break
            chosen.append(best)
            left = {gram: left[gram] for gram in left if best not in self._holders[gram]}
        return chosen

    def _is_swapped(self, claim: Sentence, evidence: Sequence[Sentence]) -> bool:
        """Whether its evidence has another name or number among the same words."""
        theirs = defaultdict(set)
        for sentence in evidence:
            for slot, term in sentence.slots:
                theirs[slot].add(term)
        for slot, ours in claim.slots:
            _, beside, side = slot
            if theirs[slot] and (ours, *beside)[::side] not in self._holders:
                # Two words of one name are the same person.
                pairs = (pair for other in theirs[slot] for pair in ((ours, other), (other, ours)))
                if not any(pair in self._holders for pair in pairs):
                    return True
        return False


def _is_negated(claim: Sentence, evidence: Sequence[Sentence]) -> bool:
    """Whether the claim denies a word that its evidence affirms, or the reverse."""
    theirs = {polarity for sentence in evidence for polarity in sentence.polarities}
    return any((term, not denied) in theirs for term, denied in claim.polarities - theirs)


def _bare(text: str) -> str:
    return "".join(text.casefold().split()).replace("’", "'").rstrip(".")


def _share(items: Sequence[object], known: Container[object]) -> float:
    return sum(item in known for item in items) / max(len(items), 1)
