"""Group a page's characters into runs, and find those that are struck out."""

import re
import unicodedata
from itertools import pairwise
from typing import Any

import numpy as np

from ctrlsum_plugin.readers.formats.pdf.geometry import RTL, WIDE_GAP, Line, Rule

_ACCENTS = {accent: unicodedata.normalize("NFKD", accent)[-1] for accent in "´¨˜¯˘˙˚˝¸˛"}
_ACCENTS |= {"`": "\u0300", "ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "ˇ": "\u030c"}
_VOWELS = "\u05b0-\u05bd\u05c1\u05c2\u064b-\u0652"
"""The vowel marks of Hebrew and Arabic. They go first, because lines are reversed later."""


class Runs:
    """`order` lists the characters, run after run. A run starts at each of the `cuts` in it."""

    def __init__(self, order: Any, cuts: Any, boxes: Any) -> None:
        self.order, self._cuts = order, cuts
        self.indices = [order[a:b] for a, b in pairwise([*cuts.tolist(), len(order)])]
        self.numbers = np.repeat(np.arange(len(cuts)), np.diff(cuts, append=len(order)))
        """The run of each character in `order`."""
        self.boxes = np.hstack([self.minimum(boxes[:, :2]), -self.minimum(-boxes[:, 2:])])

    def minimum(self, values: Any) -> Any:
        """For each run, the least of its characters' values."""
        return np.minimum.reduceat(values[self.order], self._cuts)


def find_runs(letters: list[str], boxes: Any, objects: Any) -> Runs:
    """Find the runs, each from left to right. Spaces and loose accents are added to `letters`."""
    text = "".join(letters)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_kept = ~np.isin(codes, list(b" \r\n\t\xa0"), kind="table")
    for found in re.finditer(f"[{''.join(_ACCENTS)}{_VOWELS}]", text):
        at = found.start()
        left, top, right, bottom = boxes.T
        is_under = (left < (middle := (left[at] + right[at]) / 2)) & (middle < right)
        is_under &= (top < bottom[at]) & (top[at] < (top + bottom) / 2)
        for base in np.flatnonzero(is_under):
            if is_kept[at] and text[base].isalpha() and text[base] not in _ACCENTS:
                letter, accent = letters[base].replace("ı", "i"), _ACCENTS.get(found[0])
                letters[base] = letter + accent if accent else found[0] + letter
                is_kept[at] = False
    # A form's answer is typed over its blank.
    for found in re.finditer("[_.…]{4,}", text):
        (left, top, *_), (*_, right, bottom) = boxes[[found.start(), found.end() - 1]]
        x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
        over = np.flatnonzero((left < x) & (x < right) & (top < y) & (y < bottom))
        is_kept[slice(*found.span())] = not any(text[n].isalnum() for n in over)
    # Korean lines may end inside a word. If some keep their last space, the others do that.
    for found in re.finditer("(?<=.{18})[가-힣]\r", text) if re.search("[가-힣] \r", text) else []:
        letters[found.start()] += "\xad"
    if not len(order := np.flatnonzero(is_kept)):
        return Runs(order, order, boxes)
    left, top, right, bottom = boxes[order].T
    if re.search(f"[{RTL}]", text):
        # PDFium's own order depends on how the line was drawn.
        lines = np.cumsum(abs(np.diff(bottom, prepend=0)) > (bottom - top) / 2)
        order = order[np.lexsort((left + right, lines))]
        left, top, right, bottom = boxes[order].T
    gap = (left[1:] - right[:-1]) / np.maximum(bottom - top, 1)[1:]
    has_space = (codes[np.maximum(order[1:], order[:-1]) - 1] == ord(" ")) & (gap > 0.02)
    for index in order[:-1][has_space | (gap > 0.16)].tolist():
        letters[index] += " "
    is_moved = (abs(np.diff(top)) + abs(np.diff(bottom)) > 0.1) | (gap < -0.4)
    is_cut = (is_moved & (np.diff(objects[order]) != 0)) | (gap > WIDE_GAP / 1.15)
    return Runs(order, np.flatnonzero(np.append(True, is_cut)), boxes)


def find_struck(boxes: Any, runs: Runs, spans: list[Line], rules: list[Rule]) -> Any:
    """Which characters a rule strikes out. A line of a table or a chart runs far past its words."""
    is_struck = np.zeros(len(boxes), bool)
    baselines, sizes = np.array([(span.baseline, span.size) for span in spans]).reshape(-1, 2).T
    for y, left, right in rules:
        crossed = np.flatnonzero((y + 0.13 * sizes < baselines) & (baselines < y + 0.5 * sizes))
        if len(crossed):
            indices = np.concatenate([runs.indices[n] for n in crossed])
            starts, ends = boxes[indices, ::2].T
            inside = (left < (starts + ends) / 2) & ((starts + ends) / 2 < right)
            is_struck[indices[inside]] |= (ends - starts)[inside].sum() > 0.55 * (right - left)
    return is_struck
