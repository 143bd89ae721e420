"""Count which words cased English corpora write with a capital inside a sentence."""

import lzma
import sys
from collections import Counter

import ctrlsum_plugin
from ctrlsum_plugin.checking.facts.lexicon import LEXICON, is_inside_sentence
from ctrlsum_plugin.checking.facts.tokens import tokenize
from ctrlsum_plugin.core.document import joined

COMMON_SHARE, NAME_SHARE = 0.3, 0.1
"""Of a word's uses that are in lower case: at least the first, and at most the second."""
LEAST_DOCUMENTS = 2


def main(corpora: list[str]) -> None:
    lower, capital = Counter[str](), Counter[str]()
    for corpus in corpora:
        for document in ctrlsum_plugin.read(corpus, on_error=print):
            uses = {
                (token.key, token.text.islower())
                for tokens in map(tokenize, joined(document.text).splitlines())
                for index, token in enumerate(tokens)
                if token.key.isalpha() and token.key.isascii() and is_inside_sentence(tokens, index)
            }
            lower.update(key for key, is_lower in uses if is_lower)
            capital.update(key for key, is_lower in uses if not is_lower)
    total = lower + capital
    shares = {
        key: lower[key] / total[key] for key in sorted(total) if total[key] >= LEAST_DOCUMENTS
    }
    common = [key for key, share in shares.items() if share >= COMMON_SHARE]
    names = [key for key, share in shares.items() if share <= NAME_SHARE]
    LEXICON.write_bytes(lzma.compress(f"{' '.join(common)}\n{' '.join(names)}\n".encode()))
    print(f"{len(common):,} common words and {len(names):,} names")


if __name__ == "__main__":
    main(sys.argv[1:])
