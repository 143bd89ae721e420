"""Find duplicate and near-duplicate sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.text.words import words

# In a shorter sentence, one word is much of what it says.
_MIN_WORDS = 6
# A changed word makes two new pairs of words, and a list's number or "U.S." for "US" a few more.
_MOST_OWN_PAIRS = 10
_NUMBER = re.compile(r"(?:[<>≤≥±^√] ?|(?<!\w)[-−+])?[$€£¥]?\d+(?:[.,/]\d+)*%?")
# A list's number, a footnote's mark, and the comma of 1,200.
_NOT_SAID = re.compile(r"^\d{1,3}[.)]\s|(?<=[\s.,])\[\d{1,3}\]|(?<=\d),(?=\d{3}\b)")
# Negations ("t" is the end of "can't"), numbers, and words that turn a statement round.
_DECISIVE_WORDS = """
    no not t never none nor neither nothing nobody nowhere cannot without hardly
    nicht kein keine keinen nie pas jamais non nunca não niet geen inte ikke не нет ни
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion trillion dozen hundreds thousands millions billions dozens
    half once twice first second third fourth fifth sixth seventh eighth ninth tenth last
    more less fewer most least higher lower up down above below before after against
    rise rises rose fall falls fell increase increased decrease decreased win won lose lost
    true false best worst better worse left right north south east west guilty innocent
    approved accepted rejected denied passed failed opened closed buy bought sold enable disable
"""
DECISIVE = frozenset(_DECISIVE_WORDS.split())
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non")


class Repeats(NamedTuple):
    """The indices of the sentences that repeat an earlier one."""

    same: list[int]
    """These differ from it in punctuation or letter case alone."""
    similar: list[int]
    """These differ in one word. That word may be all that matters, as with "safe" and "lethal"."""


def may_repeat(index: TermIndex) -> NDArray[np.bool_]:
    """[N]: whether a sentence could be a repeat. This quick test rules out most sentences."""
    is_own = (np.bincount(index.pair_of) == 1)[index.pair_of]
    return np.bincount(index.sentence_of, is_own, len(index.sizes)) <= _MOST_OWN_PAIRS


def find_repeats(sentences: Sequence[str], order: Iterable[int]) -> Repeats:
    """Find the sentences that repeat one that comes earlier in `order`. A sentence that differs in
    a number or a negation is no repeat."""
    found = Repeats([], [])
    seen: dict[int, list[str]] = {}
    for index in order:
        text = _NOT_SAID.sub("", sentences[index])
        tokens = words(text) or [sentences[index].strip()]
        keys = list(_keys(text, tokens))
        changes = [
            changed
            for theirs in (seen[key] for key in keys if key in seen)
            if (changed := _changed_words(tokens, theirs)) is not None and not _negates(changed)
        ]
        if [] in changes:
            found.same.append(index)
        else:
            found.similar.extend([index] if changes else [])
            seen.update(dict.fromkeys(keys, tokens))
    return found


def _keys(text: str, tokens: Sequence[str]) -> Iterator[int]:
    """Hashes of the whole sentence, and of the sentence without each word that may differ. Repeats
    share a hash, so they are found in linear time."""
    numbers = hash(tuple(_NUMBER.findall(text)))
    whole = numbers + sum(map(hash, tokens))
    yield from (whole, numbers + hash("".join(tokens)))
    if len(text.split()) >= _MIN_WORDS:
        yield from (whole - hash(word) for word in tokens if word not in DECISIVE)


def _changed_words(one: Sequence[str], other: Sequence[str]) -> list[str] | None:
    """The word that was added, or the two that were swapped. None if more than that differs."""
    # "U.S." and "e-mail" are two words each.
    if "".join(one) == "".join(other):
        return []
    if len(one) < len(other):
        one, other = other, one
    at = next((i for i, word in enumerate(other) if word != one[i]), len(other))
    if one[at + 1 :] == other[at:]:
        return list(one[at : at + 1])
    return [one[at], other[at]] if one[at + 1 :] == other[at + 1 :] else None


def _negates(changed: Sequence[str]) -> bool:
    return any(prefix + word in changed for word in changed for prefix in _NEGATING_PREFIXES)
