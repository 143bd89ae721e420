"""The names in a claim that its source lacks, however either uses capitals."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ctrlsum_plugin.checking.lexicon import is_inside_sentence, lexicon
from ctrlsum_plugin.checking.numbers import MONTHS
from ctrlsum_plugin.checking.tokens import FUNCTION_WORDS, Token

_TITLES = frozenset(
    """mr mrs ms miss dr prof professor sir st jr sr president prime minister mp pm ceo government
    police tv ok""".split()  # noqa: SIM905
)
# The source's "may" does not vouch for a claim's "May".
_NAMES_BY_CAPITAL = {"us", "may", "march"}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ALIKE = [
    *("us usa america american", "uk britain british briton brit", "england english"),
    *("scotland scottish scot", "wales welsh", "ireland irish", "france french", "spain spanish"),
    *("netherlands holland dutch", "switzerland swiss", "greece greek", "denmark danish"),
    *("poland polish", "norway norwegian", "portugal portuguese", "belgium belgian"),
    *("finland finnish", "thailand thai", "australia australian aussie", "united utd"),
    *("conservative tory tories", "covid coronavirus", "christmas xmas", "september sept"),
    *(f"{name} {name[:3]}" for name in (*MONTHS, *_DAYS) if name[:3] not in ("sun", "sat")),
]
_PEOPLES = ("ian", "ean", "an", "ese", "ish", "i")
_PLACES = ("", "a", "e", "o", "y", "ia", "ea", "en", "ey", "on", "istan")
_LONGEST_ACRONYM = 5


class KnownNames:
    """Those of a source."""

    def __init__(
        self, sentences: Sequence[Sequence[Token]], months: Iterable[str], language: str
    ) -> None:
        self._language = language
        capitals, in_lower_case, names, keys = 0, 0, lexicon().names, set[str]()
        for tokens in sentences:
            in_lower_case += sum(token.key in names and token.text.islower() for token in tokens)
            marked = [index for index, token in enumerate(tokens) if token.text[0].isupper()]
            capitals += sum(is_inside_sentence(tokens, index) for index in marked)
            # "Ji-sung" is also "Jisung".
            keys.update("".join(token.key for token in tokens[at : at + 2]) for at in marked)
            keys.update(initials for initials, _ in _initials(tokens))
        self._is_cased = capitals >= in_lower_case
        written = {token[:2] for tokens in sentences for token in tokens}
        keys.update(key for _, key in written)
        self._acronyms = {key for text, key in written if text.isupper()}
        # "D'Arcy" is also "Arcy".
        keys.update(key[1:] for text, key in written if text[1:2] in ("'", "’"))
        if self._is_cased:
            keys -= _NAMES_BY_CAPITAL - {key for text, key in written if not text.islower()}
        self._forms = set(map(_singular, keys)).union(months)
        self._forms.update(
            [form for key in self._forms if key.endswith(_PEOPLES) for form in _places(key)]
        )
        for group in map(str.split, _ALIKE):
            if not self._forms.isdisjoint(map(_singular, group)):
                self._forms.update(map(_singular, group))

    def lacking(self, tokens: Sequence[Token]) -> Iterator[int]:
        """Each token of a name that the source does not have."""
        is_titled = not any(
            token.text.islower() and len(token.key) > 3 and token.key not in FUNCTION_WORDS
            for token in tokens
        )
        shortened = {
            index
            for initials, words in _initials(tokens)
            if initials in self._acronyms
            for index in words
        }
        for index, token in enumerate(tokens):
            is_known = index in shortened or self._has(token.key)
            if not is_known and self._is_name(tokens, index, is_titled):
                yield index

    def _has(self, key: str) -> bool:
        key = _singular(key)
        return key in self._forms or not self._forms.isdisjoint(_places(key))

    def _is_name(self, tokens: Sequence[Token], index: int, is_titled: bool) -> bool:
        text, key = tokens[index][:2]
        if len(key) < 2 or not key.isalpha() or key in _TITLES:
            return False
        is_marked = text[0].isupper() and is_inside_sentence(tokens, index) and not is_titled
        if self._language != "en":
            # German gives every noun a capital.
            return key in lexicon().names if self._language == "de" else is_marked
        if key == "us":
            return text.isupper() and not all(token.text == token.text.upper() for token in tokens)
        if key in FUNCTION_WORDS:
            return False
        if is_marked and not text.isupper():
            return True
        if _is_common(key):
            return False
        return text != text.lower() or key in lexicon().names or not self._is_cased


def _initials(tokens: Sequence[Token]) -> Iterator[tuple[str, list[int]]]:
    """What each run of words with capitals could be shortened to, and its tokens."""
    kept = [i for i, token in enumerate(tokens) if token.text not in ("of", "for", "and")]
    for has_capital, group in groupby(kept, lambda i: tokens[i].text.istitle()):
        run = list(group) if has_capital else []
        for first in range(len(run) - 1):
            for after in range(first + 2, min(first + _LONGEST_ACRONYM, len(run)) + 1):
                yield "".join(tokens[i].key[0] for i in run[first:after]), run[first:after]


def _is_common(key: str) -> bool:
    """A rare word may still be made from a common one."""
    common, names = lexicon()
    if key in common or key in names:
        return key in common
    endings = ("s", "es", "d", "ed", "ing", "ly", "ness")
    roots = [key.removesuffix(ending) for ending in endings]
    return any(root in common or f"{root}e" in common for root in roots if root != key)


def _singular(key: str) -> str:
    """Headlines write "Violets" for "Violet's"."""
    return key.rstrip("s") if len(key) > 3 else key


def _places(key: str) -> list[str]:
    """What a word such as "Italian" may be made from."""
    roots = [key.removesuffix(ending) for ending in _PEOPLES if key.endswith(ending)]
    return [root + ending for root in roots if len(root) > 3 for ending in _PLACES]
