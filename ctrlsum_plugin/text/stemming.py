"""Stemmers.

The algorithms differ on 2 to 4% of English words, so neither can replace the other. ROUGE must
stem as `rouge-score` does, and the trained models were fitted to Snowball's stems.
"""

from collections.abc import Callable
from functools import cache, lru_cache

from Stemmer import Stemmer

from ctrlsum_plugin.text.words import words

_PREFIX_LENGTH = 5


@lru_cache(maxsize=1 << 14)
def snowball_stem(word: str, algorithm: str) -> str:
    """`algorithm` is a language's code, or "porter". In other languages a prefix is the stem."""
    try:
        # A stemmer may not be shared between threads, and is quick to make.
        return str(Stemmer(algorithm, 0).stemWord(word)) or word
    except KeyError:
        return word[:_PREFIX_LENGTH]


def stemmed_words(text: str) -> list[str]:
    """The tokens that ROUGE counts. On ASCII text they are exactly those of `rouge-score`."""
    stem = _nltk_porter()
    return [stem(word) if len(word) > 3 and word.isascii() else word for word in words(text)]


@cache
def _nltk_porter() -> Callable[[str], str]:
    # Importing nltk takes a second, which `ctrlsum summarize` must not pay.
    from nltk.stem.porter import PorterStemmer

    return lru_cache(maxsize=1 << 16)(PorterStemmer().stem)
