"""English word lists by capitalization, which `examples/checker/lexicon.py` builds."""

import lzma
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ctrlsum_plugin.checking.facts.tokens import Token

LEXICON = Path(__file__).parent / "lexicon.txt.xz"
_ENDINGS = ("s", "d", "ed", "ing", "ly", "ness", "ll", "re", "ve")


class Lexicon(NamedTuple):
    """Sets of token keys. The file has one line for each field."""

    common: frozenset[str]
    """Words that are often written in lower case."""
    names: frozenset[str]
    """Words that are hardly ever written in lower case."""


@cache
def lexicon() -> Lexicon:
    lines = lzma.decompress(LEXICON.read_bytes()).decode().splitlines()
    return Lexicon(*(frozenset(line.split()) for line in lines))


def is_common(key: str) -> bool:
    """Whether the word, or its root if the word is not listed, is a common word and no name."""
    common, names = lexicon()
    if key in common or key in names:
        return key in common
    roots = [key.removesuffix(ending) for ending in _ENDINGS if key.endswith(ending)]
    return any(root in common or f"{root}e" in common for root in roots)


def is_inside_sentence(tokens: Sequence[Token], index: int) -> bool:
    """Whether the token stands inside a sentence, where a capital letter marks a name."""
    before = tokens[index - 1].key if index else ""
    if before == ".":
        return index > 1 and tokens[index - 2].key in ("mr", "mrs", "ms", "dr", "st", "prof")
    return before.isalnum() or before in (",", "&", "/")
