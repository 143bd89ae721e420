"""A PDF that has a text layer."""

import json
import subprocess
import sys
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_CHARACTERS, MAX_PAGES, check_length, pdf_allowance
from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.pdf.layout import Line, in_reading_order, without_margins
from ctrlsum_plugin.readers.formats.pdf.paragraphs import write_pages
from ctrlsum_plugin.readers.source import Source

_REFUSALS = {
    "locked": "locked with a password; save a copy that has none",
    "damaged": "not a PDF, or damaged; copy it again",
    "pages": f"more than the limit of {MAX_PAGES:,} pages; divide it into parts",
}
_OCR = "run OCR on it first, as with OCRmyPDF"


def read(source: Source) -> DocumentBuilder:
    pages, scanned = _extracted(source.content(), source.name)
    text = "".join(line.text for page in pages for line in page)
    # A scanner may stamp each page with a number.
    if scanned and len(scanned) > 0.9 * len(pages):
        raise InputError(f"{source.name}: scanned, with pictures in place of text; {_OCR}")
    if sum(map(str.isprintable, text[:100_000])) < 0.7 * len(text[:100_000]):
        raise InputError(f"{source.name}: its fonts do not say which letters they show; {_OCR}")
    builder = DocumentBuilder(source.name)
    if scanned:
        builder.notes.append(
            f"{len(scanned)} page(s), first page {scanned[0]}, hold a picture and no text to read"
        )
    write_pages(list(map(in_reading_order, without_margins(pages))), builder)
    return builder


def _extracted(content: bytes, place: str) -> tuple[list[list[Line]], list[int]]:
    """Each page's pieces of text, and the numbers of the pages that are only a picture.

    A small PDF can hold drawings within drawings that take all memory. PDFium has no limits and
    cannot be interrupted, so it runs in a process of its own, which the system holds to ours.
    """
    memory, seconds = pdf_allowance(len(content))
    limits = map(str, (memory, seconds, MAX_PAGES, MAX_CHARACTERS))
    command = [sys.executable, str(Path(__file__).with_name("extract.py")), *limits]
    result = subprocess.run(command, input=content, capture_output=True, check=False)
    if b"ModuleNotFoundError" in result.stderr:
        raise ModuleNotFoundError(result.stderr.decode().splitlines()[-1])
    if result.returncode:
        raise InputError(
            f"{place}: damaged, or expands past the limit of {memory >> 20:,} MB and {seconds} s "
            "for a PDF of its size; save it again, or as text"
        )
    pages, scanned = [], []
    for number, page in enumerate(map(json.loads, result.stdout.splitlines()), 1):
        if isinstance(page, str):
            raise InputError(f"{place}: {_REFUSALS[page]}")
        check_length(page["characters"], place)
        pages.append([Line(number, page["height"], *piece) for piece in page["pieces"]])
        if page["is_picture"]:
            scanned.append(number)
    return pages, scanned
