"""Detect claims that the checker cannot judge: those that are too long or not in English."""

import pycld2

from ctrlsum_plugin.checking.facts.lexicon import is_common
from ctrlsum_plugin.checking.facts.tokens import tokenize
from ctrlsum_plugin.text.words import count_words

MAX_WORDS = 150
MAX_TOKENS = 512
NOT_ENGLISH = "the checker reads only English"
TOO_LONG = f"the checker reads claims of up to {MAX_WORDS} words"
_MIN_ENGLISH = 0.75


def why_unjudged(claim: str, evidence: str, language: str) -> str:
    """Return the reason, or "". An English source may still hold a passage in another language."""
    if language != "en" or _is_foreign(claim) or _is_foreign(evidence):
        return NOT_ENGLISH
    return TOO_LONG if count_words(claim) > MAX_WORDS else ""


def _is_foreign(text: str) -> bool:
    """Language identification often errs on one sentence, so its words must be uncommon too."""
    words = [token for token in tokenize(text) if token.key.isalpha()]
    plain = [word.key for word in words if not word.text[0].isupper()]
    if sum(map(is_common, plain)) >= _MIN_ENGLISH * len(plain):
        return False
    letters = " ".join(word.text for word in words if word.text.isprintable())
    code = pycld2.detect(letters, isPlainText=True, bestEffort=True)[2][0][1]
    return code != "en" if code != "un" else len(plain) > 1 and not any(map(is_common, plain))
