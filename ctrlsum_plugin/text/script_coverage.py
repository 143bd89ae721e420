"""Whether a tokenizer's vocabulary covers a text's script."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import regex
from tokenizers import Tokenizer

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAMPLE_SENTENCES = 200
_SAMPLE_CHARACTERS = 1000
# A name or a short quotation in another script does no harm.
_ENOUGH_LETTERS = 100
_ASCII_LETTER = regex.compile("[A-Za-z]")
_LETTER = regex.compile(r"\p{L}")
# The shares of the letters that may be unknown, and that may be a token each. Multilingual
# encoders know nearly all letters, but spell out up to 70% of Korean.
_MAX_UNKNOWN = 0.2
_MAX_SPELLED = 0.75
# A Chinese character is a word, so it is normal for each to be one token.
_HAN = regex.compile(r"\p{Han}")


def is_barely_covered(
    tokenizer: Tokenizer, unknown_id: int | None, sentences: Sequence[str]
) -> bool:
    """Whether much of the text is unknown to a tokenizer, or spelled letter by letter.

    An English vocabulary has the Russian and Japanese letters, so counting `[UNK]` is not enough.
    """
    openings = [sentence[:_SAMPLE_CHARACTERS] for sentence in sentences]
    sample = list(islice(filter(_is_mostly_not_ascii, openings), _SAMPLE_SENTENCES))
    letters = sum(map(_letters, sample))
    if not letters or (letters < _ENOUGH_LETTERS and 2 * letters < sum(map(_letters, openings))):
        return False
    tokenized = tokenizer.encode_batch(sample, add_special_tokens=False)
    unknown = spelled = 0
    for text, first in zip(sample, tokenized, strict=True):
        pieces = [first, *first.overflowing]
        ids = [token for piece in pieces for token in piece.ids]
        spans = [span for piece in pieces for span in piece.offsets]
        sharing = Counter(spans)
        for (start, end), token in dict(zip(spans, ids, strict=True)).items():
            count = _letters(text[start:end])
            # Several tokens for one letter are its bytes, unless the first is a word-start marker.
            if token == unknown_id or (start and sharing[start, end] > 1):
                unknown += count
            elif count == 1 and not _HAN.search(text, start, end):
                spelled += 1
    return unknown > _MAX_UNKNOWN * letters or unknown + spelled > _MAX_SPELLED * letters


def _is_mostly_not_ascii(text: str) -> bool:
    return not text.isascii() and _letters(text) > 2 * len(_ASCII_LETTER.findall(text))


def _letters(text: str) -> int:
    return len(_LETTER.findall(text))
