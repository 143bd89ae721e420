"""Join spans of one style into segments: the parts of a line that have no wide gap in them."""

import re
import unicodedata
from collections import Counter, defaultdict

from ctrlsum_plugin.readers.builder import ends_sentence, normalize_spaces
from ctrlsum_plugin.readers.formats.pdf.formulas import inline_text, merge_formula
from ctrlsum_plugin.readers.formats.pdf.geometry import (
    ITEM,
    RTL,
    UNKNOWN,
    WIDE_GAP,
    Line,
    Rule,
    body_size,
    merge,
)

_BAND = 12
"""The height of the bands, in points, by which chains near a span are looked up."""
_LTR = rf"[^\W\d{RTL}]"
_LTR_RUN = re.compile(rf"{_LTR}(?:[^{RTL}]*[^\W{RTL}])?|[$€£]?\d+(?:[.,:/٫٬-]\d+)*%?{_LTR}*")
_RTL_RUN = re.compile(rf"[{RTL}](?:[\W{RTL}]*[{RTL}])?")
_POWER = re.compile(r"\^(?<=\d.)(?<!\b10.)(?<!\b2.)(\d+)")
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
"""Ligatures, and the shapes that an Arabic letter takes in a word."""


def build_segments(spans: list[Line], rules: list[Rule], width: float) -> list[Line]:
    """A page's segments. A right-to-left page is mirrored, with its rules, for the later steps."""
    rotated = [span for span in spans if span.kind != "body"]
    spans = sorted((span for span in spans if span.kind == "body"), key=lambda span: span.left)
    for rule in sorted(rules, key=lambda rule: rule.right - rule.left):
        spans = merge_formula(spans, rule)
    chains = _chain_spans(_merge_drop_caps(spans))
    small = 0.95 * body_size(spans)
    marks = {s.text.split()[0] for s, *_ in chains if s.size < small and s.relative_y > 0.5}
    segments = [merge(chain, text=inline_text(chain)) for chain in chains]
    # Short vertical texts that start at one height are the headers of narrow columns.
    levels = Counter(round(span.baseline) for span in rotated if 2 < len(span.text) < 40)
    headers = [
        s for s in rotated if levels[round(s.baseline)] > 1 and s.right - s.left < 2 * s.size
    ]
    segments += (merge([span], kind="body") for span in headers)
    rotated = [span for span in rotated if span.kind != "body"]
    is_mirrored = _is_right_to_left("".join(segment.text for segment in segments))
    for segment in segments:
        # What looks like a number's exponent may be the mark of one of the page's footnotes.
        text = _POWER.sub(lambda found: "" if found[1] in marks else found[0], segment.text)
        text = _in_logical_order(text, is_mirrored)
        text = _SHAPED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = re.sub(rf"^{UNKNOWN} (?=[^\W\d])", "• ", text)
        # TeX draws a slash before the sign that it negates, and raises a letter of its own name.
        text = re.sub("\u0338 ?([<=>∀-⋿])", "\\1\u0338", text).replace("L^ATEX", "LaTeX")
        segment.text = unicodedata.normalize("NFC", " ".join(text.split()))
        if is_mirrored:
            segment.left, segment.right = width - segment.right, width - segment.left
    if is_mirrored:
        rules[:] = [Rule(y, width - right, width - left) for y, left, right in rules]
    if text := normalize_spaces("".join(span.text for span in rotated)):
        kind = "sidebar" if ends_sentence(text) else "boilerplate"
        segments.append(merge(rotated, text=text, kind=kind))
    return [segment for segment in segments if normalize_spaces(segment.text)]


def _chain_spans(spans: list[Line]) -> list[list[Line]]:
    """Group spans into chains. Each joins the chain that ends just left of it, at its height."""
    chains: list[list[Line]] = []
    bases: list[Line] = []
    by_height: dict[int, set[int]] = defaultdict(set)
    starts = Counter(round(span.left) for span in spans)
    for span in spans:
        near, is_copy, height = [], False, int(span.baseline // _BAND)
        for n in by_height[height - 1] | by_height[height] | by_height[height + 1]:
            base, last = bases[n], chains[n][-1]
            shift = abs(span.baseline - base.baseline)
            small, large = sorted((span.size, base.size))
            if shift < min(small, 0.6 * large):
                # A shadow, or a second drawing of a text, repeats its letters in their places.
                is_over = shift < 1.5 and span.left + 2 < last.right > span.right - 1.5
                is_copy |= is_over and set(span.text.strip()) <= set(last.text)
                # Where several lines start, a narrow gap is enough to part a note from them.
                is_edge = starts[round(span.left)] > 2
                is_item = not chains[n][1:] and ITEM.fullmatch(last.text) and span.text[0].isalpha()
                widest_gap = small * (3 if is_item else 0.4 if is_edge else WIDE_GAP)
                if span.left - max(last.right, base.right) < widest_gap:
                    near.append((shift, n))
        if not near:
            chains.append([])
            bases.append(span)
        _, n = min(near, default=(0, len(chains) - 1))
        if not (near and is_copy):
            chains[n].append(span)
            bases[n] = span if span.size > 0.95 * bases[n].size else bases[n]
            by_height[height].add(n)
    return chains


def _merge_drop_caps(spans: list[Line]) -> list[Line]:
    """Prepend each drop cap to the highest of the lines that stand beside it."""
    for cap in [each for each in spans if each.text.isupper() and len(each.text.strip(' "“')) == 1]:
        beside = [
            span
            for span in spans
            if span.size < 0.6 * cap.size
            and span.text
            and -0.5 < (span.left - cap.right) / span.size < 1.5
            and -0.5 * span.size < cap.baseline - span.baseline < 0.8 * cap.size
        ]
        first = min(beside, key=lambda span: span.baseline, default=cap)
        if first.baseline < cap.baseline - 0.9 * first.size and len(first.text) > 3:
            # "A" and "I" may be words. The page shows it if it has the next word elsewhere.
            words = " ".join(span.text for span in spans).lower().split()
            is_word = (
                cap.text.strip()[-1] in "AI" and words.count(first.text.lower().split()[0]) > 1
            )
            is_word |= first.left > min(span.left for span in beside) + first.size / 5
            first.text, cap.text = cap.text.strip() + " " * is_word + first.text, ""
            for span in beside:
                span.left = cap.left
    return sorted((span for span in spans if span.text), key=lambda s: (round(s.left), -s.right))


def _is_right_to_left(text: str) -> bool:
    count = len(re.findall(f"[{RTL}]", text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def _in_logical_order(text: str, is_mirrored: bool) -> str:
    """Reverse Hebrew and Arabic from drawing order, but not the numbers and Latin words in them."""
    if not (_RTL_RUN.search(text) and (is_mirrored or _is_right_to_left(text))):
        return _RTL_RUN.sub(lambda found: found[0][::-1], text)
    text = _LTR_RUN.sub(lambda found: found[0][::-1], text)[::-1]
    text = re.sub(rf"(?<=[A-Za-z])(?=[{RTL}])(?=\w)", " ", text)
    # Files differ on which way a bracket faces. Its place beside a word shows it.
    return re.sub(r"(?<=\w)\((?!\w)", ")", re.sub(r"(?<!\S)\)(?=\w)", "(", text))
