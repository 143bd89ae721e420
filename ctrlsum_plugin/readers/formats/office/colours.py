"""Whether text is legible on its background. A colour is six hex digits, or else unknown."""

import re
from typing import Any

WHITE, BLACK, TRANSPARENT, UNKNOWN = "FFFFFF", "000000", "none", "?"
_HEX = re.compile(r"#?([\da-fA-F]{6})\b")
_NAMES = {"white": WHITE, "black": BLACK}
_LEAST_CONTRAST = 10
"""The least difference in red, green or blue, out of 255, at which text is legible."""


def is_illegible(fg: str, bg: str, points: float = 10) -> bool:
    """Whether text is tiny or has the colour of its background. In doubt it is legible."""
    first, second = (_HEX.match(_NAMES.get(each, each)) for each in (fg, bg))
    if points <= 1 or not (first and second):
        return points <= 1
    shades = zip(bytes.fromhex(first[1]), bytes.fromhex(second[1]), strict=True)
    return all(abs(a - b) <= _LEAST_CONTRAST for a, b in shades)


def palette(theme: Any, roles: Any) -> dict[str, str]:
    """A theme's colours, by their own names and by the `roles` that a slide gives them."""
    named = {each.tag: colour(each, {}) for each in theme.iterfind("themeElements/clrScheme/*")}
    return named | {role: named.get(name, UNKNOWN) for role, name in roles.items()}


def colour(holder: Any, palette: dict[str, str]) -> str:
    """The colour in a DrawingML element. One that is tinted or translucent is unknown."""
    for each in holder:
        if each.xpath("alpha/@val = 0"):
            return TRANSPARENT
        if not each.xpath("*[not(self::alpha and @val = 100000)]"):
            value = each.get("lastClr", each.get("val", UNKNOWN))
            return palette.get(value, value)
    return UNKNOWN


def fill(holders: list[Any], palette: dict[str, str]) -> str:
    """The fill of the last element that sets one, or "" if none does."""
    for each in (child for holder in reversed(holders) for child in holder):
        if each.tag == "solidFill":
            return colour(each, palette)
        if each.tag.endswith("Fill") and each.tag != "uFill":
            return TRANSPARENT if each.tag == "noFill" else UNKNOWN
    return ""


def shape_fill(shapes: list[Any], palette: dict[str, str]) -> str:
    """The fill of the last shape, which inherits from the shapes before it."""
    is_styled = any(
        shape.xpath("style/fillRef/@idx > 0 or self::pic or self::graphicFrame") for shape in shapes
    )
    holders = [each for shape in shapes for each in shape.findall("spPr")]
    return fill(holders, palette) or (UNKNOWN if is_styled else TRANSPARENT)
