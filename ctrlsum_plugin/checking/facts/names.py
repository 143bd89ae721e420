"""Find the names in a claim that its source lacks, whatever the capitalization of either."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from ctrlsum_plugin.checking.facts.lexicon import is_common, is_inside_sentence, lexicon
from ctrlsum_plugin.checking.facts.numbers import MONTHS
from ctrlsum_plugin.checking.facts.places import countries
from ctrlsum_plugin.checking.facts.tokens import FUNCTION_WORDS, Token, tokenize

_NO_NAMES = FUNCTION_WORDS | frozenset(
    """mr mrs ms miss dr prof professor sir st jr sr gov sen rep president prime minister mp pm ceo
    government police co inc ltd tv ok nt ve ll""".split()  # noqa: SIM905
)
# These are names only with a capital: "may" in the source does not support "May" in a claim.
_NAMES_BY_CAPITAL = {"us", "may", "march"}
_SMALL = {"and", "but", "for", "from", "into", "over", "the", "via", "with"}
_CALENDAR = (*MONTHS, "monday", "tuesday", "wednesday", "thursday", "friday")
# "European" and "Europe" have one root. A country's people, often irregular, are looked up.
_PEOPLE = re.compile(r"(\w{3,}?)(?:ian|ean|an|ese|ish)")
_PLACE_ENDINGS = ("", "a", "e", "o", "y", "ia", "ea")
_LONGEST_ACRONYM = 5
_MIN_CUT = 3
"""A short form drops at least this many letters: "Dan" is "Daniel", but "Paul" is not "Paula"."""


class KnownNames:
    """The names of a source, with their acronyms and other forms."""

    def __init__(
        self, sentences: Sequence[Sequence[Token]], months: Iterable[str], language: str
    ) -> None:
        self._language = language
        written = {token[:2] for tokens in sentences for token in tokens}
        keys: set[str] = set()
        self._acronyms = {key for text, key in written if text.isupper()}
        self._runs: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
        """For each word, the runs of capitalized words that it stands in."""
        self._near: set[tuple[str, str]] = set()
        """Pairs of a capitalized word and a word within three tokens of it."""
        capitals, in_lower_case, names = 0, 0, lexicon().names
        for tokens in sentences:
            in_lower_case += sum(token.key in names and token.text.islower() for token in tokens)
            for run in _runs(tokens):
                words = tuple(tokens[at].key for at in run)
                capitals += is_inside_sentence(tokens, run[-1])
                keys.update(initials for initials, _ in _initials(tokens, run))
                # "Ji-sung" is also "Jisung".
                keys.update("".join(token.key for token in tokens[at : at + 2]) for at in run)
                for at in run:
                    around = tokens[max(at - 3, 0) : at + 3]
                    self._near.update((tokens[at].key, token.key) for token in around)
                for word in words:
                    self._runs[word].add(words)
        self._is_cased = capitals >= in_lower_case
        # "D'Arcy" is also "Arcy".
        keys.update(key[1:] for text, key in written if text[1:2] in ("'", "’"))
        no_names = _NAMES_BY_CAPITAL - self._runs.keys() if self._is_cased else ()
        keys.update(key for _, key in written if key not in no_names)
        self._forms = set(map(_singular, keys)).union(months)
        self._forms.update([form for key in self._forms for form in _places(key)])
        for name in _CALENDAR:
            if not self._forms.isdisjoint(forms := (name, name[:3], name[:4])):
                self._forms.update(forms)

    def missing_tokens(self, tokens: Sequence[Token]) -> Iterator[int]:
        """Yield the index of each token of a name that the source lacks."""
        is_title_case, known, mixed = _is_title_case(tokens), set[int](), set[int]()
        # A label that opens a claim, as in "Budget Impact: ...", has the capitals of a title.
        label = next((at for at, token in enumerate(tokens[:6]) if token.text == ":"), 0)
        for run in _runs(tokens):
            for initials, words in _initials(tokens, run):
                known.update(words if initials in self._acronyms else ())
            for left, right in pairwise(run):
                first, second = tokens[left].key, tokens[right].key
                known.update([left] if self._is_short_form(first, second) else ())
                known.update([right] if self._is_short_form(second, first) else ())
                if right == left + 1 and self._is_mixed(first, second):
                    mixed.update((left, right))
                if (
                    left + 1 == right == run[-1]
                    and not is_title_case
                    and self._is_made_a_name(first, second)
                ):
                    mixed.update({right} - known)
        for index, token in enumerate(tokens):
            is_known = index not in mixed and (index in known or self._has(token))
            if is_known or not self._is_name(tokens, index, is_title_case or index < label):
                continue
            if index in mixed or not self._has_country(token):
                yield index

    def _has_country(self, token: Token) -> bool:
        """Whether the source calls the same country, or its people, by another name."""
        for names in countries().get(token.key) or countries().get(token.key[:-1], []):
            for name in names:
                keys = [word.key for word in tokenize(name)]
                # A code such as IN or NO is a word too, unless it has its capitals.
                is_code = name.isupper() and (self._is_cased or is_common(keys[0]))
                known = self._acronyms if is_code and keys != ["us"] else self._forms
                if known.issuperset(map(_singular, keys)):
                    return True
                # "Britain" is only ever part of one country's names, and "United" is not.
                own = (key for key in keys if len(countries().get(key, ())) == 1)
                if len(keys) > 1 and any(key in self._forms and not is_common(key) for key in own):
                    return True
        return False

    def _has(self, token: Token) -> bool:
        is_plural_acronym = token.text[:-1].isupper() and token.text.endswith("s")
        key = _singular(token.key.removesuffix("s") if is_plural_acronym else token.key)
        return not self._forms.isdisjoint([key, *_places(key)])

    def _is_short_form(self, word: str, neighbour: str) -> bool:
        return any(
            full.startswith(word) and len(full) >= len(word) + _MIN_CUT
            for run in self._runs.get(neighbour, ())
            for full in run
        )

    def _is_mixed(self, first: str, second: str) -> bool:
        """Whether these are one person's first name and another's surname."""
        firsts, seconds = self._runs.get(first, ()), self._runs.get(second, ())
        return (
            bool(firsts)
            and not (is_common(first) or is_common(second) or {first, second} & _NO_NAMES)
            and all(run[-1] != first and second not in run for run in firsts)
            and any(
                run[-1] == second and len(run) > 1 and not is_common(run[-2]) for run in seconds
            )
        )

    def _is_made_a_name(self, name: str, word: str) -> bool:
        """Whether the claim joins a name and a common word that are never close in the source. "The
        city of Harwick" supports "Harwick City", but "Stanmoor City" does not."""
        is_apart = name in self._runs and (name, word) not in self._near
        return self._is_cased and is_apart and is_common(word) and not is_common(name)

    def _is_name(self, tokens: Sequence[Token], index: int, is_title_case: bool) -> bool:
        text, key = tokens[index][:2]
        if key == "us":
            return text.isupper() and any(token.text != token.text.upper() for token in tokens)
        if len(key) < 2 or not key.isalpha() or key in _NO_NAMES:
            return False
        is_marked = text[0].isupper() and is_inside_sentence(tokens, index) and not is_title_case
        if self._language != "en":
            # German gives every noun a capital.
            is_listed = text[0].isupper() and key in lexicon().names
            return is_listed if self._language == "de" else is_marked
        # A tabloid stresses a common word with CAPITALS.
        if is_marked and not text.isupper():
            return True
        if is_common(key):
            return False
        if text != text.lower():
            return True
        # Where a claim has capitals, a word without one is no name: "arsenal" is not "Arsenal".
        has_capitals = any(token.text != token.text.lower() for token in tokens)
        return not has_capitals and (key in lexicon().names or not self._is_cased)


