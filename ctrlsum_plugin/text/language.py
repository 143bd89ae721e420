"""Which language a text is in."""

import re

import pycld2

from ctrlsum_plugin.core.errors import InputError

_SAMPLE = 4000
_NOT_LETTERS = re.compile(r"[\x00-@\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]+")
_CYRILLIC = re.compile("[а-я]")
_RENAMED = {"iw": "he", "jw": "jv"}
_CODES = {code for _, code in pycld2.LANGUAGES} | {"nb", *_RENAMED.values()}


def language_code(given: str | None) -> str:
    """The code in what a user typed, such as `de` for `de-AT`. It is empty for None."""
    if given is None:
        return ""
    if not isinstance(given, str) or _primary(given) not in _CODES:
        raise InputError(f"unknown language {given!r}; give an ISO 639-1 code such as en, de or ja")
    return _primary(given)


def language_of(text: str, stated: str = "") -> str:
    """The stated language, else the one that the text begins in.

    In doubt it is English, or Russian for Cyrillic letters.
    """
    if _primary(stated) in _CODES:
        return _primary(stated)
    # The identifier refuses control characters and those that Unicode leaves unassigned.
    sample = _NOT_LETTERS.sub(" ", text[:_SAMPLE])
    is_reliable, _, ((_, code, _, _), *_) = pycld2.detect(sample, isPlainText=True)
    if is_reliable:
        return _RENAMED.get(code, _primary(code))
    return "ru" if len(_CYRILLIC.findall(sample)) > len(sample) / 2 else "en"


def _primary(tag: str) -> str:
    return re.split("[-_]", tag.strip().lower())[0]
