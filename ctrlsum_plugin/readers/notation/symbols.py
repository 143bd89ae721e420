"""Stored text that does not say what it seems to. In the Symbol font, "5 mm" can be "5 μm"."""

import re

PROMPT = re.compile(r"Click (or tap )?(here )?to enter (text|a date)\.|(?<=: )Choose an item\.")
"""What Word shows in an empty field of a form. Saved in another format, it is no longer marked."""
_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼" + " " * 34 + "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵"
    "ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)
# Of the dingbats, only ticks, boxes and arrows say something. The rest are bullets.
_DINGBATS = {
    "wingdings": (b" oqx\xa8\xfb\xfc\xfd\xfe\xdf\xe0\xe1\xe2\xe7\xe8", " ☐☐☒☐✗✓☒☑←→↑↓←→"),
    "wingdings2": (b" OPQRST\xa3", " ✗✓☒☑☒☒☐"),
    "wingdings3": (b' !"#$', " ←→↑↓"),
    "webdings": (b" acr", " ✓☐✗"),
    "zapfdingbats": (b" 345678opqr", " ✓✓✗✗✗✗☐☐☐☐"),
}
_FONTS = {name: dict(zip(*pair, strict=True)) for name, pair in _DINGBATS.items()}
_FONTS["symbol"] = dict(enumerate(_SYMBOL, 0x20))


def in_font(text: str, font: str = "") -> str:
    """What a text shows in a font. Word and PDF may store a sign 0xF000 above its code."""
    name = re.sub(r"^\w{6}\+|(?<=symbol)\d|mt$|-?regular$|[\s'\"]", "", font.lower())
    signs = _FONTS.get(name, _FONTS["symbol"])
    codes = "[!-~\xa1-\xff\uf020-\uf0ff]" if name in _FONTS else "[\uf020-\uf0ff]"
    return re.sub(codes, lambda found: signs.get(ord(found[0]) & 0xFF, "•"), text)
