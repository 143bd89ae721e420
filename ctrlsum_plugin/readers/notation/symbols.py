"""Text that is stored differently from how it is shown, such as "mm" for "μm" in Symbol."""

import re

FORM_PROMPT = re.compile(
    r"Click (or tap )?(here )?to enter (text|a date)\.|(?<=: )Choose an item\."
)
"""Word's prompt in an empty form field. Once saved in another format, only its words tell it."""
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


def decode_font(text: str, font: str = "") -> str:
    """The characters that a text shows in a font. Word and PDF may add 0xF000 to their codes."""
    name = re.sub(r"^\w{6}\+|(?<=symbol)\d|mt$|-?regular$|[\s'\"]", "", font.lower())
    signs = _FONTS.get(name, _FONTS["symbol"])
    codes = "[!-~\xa1-\xff\uf020-\uf0ff]" if name in _FONTS else "[\uf020-\uf0ff]"
    return re.sub(codes, lambda found: signs.get(ord(found[0]) & 0xFF, "•"), text)
