"""Apply a page's CSS, so that its tree holds only what a person sees. No other file is opened."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import tinycss2
from cssselect2 import ElementWrapper, Matcher, SelectorError, compile_selector_list
from tinycss2.color3 import parse_color

from ctrlsum_plugin.core.limits import check_marks
from ctrlsum_plugin.readers.builder import ends_sentence
from ctrlsum_plugin.readers.symbols import in_font

# Tabs open at a click. A formula is drawn from pieces, and its MathML says what they mean.
_BROWSER = """
head, title, script, style, template, iframe, video, audio, canvas, datalist, desc, rt, rp, noembed,
dialog:not([open]), [hidden]:not([hidden=until-found]), [role=doc-pagebreak], [popover],
object[data] { display: none }
s, del, strike { text-decoration: line-through !important }
.katex-html, mjx-math { display: none !important }
[role=tabpanel], .katex-mathml, .mwe-math-mathml-a11y, mjx-assistive-mml { --shown: always }
"""
# What a linked sheet is taken to say, going by the common frameworks.
_LINKED = """
.hidden:not([class*=":"]), .d-none:not([class*=" d-"]), .hide, .is-hidden, .invisible, .sr-only,
.visually-hidden, .visuallyhidden, .screen-reader-text { display: none }
.strike, .strikethrough, [class$=line-through], .line-through { text-decoration: line-through }
"""
_REMOVED = re.compile(
    r"(?m)^(display:none|mso-hide:all|content-visibility:hidden|clip:rect\(([01](px)?[, ]*){4}\)"
    r"|clip-path:inset\((50|100)%\)|transform:scale[xy]?\(0\)"
    r"|(left|top|right|margin-left|margin-top|text-indent):-(\d{4}|999|\d{3}r?em).*)$"
    r"|\A(?=[^\0]*^overflow.*:(hidden|clip))[^\0]*^(max-)?(height|width):(0[a-z]*|1px)$"
    r"|\A(?![^\0]*^(animation|transition|transform))[^\0]*^opacity:0[.0%]*$"
)
_UNREADABLE = re.compile(
    r"(?m)^(visibility:(hidden|collapse)|font(-size)?:(0[.0]*[a-z%]*|1p[xt])([/ ].*)?"
    r"|text-decoration(-line)?:.*line-through.*)$"
)
_SMALLER = r"(?=[^\0]*^font-size:([1-8]\d%|0?\.[1-8]\d*r?em|[a-z-]*small|\d\b))"
_SHIFTED = {
    tag: re.compile(rf"(?m)^vertical-align:{word}|\A{_SMALLER}[^\0]*^({shifts})")
    for tag, word, shifts in (
        ("sup", "super", r"vertical-align:(top|text-top|0?\.|[1-9])|top:-"),
        ("sub", "sub", r"vertical-align:-|top:(0?\.|[1-9])|bottom:-"),
    )
}
_INHERITED = ("visibility", "font-size", "font-family", "color", "background")
_WIDTH = re.compile(r"(min|max)-(?:device-)?width: *(\d+)[.\d]*(r?em)?")
_SCREEN_PIXELS = 1280
_MOST_MATCHES = 200_000_000

Style = dict[str, str]


def apply_styles(tree: Any, place: str) -> int:
    """Remove what is hidden or struck out, and return how many words of it were hidden prose."""
    is_linked = bool(tree.xpath("//link[contains(@rel, 'stylesheet')]"))
    sheets = [f"@media {s.get('media', '')} {{{s.text or ''}}}" for s in tree.iter("style")]
    matcher, wrappers = Matcher(), list(ElementWrapper.from_html_root(tree).iter_subtree())
    for sheet in (_BROWSER, _LINKED * is_linked, *sheets):
        for rule in _rules(tinycss2.parse_stylesheet(sheet, skip_comments=True), place):
            declarations = _declarations(rule.content)
            with suppress(SelectorError, RecursionError):
                for selector in compile_selector_list(rule.prelude) if declarations else ():
                    if not selector.pseudo_element:
                        matcher.add_selector(selector, declarations)
    check_marks(matcher.order * len(wrappers), place, _MOST_MATCHES)
    styles: dict[Any, Style] = {None: {} if is_linked else {"background": "white"}}
    for wrapper in wrappers:
        element = wrapper.etree_element
        above = styles[element.getparent()]
        found = [each for *_, declarations in matcher.match(wrapper) for each in declarations]
        found = [*_presentational(element), *found, *_declarations(element.get("style", ""))]
        own = {name: value for _, name, value in sorted(found, key=lambda each: each[0])}
        # A script shows a page that starts hidden.
        if "--shown" in own or element.tag in ("html", "body"):
            own = {name: own[name] for name in ("color", "background") if name in own}
        # What is laid over a picture does not stand on its parent's background.
        own = {"background": "unknown"} | own if own.get("position") == "absolute" else own
        lines = {k: v for k, v in above.items() if "line-through" in v}
        styles[element] = {k: above[k] for k in _INHERITED if k in above} | own | lines
    # Only now, since a selector may ask about an element's neighbours.
    return sum(_apply(element, styles[element]) for element in reversed(list(tree.iter())))


def _rules(rules: Iterable[Any], place: str, depth: int = 0) -> Iterator[Any]:
    """Those that hold on a desktop's screen."""
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "layer", "supports"):
            queries = tinycss2.serialize(rule.prelude).lower().split(",")
            if rule.content and depth < 9 and any(map(_holds, queries)):
                yield from _rules(tinycss2.parse_stylesheet(rule.content), place, depth + 1)


