"""A program that reads a PDF on standard input, and writes its builder or its refusal as a pickle.

Its arguments are the file's name, and its limits in bytes of memory and in seconds.
"""

import pickle
import re
import sys
from collections import defaultdict
from contextlib import suppress
from itertools import groupby

import pypdfium2
from pypdfium2 import raw

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import MAX_PAGES, check_length
from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.pdf.joining import joined_pieces
from ctrlsum_plugin.readers.formats.pdf.layout import in_reading_order
from ctrlsum_plugin.readers.formats.pdf.margins import mark_running_heads
from ctrlsum_plugin.readers.formats.pdf.page import Page
from ctrlsum_plugin.readers.formats.pdf.paragraphs import write_lines
from ctrlsum_plugin.readers.formats.pdf.pieces import UNKNOWN
from ctrlsum_plugin.readers.formats.pdf.tables import carry_headers

_OCR = "run OCR on it first, as with ocrmypdf --force-ocr"
_SCAN = f"scanned, or mostly a picture, whose words cannot be read; {_OCR}"
_PICTURE = "pictures are not read, nor are any words in them"
_FONT = f"a font does not say which letters it shows; {_OCR}"
_FORMULA = "a formula of several lines is read in pieces"
_MERGED = "a table has merged cells, which may be read with the wrong row or column"
_STAMP_CHARACTERS = 300
# A faulty map gives a letter for the stroke that stretches an Arabic word.
_MISSPELT = re.compile(rf"(?m).{UNKNOWN}|{UNKNOWN}$|([\u0621-\u063a\u0641-\u064a])\1{{3}}")


def read_pages(content: bytes, place: str) -> DocumentBuilder:
    document = pypdfium2.PdfDocument(content)
    if len(document) > MAX_PAGES:
        raise InputError(
            f"{place}: more than the limit of {MAX_PAGES:,} pages; divide it into parts"
        )
    document.init_forms()
    pages, characters, has_text = [], 0, False
    unread: dict[str, set[int]] = defaultdict(set)
    for number in range(1, len(document) + 1):
        page = Page(document, number)
        check_length(characters := characters + len(page.letters), place)
        pieces = joined_pieces(page.spans(), page.view.rules, page.width)
        text = "\n".join(piece.text for piece in pieces)
        # A scanner or a court may stamp the top or the foot of each page.
        inner = "".join(piece.text for piece in pieces if 0.1 < piece.depth < 0.9)
        is_scan = page.view.is_picture and len(inner) < _STAMP_CHARACTERS
        faults = {_SCAN: is_scan, _FONT: _MISSPELT.search(text), _FORMULA: page.has_formula}
        faults[_PICTURE] = page.view.has_picture and not is_scan
        for fault in filter(faults.get, faults):
            unread[fault].add(number)
        pieces = [piece for piece in pieces if piece.text.strip(UNKNOWN + " ")]
        pages.append((pieces, page.view.rules))
        has_text |= bool(inner if is_scan else pieces)
        page.close()
    if not has_text and unread:
        raise InputError(f"{place}: {next(iter(unread))}")
    mark_running_heads([pieces for pieces, _ in pages])
    lines = [line for page in pages for line in in_reading_order(*page)]
    carry_headers(lines)
    unread[_MERGED] = {line.page for line in lines if line.table and line.table.has_merged_cells}
    builder = DocumentBuilder(place)
    builder.notes = [
        f"{_named(sorted(pages))}: {fault}" for fault, pages in unread.items() if pages
    ]
    write_lines(lines, builder)
    return builder


def _named(numbers: list[int]) -> str:
    """As in `pages 2-5, 9`."""
    groups = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in groups]
    names = (f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"page{'s' * (len(numbers) > 1)} {', '.join(names)}"


def _main(place: str, memory: int, seconds: int) -> None:
    # Windows has no such limits, and macOS may refuse that on memory.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    outcome: DocumentBuilder | str
    try:
        outcome = read_pages(sys.stdin.buffer.read(), place)
    except InputError as error:
        outcome = str(error)
    except pypdfium2.PdfiumError as error:
        outcome = f"{place}: not a PDF, or damaged; copy it again"
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            outcome = f"{place}: locked with a password; save a copy that has none"
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _main(sys.argv[1], *map(int, sys.argv[2:]))
