"""Limits on input. They are well above real use, and bound what a broken file can cost."""

import re
from itertools import islice

from ctrlsum_plugin.core.errors import InputError

MAX_CHARACTERS = 20_000_000
"""The limit for a line, a record or a document. War and Peace has 3 million."""
MAX_FILE_BYTES = 500_000_000
"""The limit for a PDF or office file, which is held in memory with its pictures."""
MAX_SENTENCES = 250_000
MAX_BLANK_LINES = 2_000_000
"""Consecutive blank lines. A spreadsheet can export a million."""
MAX_NESTING = 100
MAX_MARKDOWN_CHARACTERS = 5_000_000
MAX_RST_CHARACTERS = 1_000_000
MAX_PAGES = 10_000
MAX_MARKS = 200_000
"""HTML tags, or Markdown's asterisks, brackets and the like."""
MAX_WORD_TAGS = 2_000_000
"""The XML tags of an office document. A page takes up to a thousand."""
MAX_CELLS = 1_000_000
"""The cells of a table, with a merged cell counted in each position that it covers."""
MAX_EXPANSION = 100
"""The highest compression ratio that is accepted. Text compresses about fourfold."""
EXPANSION_WINDOW = 64 << 20
"""The bytes over which the ratio is measured. Less than this is harmless."""

_SENTENCE_END = re.compile(r"[.!?。！？।؟…]+\n?|\n")


def pdf_resource_limits(size: int) -> tuple[int, int]:
    """The bytes of memory and the seconds of CPU in which a PDF of this size must be read."""
    return (512 << 20) + 4 * size, 10 + 40 * size // 10**6


def check_length(characters: int, place: str, limit: int = MAX_CHARACTERS) -> None:
    if characters > limit:
        raise InputError(
            f"{place}: longer than the limit of {limit:,} characters; divide it into documents"
        )


def check_sentences(passage: str | list[str], place: str) -> None:
    """Count sentence-final marks and line ends, since splitting millions of sentences is slow."""
    if len(passage) > MAX_SENTENCES and (
        isinstance(passage, list)
        or any(islice(_SENTENCE_END.finditer(passage), MAX_SENTENCES, None))
    ):
        raise InputError(
            f"{place}: more than the limit of {MAX_SENTENCES:,} sentences and lines; "
            "divide it into documents"
        )


def check_marks(marks: int, place: str, limit: int = MAX_MARKS) -> None:
    if marks > limit:
        raise InputError(
            f"{place}: more than the limit of {limit:,} tags or marks; save it as plain text"
        )


def too_large(place: str, limit: int) -> InputError:
    return InputError(
        f"{place}: larger than the limit of {limit // 10**6} MB; divide it into parts"
    )


def too_deep(place: str, limit: int = MAX_NESTING) -> InputError:
    return InputError(f"{place}: nested deeper than the limit of {limit} levels; flatten it")


def too_compressed(place: str, remedy: str) -> InputError:
    return InputError(
        f"{place}: expands to more than the limit of {MAX_EXPANSION} times its size; "
        f"if that is meant, {remedy}"
    )