def _is_title_case(tokens: Sequence[Token]) -> bool:
    """Whether nearly every word is capitalized, so that a capital does not mark a name."""
    lower = sum(token.text.islower() and not _is_small(token.key) for token in tokens)
    marked = sum(token.text.istitle() and token.key in lexicon().common for token in tokens)
    # "Mother-of-three" has a word in lower case even in a title. But with a full stop, it is a
    # sentence full of names.
    is_sentence = bool(tokens) and tokens[-1].text == "."
    return lower <= (0 if is_sentence else min(marked // 3, 2))


def _is_small(key: str) -> bool:
    """Whether even a title leaves it in lower case, as "of" or the "th" of "4th"."""
    return len(key) < 3 or key in _SMALL


def _runs(tokens: Sequence[Token]) -> Iterator[list[int]]:
    """Yield the indices of each run of capitalized words, such as "Bank of England"."""
    kept = [index for index, token in enumerate(tokens) if token.text not in ("of", "for")]
    groups = groupby(kept, lambda index: tokens[index].text[0].isupper())
    return (list(run) for has_capital, run in groups if has_capital)


def _initials(tokens: Sequence[Token], run: list[int]) -> Iterator[tuple[str, list[int]]]:
    """Yield the acronym of each part of a run, with the indices of that part's tokens."""
    for first in range(len(run) - 1):
        for after in range(first + 2, min(first + _LONGEST_ACRONYM, len(run)) + 1):
            yield "".join(tokens[at].key[0] for at in run[first:after]), run[first:after]


def _singular(key: str) -> str:
    """Headlines write "Violets" for "Violet's"."""
    return key.rstrip("s") if len(key) > 3 else key


def _places(key: str) -> list[str]:
    """List the places that a word such as "Californian" may be derived from."""
    people = _PEOPLE.fullmatch(key)
    return [people[1] + ending for ending in _PLACE_ENDINGS] if people else []