def _holds(query: str) -> bool:
    fits = all(
        (bound == "min") == (int(size[:9]) * (16 if em else 1) <= _SCREEN_PIXELS)
        for bound, size, em in _WIDTH.findall(query)
    )
    is_other = re.search("print|speech|dark|portrait|forced|width *<", query)
    return (fits and not is_other) != query.strip().startswith("not ")


def _declarations(css: Any) -> list[tuple[bool, str, str]]:
    return [
        (
            each.important,
            re.sub("^background-(color|image)", "background", each.lower_name),
            tinycss2.serialize(t for t in each.value if t.type != "comment").strip().lower(),
        )
        for each in (tinycss2.parse_blocks_contents(css) if css else ())
        if each.type == "declaration"
    ]


def _presentational(element: Any) -> list[tuple[bool, str, str]]:
    names = {"face": "font-family", "color": "color", "bgcolor": "background"}
    return [(False, names[name], value) for name, value in element.items() if name in names]


def _apply(element: Any, style: Style) -> int:
    css = "\n".join(f"{name}:{value}" for name, value in style.items())
    if _REMOVED.search(css):
        is_text = element.tag not in ("head", "script", "style", "template")
        words = _prose_words(element.text_content()) * is_text
        element.clear(keep_tail=True)
        element.tag = "span"
        return words
    colour = parse_color(style.get("color", "")) if "color" in style else None
    is_inkless = isinstance(colour, tuple) and (
        colour == parse_color(style.get("background", ""))
        or (not colour[3] and "gradient" not in css)
    )
    words = _prose_words(element.text or "") * bool(is_inkless or "visibility:h" in css)
    font = style.get("font-family", "").partition(",")[0]
    is_unseen = is_inkless or _UNREADABLE.search(css)
    for node, part in [(element, "text"), *((child, "tail") for child in element)]:
        if (text := getattr(node, part)) and (is_unseen or font):
            setattr(node, part, " " * text[-1].isspace() if is_unseen else in_font(text, font))
    # The pieces that CSS sets apart must not run together, as 10 and 20 would into 1020.
    if re.match("(inline-)?(flex|grid)", style.get("display", "")):
        for child in element:
            child.tail = f" {child.tail or ''}"
    if element.tag == "span" and style.get("display") in ("block", "list-item", "table-cell"):
        element.tag = "div"
    if element.tag in ("span", "small", "font", "i", "em") and len(element.text or "") < 20:
        element.tag = next((tag for tag in _SHIFTED if _SHIFTED[tag].search(css)), element.tag)
    return words


def _prose_words(text: str) -> int:
    return sum(len(line.split()) for line in text.split("\n") if ends_sentence(line.strip()))
