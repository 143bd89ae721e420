"""A page's visible characters from PDFium, grouped into spans."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from pypdfium2 import raw

from ctrlsum_plugin.readers.formats.pdf.geometry import UNKNOWN, Line
from ctrlsum_plugin.readers.formats.pdf.runs import find_runs, find_struck
from ctrlsum_plugin.readers.formats.pdf.visibility import RenderedPage
from ctrlsum_plugin.readers.notation.symbols import decode_font

_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi|[a-z]bx|cmb\d|T[BZ]\b")
_MONO = re.compile(r"(?i)mono|courier|consol|typewriter|monl|menlo|(cm|sf|ec|tx|t1x)(sl|i)?tt")
_LARGE_SYMBOLS = re.compile(r"(?i)(cm|tx|px|mt)ex|MathEx")
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\ue000-\uf8ff]")
_CODES = re.compile(r"[ -~\uf020-\uf0ff]+")


@cache
def _is_symbolic(font: str) -> bool:
    return decode_font("a", font) != "a"


def _close_gaps(spans: list[Line]) -> None:
    """Widen spans over hidden or struck words, so the space is not taken for a gutter."""
    shown = None
    for span in spans:
        if span.text.strip():
            shown = span
        elif (
            shown
            and abs(span.baseline - shown.baseline) < 1
            and -1 < span.left - shown.right < 0.7 * span.size
        ):
            shown.right = span.right - 0.2 * span.size * shown.text.endswith(" ")


class Page:
    """A page, rotated so that most of its text is upright."""

    def __init__(self, document: Any, number: int) -> None:
        self._number, self._page = number, document[number - 1]
        self._ticks = list(self._flatten_annotations(document))
        self._page.set_rotation(0)
        self._text = self._page.get_textpage()
        count = self._text.count_chars() - 1
        samples = range(0, count, count // 15 + 1) if count > 0 else []
        turns = Counter(round(self._size_and_angle(index)[1] / 90) % 4 for index in samples)
        self._turn = max(turns, key=turns.__getitem__, default=0)
        is_vertical = not self._turn and 2 * sum(map(self._is_over_next, samples)) > len(samples)
        if self._turn or is_vertical:
            self._page.set_rotation(90 * self._turn or 270)
            self._text = self._page.get_textpage()
        self._indices = range(self._text.count_chars())
        text = self._text.get_text_range()
        if len(text) != len(self._indices):
            codes = self._for_each_character(raw.FPDFText_GetUnicode, ctypes.c_uint)
            text = "".join(map(chr, codes.clip(0, 0x10FFFF)))
        # PDFium has signs of its own for a hyphen that ends a line.
        self._original = re.sub("[\x02\ufffe]", "-", text)
        self.letters = list(self._original)
        self.width, self._height = self._page.get_size()
        self.rendering = RenderedPage(self._page)
        self.has_formula = False

    def close(self) -> None:
        self._page.close()

    def _is_over_next(self, index: int) -> bool:
        """Whether a character stands above the next, as in vertical Japanese and Chinese."""
        this, below = (self._text.get_charbox(n, loose=True) for n in (index, index + 1))
        return bool(
            abs(this[0] - below[0]) < 1 and this[3] - below[3] > (this[3] - this[1]) / 2 > 0
        )

    def _flatten_annotations(self, document: Any) -> Iterator[tuple[Any, bool]]:
        """Make a form's answers, typed notes and strokes part of the page. Yield its tick boxes."""
        page, form, is_marked = self._page, document.formenv, False
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            mark = raw.FPDFPage_GetAnnot(page, index)
            is_marked = is_marked or raw.FPDFAnnot_GetSubtype(mark) != raw.FPDF_ANNOT_LINK
            field = raw.FPDFAnnot_GetFormFieldType(form, mark) if form else -1
            is_shown = not raw.FPDFAnnot_GetFlags(mark) & (2 | raw.FPDF_ANNOT_FLAG_NOVIEW)
            is_tick = field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
            if is_shown and is_tick:
                raw.FPDFAnnot_GetRect(mark, box := raw.FS_RECTF())
                edges = box.left, box.bottom, box.right, box.top
                yield edges, raw.FPDFAnnot_IsChecked(form, mark)
            # What a field with no value shows is a placeholder.
            is_empty = field > 0 and raw.FPDFAnnot_GetFormFieldValue(form, mark, None, 0) <= 2
            if is_tick or not is_shown or (is_empty and field != raw.FPDF_FORMFIELD_SIGNATURE):
                raw.FPDFAnnot_SetFlags(mark, raw.FPDF_ANNOT_FLAG_HIDDEN)
            raw.FPDFPage_CloseAnnot(mark)
        if is_marked:
            # Drawing gives each annotation an appearance, and flattening needs the page's box.
            page.render(8 / max(page.get_size()))
            page.set_mediabox(*page.get_bbox())
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
            page.close()
            self._page = document[self._number - 1]

    def _for_each_character(self, function: Any, result: Any, *addresses: range) -> Any:
        """Call PDFium for every character. Plain addresses halve the time that ctypes takes."""
        types = [ctypes.c_void_p, ctypes.c_int, *(ctypes.c_void_p for _ in addresses)]
        call = ctypes.cast(function, ctypes.PYFUNCTYPE(result, *types))
        handle = ctypes.cast(self._text.raw, ctypes.c_void_p).value
        return np.fromiter(map(call, repeat(handle), self._indices, *addresses), np.int64)

    def spans(self) -> list[Line]:
        """Runs of characters in one style with no wide gap. Right-to-left text is left as drawn."""
        edges = np.zeros((len(self.letters), 4), np.float32)
        addresses = range(edges.ctypes.data, edges.ctypes.data + edges.nbytes, 16)
        self._for_each_character(raw.FPDFText_GetLooseCharBox, ctypes.c_int, addresses)
        boxes = np.nan_to_num(np.stack(self.rendering.upright(*edges.T[[0, 3, 2, 1]]), 1))
        objects = self._for_each_character(raw.FPDFText_GetTextObject, ctypes.c_size_t)
        self._mark_unmapped()
        runs = find_runs(self.letters, boxes, objects)
        spans = list(map(self._make_span, runs.indices, runs.boxes.tolist()))
        visible, widths = self.rendering.visible(boxes, objects, runs), boxes[:, 2] - boxes[:, 0]
        for index in runs.order[~visible[runs.order]].tolist():
            # A combining mark has no width of its own.
            visible[index] = (widths[index] < 1 and visible[index - 1]) or self._lacks_glyph(index)
        visible &= ~find_struck(
            boxes, runs, spans, [*self.rendering.rules, *self.rendering.strokes(spans)]
        )
        for index in runs.order[~visible[runs.order]].tolist():
            self.letters[index] = " " * self.letters[index].endswith(" ")
        centres, fixed = boxes[:, 0] + widths / 2, set()
        is_even = -runs.minimum(-widths) < 1.02 * runs.minimum(widths)
        for n, (run, span) in enumerate(zip(runs.indices, spans, strict=True)):
            span.text, span.centres = self._span_text(run, span, visible), centres[run]
            # A font of fixed pitch may not say so in its name.
            if is_even[n] and len(set(re.findall("[a-zA-Z]", span.text))) > 9:
                fixed.add(span.font)
        for span in spans:
            span.is_mono |= span.font in fixed
        _close_gaps(spans)
        for box, is_ticked in self._ticks:
            left, top, right, bottom = self.rendering.upright(*box)
            place = left, right, (top + 3 * bottom) / 4, min(bottom - top, 10)
            spans.append(Line(self._number, bottom / self._height, "☐☒"[is_ticked], *place))
        return [span for span in spans if span.text.strip() and span.size > 1]

    def _mark_unmapped(self) -> None:
        """Mark the letters of fonts with no Unicode map as unknown.

        PDFium then gives the glyph's number, which in an old font is the right letter.
        """
        fonts = defaultdict(list)
        unmapped = self._for_each_character(raw.FPDFText_HasUnicodeMapError, ctypes.c_int) > 0
        for index in np.flatnonzero(unmapped).tolist():
            fonts[self._font_at(index)].append(index)
        for font, indices in fonts.items():
            text = "".join(self.letters[index] for index in indices)
            is_plain = not font and sum(map(str.isalnum, text)) > 0.7 * len(text)
            is_known = _is_symbolic(font) or sum(map(text.count, "aeiou")) > 0.2 * len(text)
            for index in [] if is_plain or is_known else indices:
                self.letters[index] = UNKNOWN

    def _make_span(self, run: Any, box: list[float]) -> Line:
        x, y, first = ctypes.c_double(), ctypes.c_double(), int(run[0])
        raw.FPDFText_GetCharOrigin(self._text.raw, first, x, y)
        baseline = self.rendering.upright(x.value, y.value, x.value, y.value)[1]
        (left, top, right, bottom), (size, angle) = box, self._size_and_angle(first)
        fonts = [self._font_at(index) for index in dict.fromkeys((first, int(run[-1])))]
        # A Type 3 font has no name, and may have a scale of its own.
        size = round(size if fonts[0] or size / 2 < bottom - top < size * 2 else bottom - top, 1)
        span = Line(
            self._number, baseline / self._height, "", left, right, baseline, size, fonts[0]
        )
        span.is_bold, span.is_mono = all(map(_BOLD.search, fonts)), all(map(_MONO.search, fonts))
        self.has_formula |= bool(_LARGE_SYMBOLS.search(fonts[0]))
        # Rotated text is a watermark, a stamp along the edge, or the label of an axis.
        if abs((angle - 90 * self._turn + 180) % 360 - 180) > 10:
            span.kind = "boilerplate"
        return span

    def _span_text(self, run: Any, span: Line, visible: Any) -> str:
        text = "".join(map(self.letters.__getitem__, run.tolist()))
        if span.kind != "body" and visible[run].all():
            text = re.sub(r"\s", " ", self._original[run.min() : run.max() + 2])
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if _is_symbolic(span.font) or not text.isascii():
            text = _CODES.sub(lambda found: decode_font(found[0], span.font), text)
        return _UNPRINTABLE.sub(UNKNOWN, text)

    def _lacks_glyph(self, index: int) -> bool:
        """Whether a letter left no ink only because this computer has no font for it."""
        item = raw.FPDFText_GetTextObject(self._text, index)
        font, mode = raw.FPDFTextObj_GetFont(item), raw.FPDFTextObj_GetTextRenderMode(item)
        if raw.FPDFFont_GetIsEmbedded(font) or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            return mode == raw.FPDF_TEXTRENDERMODE_CLIP
        raw.FPDFPageObj_GetFillColor(item, *(colour := [ctypes.c_uint() for _ in "rgba"]))
        is_white = min(part.value for part in colour) > 245
        return not (is_white or raw.FPDFFont_GetGlyphPath(font, ord(self.letters[index][0]), 1))

    def _size_and_angle(self, index: int) -> tuple[float, float]:
        """A character's size, and its angle in degrees."""
        raw.FPDFText_GetMatrix(self._text.raw, index, matrix := raw.FS_MATRIX())
        size = raw.FPDFText_GetFontSize(self._text.raw, index) * math.hypot(matrix.c, matrix.d)
        return abs(size), math.degrees(math.atan2(matrix.b, matrix.a))

    def _font_at(self, index: int) -> str:
        name = ctypes.create_string_buffer(200)
        raw.FPDFText_GetFontInfo(self._text.raw, index, name, len(name), None)
        return name.value.decode("latin-1")
