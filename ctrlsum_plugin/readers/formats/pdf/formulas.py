"""Write superscripts, subscripts, fractions and roots in a PDF on one line."""

import re
from dataclasses import replace
from itertools import groupby, pairwise
from operator import itemgetter

from ctrlsum_plugin.readers.formats.pdf.geometry import WIDE_GAP, Line, Rule, merge
from ctrlsum_plugin.readers.notation import fraction, root, subscript, superscript


def inline_text(spans: list[Line]) -> str:
    """The text of spans that follow each other from the left."""
    runs: list[tuple[int, str]] = []
    base = last = spans[0]
    for span in spans:
        rise = (base.baseline - span.baseline) / base.size
        gap = (span.left - last.right) / base.size
        # The words of an OCR layer differ a little in size and height.
        is_small = span.size < (0.9 if gap < 0.17 else 0.81) * base.size
        is_up = rise > 0.15 if is_small else rise > 0.25 and gap < 0.17 and span.size <= base.size
        level = 0 if span.text[0] in "⁄√" else 1 if is_up else -(is_small and rise < -0.07)
        is_apart = gap > 0.17 or (not level and last.text[-1] == " " and gap > 0.05)
        # A footnote's mark stands before its first word.
        is_after_mark = last is spans[0] and rise < -0.2 and base.size < 0.9 * span.size
        if runs and (is_apart or (is_after_mark and span.text[0].isalnum())):
            runs.append((level * (level == runs[-1][0]), " "))
        runs.append((level, span.text.strip()))
        base, last = base if level else span, span
    parts = [(n, "".join(run[1] for run in group)) for n, group in groupby(runs, itemgetter(0))]
    text = ""
    for (level, part), (_, after) in pairwise([*parts, (0, "")]):
        if level > 0:
            # A space stays before a numerator, or the number of an isotope.
            is_prefix = after[:1].isalnum() or after.startswith(("/", "⁄"))
            text = text + " " * after.startswith("⁄") if is_prefix else text.rstrip()
            part = superscript(re.sub(r"^(\d+)\)$", r"[\1]", part), text, after)
        text += subscript(part, text) if level < 0 else part
    return text


def merge_formula(spans: list[Line], rule: Rule) -> list[Line]:
    """If the rule is the bar of a root, a fraction or a letter, merge its parts into one span."""
    y, left, right = rule
    near = [span for span in spans if abs(span.baseline - y) < 1.4 * span.size]
    inside = [span for span in near if left - 2 < span.left < right - 1]
    under, over = [s for s in inside if s.baseline > y], [s for s in inside if s.baseline < y]
    signs = [span for span in near if span.text.strip()[-1] == "√" and abs(span.right - left) < 3]
    # A line under a sum has no text at its own height, as a fraction's bar has.
    level = [span for span in near if 0.1 < (span.baseline - y) / span.size < 0.45]
    beside = [span for span in level if -1 < max(span.left - right, left - span.right) < span.size]
    if under and signs:
        sign, last = signs[0], under[-1]
        # The text after a root may be in the same span.
        count = sum(middle < right for middle in last.centres) or len(last.text)
        _, radicand, rest = re.split(rf"^((?:\s*\S){{,{count}}})", last.text)
        degree = [
            s
            for s in near
            if s.size < 0.8 * sign.size and sign.right - sign.size < s.left < left - 2
        ][-1:]
        text = root(
            inline_text([*under[:-1], replace(last, text=radicand)]),
            "".join(s.text for s in degree),
        )
        parts, text = [sign, *degree, *under], sign.text.strip()[:-1] + text + rest
        whole = merge(parts, text=text, baseline=under[0].baseline, size=under[0].size)
    elif beside and all(_is_term(part, right) for part in (over, under)):
        parts, text = inside, fraction(inline_text(over), inline_text(under))
        # The indent keeps it from a whole number before it.
        whole = replace(beside[0], text=text, left=left + beside[0].size / 5, right=right)
    elif _is_term(under, right) and not over and right - left < 2 * under[0].size:
        parts, whole = under, merge(under, text=inline_text(under) + "\u0305")
    else:
        return spans
    kept = [span for span in spans if not any(span is part for part in parts)]
    return sorted([*kept, replace(whole, centres=())], key=lambda span: span.left)


def _is_term(spans: list[Line], right: float) -> bool:
    is_whole = all(b.left - a.right < WIDE_GAP * a.size for a, b in pairwise(spans))
    return bool(spans) and is_whole and spans[-1].right < right + 2
