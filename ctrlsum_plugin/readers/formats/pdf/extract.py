"""A program that reads a PDF on standard input, and writes a line of JSON for each page.

Its arguments are its limits: bytes of memory, seconds, pages and characters. A line that is a
string says why it gave up. It imports nothing of ours, so as to start quickly.
"""

import ctypes
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pypdfium2
from pypdfium2 import raw

# PDFium puts a sign of its own for a hyphen that ends a line, and no line break after it.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_LINE = re.compile(r"[^\s\x02\ufffe](?:[^\r\n\x02\ufffe]*[^\s\x02\ufffe])?[\x02\ufffe]?")
_CITING = re.compile(
    r"(?:(?<=[a-z]{3})|(?<=[^\d][.,;:)”’])|(?<=\d{4}\.)|^)\d{1,3}(?:[,–-]\d{1,3}){0,9}$"
)
_POWER = re.compile(r"(?<=10)[-−–]?\d\d?\W?$")
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|-medi|[a-z]bx|cmb\d|T[BZ]\b")
_MONO = re.compile(rb"(?i)mono|courier|consol|typewriter|monl|menlo|(cm|sf|ec|tx|t1x)(sl|i)?tt")
_GAP = 0.7
"""In heights of a character. A wider space may part two columns, or two cells."""
_STAMP_CHARACTERS = 40

Word = tuple[str, int, float, float]
"""Its text, the index of its first character, and its left and right edges."""


class _Page:
    """Lengths are in points from the top left, with the page turned so that its text is upright."""

    def __init__(self, page: Any) -> None:
        self._textpage = page.get_textpage()
        self._handle = self._textpage.raw
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._name = ctypes.create_string_buffer(200)
        self.count = self._textpage.count_chars()
        samples = range(0, self.count, self.count // 15 + 1)
        turns = Counter(round(self._type_at(index)[1] / 90) % 4 for index in samples)
        self._turn = max(turns, key=turns.__getitem__, default=0)
        left, bottom, right, top = page.get_bbox()
        _, _, self._top, lowest = self._upright(left, right, top, bottom)
        self.height = lowest - self._top

    def pieces(self) -> Iterator[list[Any]]:
        """Runs of words with no wide space in them, in the order in which they are drawn."""
        words: list[Word] = []
        middle = 0.0
        for found in self._words():
            text, start = found[0], found.start()
            mark = text[-1].isdigit() and _CITING.search(text)
            if mark and self._is_raised(start + mark.start(), after_digit=False):
                text = text[: mark.start()]
            if not text:
                continue
            left, right, top, bottom = self._edges(start)
            last_left, last_right, last_top, last_bottom = self._edges(start + len(text) - 1)
            left, right, height = min(left, last_left), max(right, last_right), bottom - top
            if words:
                gap = max(left - words[-1][3], words[-1][2] - right)
                if gap > _GAP * height or abs((top + bottom) / 2 - middle) > _GAP * height:
                    yield from self._piece(words)
                    words = []
            power = _POWER.search(text, len(text) - 4)
            if power and self._is_raised(start + power.start(), after_digit=True):
                text = f"{text[: power.start()]}^{power[0]}"
            words.append((text, start, left, right))
            middle = (last_top + last_bottom) / 2
        yield from self._piece(words)

    def _words(self) -> Iterator[re.Match[str]]:
        """To save time, a line that is drawn at one go and is closely set counts as one word."""
        text = self._text()
        for line in _LINE.finditer(text):
            start, length = line.start(), len(line[0])
            if raw.FPDFText_CountRects(self._handle, start, length) == 1:
                left, _, top, bottom = self._edges(start)
                if 0 < self._edges(line.end() - 1)[1] - left < 0.55 * (bottom - top) * length:
                    yield line
                    continue
            yield from _WORD.finditer(text, start, line.end())

    def _text(self) -> str:
        """With one character at each of PDFium's indices."""
        text = self._textpage.get_text_range()
        if len(text) == self.count:
            return text
        codes = (raw.FPDFText_GetUnicode(self._handle, index) for index in range(self.count))
        return "".join(chr(min(code, sys.maxunicode)) for code in codes)

    def _piece(self, words: list[Word]) -> Iterator[list[Any]]:
        if not words:
            return
        samples = [words[n][1] for n in sorted({(len(words) - 1) * n // 3 for n in range(4)})]
        types = sorted((*self._type_at(index), index) for index in samples)
        size, angle, index = types[len(types) // 2]
        # A watermark, or a stamp in the margin.
        if abs((angle - 90 * self._turn + 180) % 360 - 180) > 10:
            return
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        baseline = self._upright(x.value, x.value, y.value, y.value)[2] - self._top
        fonts = list(map(self._font_at, samples))
        text = re.sub("[\x02\ufffe]", "-", " ".join(word[0] for word in words))
        yield [
            text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
            min(word[2] for word in words),
            max(word[3] for word in words),
            baseline,
            round(size, 1),
            all(map(_BOLD.search, fonts)),
            all(map(_MONO.search, fonts)),
        ]

    def _is_raised(self, index: int, after_digit: bool) -> bool:
        """Whether a number is smaller and higher than the text before it, as a footnote's is."""
        if not index:
            return False
        before = index - 1 - bool(index > 1 and raw.FPDFText_IsGenerated(self._handle, index - 1))
        before -= bool(before and raw.FPDFText_IsGenerated(self._handle, before))
        (left, _, top, bottom), (_, right, high, low) = self._edges(index), self._edges(before)
        is_beside = abs(left - right) < bottom - top and high < bottom < low - (low - high) / 5
        is_power = chr(raw.FPDFText_GetUnicode(self._handle, before) % 128).isdigit()
        is_small = self._type_at(index)[0] < 0.85 * self._type_at(before)[0]
        return is_beside and is_small and is_power == after_digit

    def _edges(self, index: int) -> tuple[float, float, float, float]:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        return self._upright(box.left, box.right, box.top, box.bottom)

    def _upright(
        self, left: float, right: float, top: float, bottom: float
    ) -> tuple[float, float, float, float]:
        for _ in range(self._turn):
            left, right, top, bottom = bottom, top, -left, -right
        return left, right, -top, -bottom

    def _type_at(self, index: int) -> tuple[float, float]:
        """A character's size, and its angle in degrees."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = raw.FPDFText_GetFontSize(self._handle, index) * math.hypot(matrix.c, matrix.d)
        return abs(size), math.degrees(math.atan2(matrix.b, matrix.a))

    def _font_at(self, index: int) -> bytes:
        self._name.value = b""
        raw.FPDFText_GetFontInfo(self._handle, index, self._name, len(self._name), None)
        return self._name.value


def _pages(content: bytes, most_pages: int, most_characters: int) -> Iterator[Any]:
    document = pypdfium2.PdfDocument(content)
    if len(document) > most_pages:
        yield "pages"
        return
    characters = 0
    for page in document:
        text = _Page(page)
        characters += text.count
        is_too_long = characters > most_characters
        is_bare = text.count < _STAMP_CHARACTERS
        yield {
            "characters": characters,
            "height": text.height,
            "pieces": [] if is_too_long else list(text.pieces()),
            "is_picture": is_bare and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])),
        }
        page.close()
        if is_too_long:
            return


def _main(memory: int, seconds: int, most_pages: int, most_characters: int) -> None:
    # Windows has no such limits, and macOS may refuse that on memory.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        for page in _pages(sys.stdin.buffer.read(), most_pages, most_characters):
            print(json.dumps(page))
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        print(json.dumps("locked" if is_locked else "damaged"))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
