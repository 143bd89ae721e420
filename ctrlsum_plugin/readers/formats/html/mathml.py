"""A MathML formula on one line."""

import re
from typing import Any

from ctrlsum_plugin.readers.notation import enclose, fraction, root, subscript

_HIDDEN = ("annotation", "annotation-xml", "mphantom")
_SEPARATORS = {"mtable": "; ", "mtr": " ", "mfenced": ","}


def formula(element: Any) -> str:
    """The text of a MathML element, which may be in any namespace."""
    tag = str(element.tag).rpartition("}")[2].rpartition(":")[2]
    if tag in _HIDDEN or "strike" in element.get("notation", ""):
        return ""
    parts = [formula(child) for child in element]
    match tag, parts:
        case "mfrac", [over, under]:
            # With no bar, it is a binomial coefficient or a stack.
            is_stack = re.fullmatch(r"0[a-z]*", element.get("linethickness", ""))
            return f"{over}, {under}" if is_stack else fraction(over, under)
        case "mroot", [radicand, degree]:
            return root(radicand, degree)
        case "msup" | "mover", [base, above]:
            return _superscript(enclose(base) if "/" in base else base, above)
        case "msub" | "munder", [base, below]:
            return base + (subscript(below, base) if base[-1:].isalnum() else f"_{enclose(below)}")
        case "msubsup" | "munderover", [base, below, above]:
            return _superscript(f"{base}_{enclose(below)}", above)
    text = re.sub("[\u2061-\u2064]", " ", (element.text or "").strip())
    for part in filter(None, parts):
        # Side by side, 2 and 3/4 must not become 23/4, nor x^2 and y become x^2y.
        edge = f"{text[-20:]}\0{part[:2]}"
        is_apart = re.search(r"\d\0\d|[\^_/√]\w+\0\w|[^\W\d]{2}\0\w|\w\0[^\W\d]{2}", edge)
        text += (_SEPARATORS.get(tag, " " * bool(is_apart)) if text else "") + part
    if tag == "mfenced":
        return element.get("open", "(") + text + element.get("close", ")")
    return root(text) if tag == "msqrt" or element.get("notation") == "radical" else text


def _superscript(base: str, above: str) -> str:
    """A prime, a degree or an accent needs no caret."""
    return f"{base}^{enclose(above)}" if re.search(r"[\w∞+−-]", above) else base + above
