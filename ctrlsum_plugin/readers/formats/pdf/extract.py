"""The child process that reads a PDF on standard input, and pickles the builder or an error.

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
from ctrlsum_plugin.readers.formats.pdf.geometry import UNKNOWN
from ctrlsum_plugin.readers.formats.pdf.layout import in_reading_order
from ctrlsum_plugin.readers.formats.pdf.page import Page
from ctrlsum_plugin.readers.formats.pdf.paragraphs import write_lines
from ctrlsum_plugin.readers.formats.pdf.running_heads import mark_running_heads
from ctrlsum_plugin.readers.formats.pdf.segments import build_segments
from ctrlsum_plugin.readers.formats.pdf.tables import carry_headers

_OCR = "run OCR on it first, as with ocrmypdf --force-ocr"
_SCAN = f"scanned, or mostly a picture, whose words cannot be read; {_OCR}"
_PICTURE = "pictures are not read, nor are any words in them"
_FONT = f"a font does not say which letters it shows; {_OCR}"
_FORMULA = "a formula of several lines is read in pieces"
_MERGED = "a table has merged cells, which may be read with the wrong row or column"
_STAMP_CHARACTERS = 300
# Unknown letters, or the run of one letter that a faulty font map gives for an Arabic kashida.
_BAD_MAPPING = re.compile(rf"(?m).{UNKNOWN}|{UNKNOWN}$|([\u0621-\u063a\u0641-\u064a])\1{{3}}")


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
        segments = build_segments(page.spans(), page.rendering.rules, page.width)
        text = "\n".join(segment.text for segment in segments)
        # A scanner or a court may stamp the top or the foot of each page.
        inner = "".join(segment.text for segment in segments if 0.1 < segment.relative_y < 0.9)
        is_scan = page.rendering.is_picture and len(inner) < _STAMP_CHARACTERS
        problems = {_SCAN: is_scan, _FONT: _BAD_MAPPING.search(text), _FORMULA: page.has_formula}
        problems[_PICTURE] = page.rendering.has_picture and not is_scan
        for problem in filter(problems.get, problems):
            unread[problem].add(number)
        segments = [segment for segment in segments if segment.text.strip(UNKNOWN + " ")]
        pages.append((segments, page.rendering.rules))
        has_text |= bool(inner if is_scan else segments)
        page.close()
    if not has_text and unread:
        raise InputError(f"{place}: {next(iter(unread))}")
    mark_running_heads([segments for segments, _ in pages])
    lines = [line for page in pages for line in in_reading_order(*page)]
    carry_headers(lines)
    unread[_MERGED] = {line.page for line in lines if line.table and line.table.has_merged_cells}
    builder = DocumentBuilder(place)
    builder.notes = [
        f"{_page_ranges(sorted(pages))}: {problem}" for problem, pages in unread.items() if pages
    ]
    write_lines(lines, builder)
    return builder


def _page_ranges(numbers: list[int]) -> str:
    """Format page numbers, as in `pages 2-5, 9`."""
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
