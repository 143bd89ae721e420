"""Which characters of a page are visible.

PDFium renders the page with and without its text. A character that changes no pixel is hidden,
whether it is white, invisible, covered, clipped, cropped or in a hidden layer.
"""

import ctypes
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pypdfium2 import PdfMatrix, raw

from ctrlsum_plugin.readers.formats.pdf.geometry import Line, Rule
from ctrlsum_plugin.readers.formats.pdf.runs import Runs

_SCALE = 1.5
"""The resolution, in pixels per point."""
_LONGEST_SIDE = 3000
_INK, _RULE_INK = 10, 40
"""The least contrast of a letter and of a rule, in 255 shades of grey."""
_LOGO = 0.02
"""The share of a page that pictures may fill with no note."""


class RenderedPage:
    """A box is its left, top, right and bottom, in points from the top left of the upright page."""

    def __init__(self, page: Any) -> None:
        self._page, self._bounds, self._turn = page, page.get_bbox(), page.get_rotation() // 90
        self._scale = min(_SCALE, _LONGEST_SIDE / max(page.get_size()))
        self._shape = tuple(math.ceil(side * self._scale) for side in page.get_size()[::-1])
        self._texts: list[Any] = []
        self._pictures: list[tuple[Any, Any, int]] = []
        self._paths: list[tuple[Any, PdfMatrix]] = []
        self._collect(page.raw, raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, PdfMatrix())
        self._bg = np.broadcast_to(np.uint8(255), (*self._shape, 1))
        self.rules: list[Rule] = []
        self.is_picture = self.has_picture = False

    def _collect(self, parent: Any, count: Any, get: Any, matrix: PdfMatrix) -> None:
        for item in (get(parent, index) for index in range(count(parent))):
            kind = raw.FPDFPageObj_GetType(item)
            if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_SHADING):
                self._paths.append((item, matrix))
            elif kind == raw.FPDF_PAGEOBJ_TEXT:
                self._texts.append(item)
            elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
                raw.FPDFPageObj_GetMatrix(item, own := raw.FS_MATRIX())
                placed = PdfMatrix.from_raw(own).multiply(matrix)
                if kind == raw.FPDF_PAGEOBJ_FORM:
                    self._collect(
                        item, raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, placed
                    )
                else:
                    box = self.upright(*placed.on_rect(0, 0, 1, 1))
                    self._pictures.append((item, box, len(self._texts)))

    def upright(self, left: Any, bottom: Any, right: Any, top: Any) -> tuple[Any, Any, Any, Any]:
        """Convert a box, or an array of boxes, from the file's own coordinates."""
        x0, y0, x1, y1 = self._bounds
        box, (width, height) = (left - x0, y1 - top, right - x0, y1 - bottom), (x1 - x0, y1 - y0)
        for _ in range(self._turn):
            box, width, height = (height - box[3], box[0], height - box[1], box[2]), height, width
        return box

    def visible(self, boxes: Any, objects: Any, runs: Runs) -> Any:
        """Whether each character shows. `objects` are the addresses of their text objects."""
        is_ocr, backdrops = self._classify_pictures(boxes, objects)
        # Rules are sought with no picture drawn, or its grain would strike out letters.
        if self._paths or self._pictures:
            self._bg = self._render([], 1)
            self.rules = list(self._rules(self._bg[..., 0]))
        # Letters may be drawn as outlines.
        is_drawn = len(self._paths) > 50 + len(boxes)
        self.is_picture |= is_drawn and len(boxes) < 10 * len(self.rules) + 99
        for item in backdrops:
            raw.FPDFPageObj_SetIsActive(item, True)
        bg = self._render([], 1) if backdrops else self._bg
        visible = is_ocr | self._has_ink(bg, boxes, objects, runs)
        # Two colours may be the same shade of grey, which is quicker to draw.
        if (self._paths or backdrops) and not visible[runs.order].all():
            visible |= self._has_ink(self._render([], 3), boxes, objects, runs)
        if is_ocr.any():
            self._check_ocr(visible, is_ocr, bg, boxes, runs.order)
        return visible

    def _check_ocr(self, visible: Any, is_ocr: Any, bg: Any, boxes: Any, order: Any) -> None:
        """Hide each OCR word where the scan is of one shade, and so blacked out or blank."""
        words = np.split(order, np.flatnonzero(np.diff(order) != 1) + 1)
        words = [word for word in words if len(word) > 1 and is_ocr[word].all()]
        blank = []
        for word in words:
            (left, top), (right, bottom) = boxes[word, :2].min(0), boxes[word, 2:].max(0)
            x, y = (right - left) / 10, (bottom - top) / 3
            core = self._part(bg, left + x, top + y, right - x, bottom - y)
            if core.size and np.ptp(core) <= 2 * _INK:
                blank.append((word, core.max() > 64))
        # A layer may have slipped off its words. It is trusted if the page has little else.
        has_slipped = (
            len(blank) > 0.2 * len(words) + 1 and visible[order].sum() < 1.2 * is_ocr.sum()
        )
        for word, is_light in blank:
            visible[word] = has_slipped and is_light

    def strokes(self, spans: list[Line]) -> Iterator[Rule]:
        """Small drawings that strike through a line of text, however thick, slanted or crooked.

        A box, a ring or a highlight does not count, as it leaves the line's middle of one shade.
        """
        places = [(span.baseline, span.size, span.left, span.right) for span in spans]
        baselines, sizes, lefts, rights = np.array(places).reshape(-1, 4).T
        for item, matrix in self._paths:
            raw.FPDFPageObj_GetBounds(item, *(edges := [ctypes.c_float() for _ in "lbrt"]))
            left, top, right, bottom = self.upright(*matrix.on_rect(*(e.value for e in edges)))
            rise = (baselines - (top + bottom) / 2) / sizes
            is_along = (rise > 0.15) & (rise < 0.5) & (bottom - top < 2 * sizes)
            for n in np.flatnonzero(is_along & (lefts < right) & (left < rights))[:1]:
                top, bottom = baselines[n] - sizes[n] * np.array([0.65, 0.05])
                middle = self._part(self._bg, left, top, right, bottom)
                crossed = np.flatnonzero(np.ptp(middle, 0) > _RULE_INK if middle.size else [])
                if len(crossed) > 0.6 * max(middle.shape[1], sizes[n] * self._scale):
                    yield Rule(baselines[n] - 0.3 * sizes[n], left, right)

    def _part(self, bg: Any, *box: float) -> Any:
        left, top, right, bottom = (max(0, round(edge * self._scale)) for edge in box)
        return bg[top:bottom, left:right, 0]

    def _has_ink(self, bg: Any, boxes: Any, objects: Any, runs: Runs) -> Any:
        limits = self._shape[::-1] * 2
        pixels, bands = (
            (b * self._scale).round().clip(0, limits).astype(int) for b in (boxes, runs.boxes)
        )
        layers, columns = (_layers(bands, bg.shape), np.zeros((len(bands), limits[0] + 1), bool))
        for layer in set(layers.tolist()):
            is_in = layers[runs.numbers] == layer
            own = set(objects[runs.order[is_in]].tolist())
            others = set(objects[runs.order[~is_in]].tolist()) - own
            texts = (item for item in self._texts if _address(item) not in others)
            drawn = self._render(texts, bg.shape[2])
            for n in np.flatnonzero(layers == layer).tolist():
                left, top, right, bottom = bands[n].tolist()
                after, before = drawn[top:bottom, left:right], bg[top:bottom, left:right]
                ink = np.maximum(after, before) - np.minimum(after, before) > _INK
                columns[n, left + 1 : right + 1] = ink.any((0, 2))
        # The edges of a character's box may hold its neighbour's ink.
        total, (left, right) = columns.cumsum(1, np.int16), pixels[runs.order, ::2].T
        inset, visible = (right - left) // 4, np.zeros(len(boxes), bool)
        visible[runs.order] = total[runs.numbers, right - inset] > total[runs.numbers, left + inset]
        return visible

    def _classify_pictures(self, boxes: Any, objects: Any) -> tuple[Any, list[Any]]:
        """Find the characters of an OCR layer, and the pictures that lie under or over any text.

        An OCR layer is invisible over its scan, or hidden under it. Only the pictures that meet
        text are rendered, since that is the slowest step.
        """
        is_ocr, backdrops, area = np.zeros(len(boxes), bool), [], 0.0
        x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
        invisible = [
            _address(item)
            for item in (self._texts if self._pictures else [])
            if raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
        ]
        for item, (left, top, right, bottom), texts in self._pictures:
            share = (right - left) * (bottom - top) / np.prod(self._page.get_size())
            inside = (left < x) & (x < right) & (top < y) & (y < bottom)
            if inside.any():
                backdrops.append(item)
                under = map(_address, self._texts[: texts * (share > 0.8)])
                unseen = inside & np.isin(objects, [*invisible, *under])
                if 2 * unseen.sum() > inside.sum():
                    is_ocr |= unseen
            area += share * (not is_ocr[inside].any())
            # Some programs draw each rule as a thin picture.
            raw.FPDFPageObj_SetIsActive(item, bottom - top < 2)
        self.is_picture, self.has_picture = area > (0.3 if len(boxes) else 0), area > _LOGO
        return is_ocr, backdrops

    def _render(self, texts: Iterable[Any], channels: int) -> Any:
        """The page in grey or in colour, with only these of its text objects."""
        for item in self._texts:
            raw.FPDFPageObj_SetIsActive(item, False)
        for item in texts:
            raw.FPDFPageObj_SetIsActive(item, True)
        (height, width), shades = self._shape, np.full((*self._shape, channels), 255, np.uint8)
        form = raw.FPDFBitmap_Gray if channels == 1 else raw.FPDFBitmap_BGR
        bitmap = raw.FPDFBitmap_CreateEx(width, height, form, shades.ctypes.data, width * channels)
        raw.FPDF_RenderPageBitmap(bitmap, self._page, 0, 0, width, height, 0, 0)
        raw.FPDFBitmap_Destroy(bitmap)
        return shades

    def _rules(self, bg: Any) -> Iterator[Rule]:
        """Thin level lines: a table's borders, a fraction's bar, a stroke through a word."""
        above, middle, below = bg[:-6], bg[3:-3], bg[6:]
        darker, lighter = np.minimum(above, below), np.maximum(above, below)
        thin = darker - np.minimum(darker, middle) > _RULE_INK
        thin |= np.maximum(lighter, middle) - lighter > _RULE_INK
        points = np.flatnonzero(thin[1:] & ~thin[:-1])
        # An upright border that crosses a rule does not end it.
        cuts = np.flatnonzero(np.diff(points, prepend=-9, append=bg.size + 9) > 4)
        starts, lengths = points[cuts[:-1]], points[cuts[1:] - 1] - points[cuts[:-1]] + 1
        for start, length in zip(starts[lengths > 4], lengths[lengths > 4], strict=True):
            y, x = divmod(int(start), bg.shape[1])
            yield Rule(*(each / self._scale for each in (y + 4.7, x, x + int(length))))


def _layers(bands: Any, shape: tuple[int, ...]) -> Any:
    """Give overlapping texts different layers, so that one's ink is not taken for the other's."""
    covered, layers = np.zeros((shape[0] // 2 + 1, shape[1] // 2 + 1), np.uint8), []
    for left, top, right, bottom in (bands // 2).tolist():
        core = covered[(2 * top + bottom) // 3 : (top + 2 * bottom) // 3 + 1, left + 1 : right - 1]
        layers.append(core.max(initial=0) % 3 + 1)
        core[:] = layers[-1]
    return np.array(layers)


def _address(item: Any) -> int:
    return ctypes.addressof(item.contents)
