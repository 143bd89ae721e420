"""A source, indexed once, and all that can be told of a claim from its words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import Stemmer

from ctrlsum_plugin.checking.names import KnownNames
from ctrlsum_plugin.checking.numbers import KnownNumbers, Number, numbers_in
from ctrlsum_plugin.checking.tokens import FUNCTION_WORDS, Token, tokenize
from ctrlsum_plugin.text.words import ngrams

_STEMMER = Stemmer.Stemmer("english")
_NEGATIONS = ("not", "no", "never", "neither", "nor", "cannot", "nobody", "none", "nothing")
_NOT = "not"
_MOST_SENTENCES = 3
_MINOR = frozenset(_STEMMER.stemWords(list(FUNCTION_WORDS)))

Gram = tuple[str, ...]


class Reading(NamedTuple):
    """A claim against a source."""

    missing: list[str]
    evidence: list[int]
    """The sentences that cover most of it, the best first."""
    is_copied: bool
    """Whether it is one of them, word for word."""
    features: dict[str, float]


class Index:
    def __init__(self, sentences: Sequence[str], context: str, language: str) -> None:
        """`context` may vouch for a name or a number, but is no evidence: a title, headings."""
        self._language = language
        self._terms: list[list[str]] = []
        self._holders: defaultdict[Gram, list[int]] = defaultdict(list)
        for number, sentence in enumerate(sentences):
            tokens = tokenize(sentence)
            terms = _terms(tokens, numbers_in(tokens, language))
            self._terms.append(terms)
            for gram in {gram for n in (1, 2, 3) for gram in ngrams(terms, n)}:
                self._holders[gram].append(number)
        text = "\n".join([*sentences, context])
        tokens = tokenize(text)
        self._numbers = KnownNumbers(text, tokens, numbers_in(tokens, language), language)
        self._names = KnownNames(tokens, (month for month, _ in self._numbers.dates), language)

    def read(self, claim: str) -> Reading:
        tokens = tokenize(claim)
        numbers = numbers_in(tokens, self._language)
        terms = _terms(tokens, numbers)
        counted = {index for number in numbers for index in range(number.first, number.after)}
        names = (name for name in self._names.lacking(tokens) if name[0] not in counted)
        missing = _as_written(claim, tokens, [*self._numbers.lacking(tokens, numbers)], names)
        evidence = self._evidence(terms)
        best = self._terms[evidence[0]] if evidence else []
        content = [term for term in terms if term not in _MINOR]
        lacking = sum((term,) not in self._holders for term in content)
        features = {
            "words": 1 - lacking / max(len(content), 1),
            "pairs": _share(ngrams(terms, 2), self._holders),
            "triples": _share(ngrams(terms, 3), self._holders),
            "in_one_sentence": _share(content, set(best)),
            "new_words": math.log1p(lacking),
            "missing": float(bool(missing)),
            "negated": float(self._is_negated(terms, evidence)),
        }
        return Reading(missing, evidence, bool(terms) and terms == best, features)

    def _evidence(self, terms: Sequence[str]) -> list[int]:
        """Greedily, by the rarity of the words and pairs that each adds."""
        left = {
            gram: math.log(1 + len(self._terms) / len(self._holders[gram])) / len(gram)
            for gram in [*ngrams(terms, 1), *ngrams(terms, 2)]
            if gram in self._holders and not _MINOR.issuperset(gram)
        }
        chosen: list[int] = []
        while len(chosen) < _MOST_SENTENCES and any(len(gram) == 1 for gram in left):
            gains: Counter[int] = Counter()
            for gram, weight in left.items():
                gains.update(dict.fromkeys(self._holders[gram], weight))
            best = max(gains, key=lambda at: (round(gains[at], 6), -len(self._terms[at]), -at))
            chosen.append(best)
            left = {gram: left[gram] for gram in left if best not in self._holders[gram]}
        return chosen

    def _is_negated(self, terms: Sequence[str], evidence: Sequence[int]) -> bool:
        """Whether the claim denies a word that its evidence affirms, or the reverse."""
        ours = _polarities(terms)
        theirs = set().union(*(_polarities(self._terms[at]) for at in evidence))
        return any((term, not denied) in theirs for term, denied in ours - theirs)


def _terms(tokens: Sequence[Token], numbers: Sequence[Number]) -> list[str]:
    """Stems, with each number as its value and each negation as "not"."""
    keys = [token.key for token in tokens]
    for index, token in enumerate(tokens):
        if token.key in _NEGATIONS or token.text.lower().endswith(("n't", "n’t")):
            keys[index] = _NOT
    for first, after, values in reversed(numbers):
        keys[first:after] = [f"{values[0]:f}".replace(".", "x")]
    return _STEMMER.stemWords([key for key in keys if key.isalnum()])


def _polarities(terms: Sequence[str]) -> set[tuple[str, bool]]:
    """Each word of content, and whether it is the first after a negation."""
    content = [term for term in terms if term not in _MINOR]
    return {(term, before == _NOT) for before, term in zip(["", *content], content, strict=False)}


def _share(items: Sequence[object], known: "set[str] | dict[Gram, list[int]]") -> float:
    return sum(item in known for item in items) / max(len(items), 1)


def _as_written(
    claim: str, tokens: Sequence[Token], numbers: Iterable[range], names: Iterable[range]
) -> list[str]:
    """The words of one name go together, and a date takes in its month."""
    spans: list[list[int]] = []
    was_name = False
    found = [*((span, False) for span in numbers), *((span, True) for span in names)]
    for span, is_name in sorted(found, key=lambda item: (item[0].start, item[1])):
        if spans and span.start < spans[-1][1] + (is_name and was_name):
            spans[-1][1] = max(spans[-1][1], span.stop)
        else:
            spans.append([span.start, span.stop])
            was_name = is_name
    texts = (claim[tokens[first].start : tokens[after - 1].end] for first, after in spans)
    return list(dict.fromkeys(text.removesuffix("'s").removesuffix("’s") for text in texts))
