"""Apply a page's CSS, so that its tree holds only what a person sees."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

import tinycss2
from cssselect2 import ElementWrapper, Matcher, SelectorError, compile_selector_list
from tinycss2.color4 import parse_color

from ctrlsum_plugin.core.limits import check_marks
from ctrlsum_plugin.readers.builder import ends_sentence
from ctrlsum_plugin.readers.notation.symbols import decode_font

# A browser's default styles, with three changes. Closed tabs are shown, since a click opens them. A
# formula's MathML is shown instead of its drawn pieces. A long `<noscript>` is shown, since some
# sites put their article there.
_USER_AGENT_SHEET = """
head, title, script, style, template:not([shadowrootmode]), iframe, video, audio, canvas, datalist,
desc, defs, rt, rp, noembed, dialog:not([open]), [hidden]:not([hidden=until-found]), [popover],
[role=doc-pagebreak], object[data], noscript:not(:has(p + p)) { display: none }
s, del, strike { text-decoration: line-through !important }
.katex-html, mjx-math { display: none !important }
[role=tabpanel], .katex-mathml, .mwe-math-mathml-a11y, mjx-assistive-mml { -ctrlsum-show: 1 }
"""
# What a missing style sheet is assumed to say, going by the common frameworks.
_ASSUMED_SHEET = """
.hidden:not([class*=":"]), .d-none:not([class*=" d-"]), .hide, .is-hidden, .invisible, .sr-only,
.visually-hidden, .visuallyhidden, .screen-reader-text { display: none }
.strike, .strikethrough, [class$=line-through], .line-through { text-decoration: line-through }
.sup, .superscript { vertical-align: super }
"""
_REMOVED = re.compile(
    r"(?m)^(display:none|mso-hide:all|content-visibility:hidden|clip:rect\(([01](px)?[, ]*){4}\)"
    r"|clip-path:inset\((50|100)%\)|transform:scale[xy]?\(0\)|filter:opacity\(0%?\)"
    r"|((margin-)?(left|top|right):|text-indent:|transform:translate[xy]?\()"
    r"-(\d{4}|999|\d{3}(r?em|v[wh])).*)$"
    r"|\A(?=[^\0]*^overflow.*:(hidden|clip))(?![^\0]*^(min-.*|padding-(top|bottom)):[1-9]\d+%)"
    r"[^\0]*^(max-)?(height|width):(0[a-z]*|1px)$"
    r"|\A(?![^\0]*^(animation|transition|transform))[^\0]*^opacity:(0%?|0?\.0\d*)$"
)
_TINY = re.compile(r"(0[.0]*[a-z%]*|(1|0?\.\d+)p[xt]|0?\.0\d*r?em)([/ ].*)?")
_UNREADABLE = re.compile(
    rf"(?m)^(visibility:(hidden|collapse)|font(-size)?:{_TINY.pattern}"
    r"|text-decoration(-line)?:.*line-through.*)$"
)
_SMALLER = r"(?=[^\0]*^font-size:([1-8]\d%|0?\.[1-8]\d*r?em|[a-z-]*small|\d\b))"
_SUP_OR_SUB = {
    tag: re.compile(
        rf"(?m)^(vertical-align|font-variant-position):{word}|\A{_SMALLER}[^\0]*^({shifts})"
    )
    for tag, word, shifts in (
        ("sup", "super", r"vertical-align:(top|text-top|0?\.|[1-9])|top:-"),
        ("sub", "sub", r"vertical-align:-|top:(0?\.|[1-9])|bottom:-"),
    )
}
_INHERITED = ("visibility", "font-size", "font-family", "color", "background")
_NO_FILL = re.compile(r"(transparent|none|inherit|initial|unset|0|rgba\(.*, ?0\)| )*")
_WIDTH = re.compile(r"(?:(min|max)-(?:device-)?width:|width *([<>])=?) *(\d+)[.\d]*(r?em)?")
_OTHER_MEDIA = re.compile("print|speech|dark|portrait|forced|max-height|hover: *none|coarse")
_RELATIVE = re.compile(r"\d(%|em)|inherit")
_PSEUDO = ("before", "after")
_VARIABLE = re.compile(r"var\( *(--[\w-]+) *(?:, *((?:[^()]|\([^()]*\))*))?\)")
_MAX_DEPTH = 9
_SCREEN_PIXELS = 1280
_MOST_MATCHES = 200_000_000

Style = dict[str, str]


def apply_styles(tree: Any, place: str) -> int:
    """Remove what is hidden or struck out, and return how many words of it were hidden prose."""
    sheets = [f"@media {s.get('media', '')} {{{s.text or ''}}}" for s in tree.iter("style")]
    # A missing sheet may set any background, unless it only loads a font.
    links = tree.xpath("//link[contains(@rel, 'stylesheet') and not(contains(@href, 'font'))]")
    has_missing_sheet = bool(links or re.search(r"@import(?![^;]{0,200}font)", "".join(sheets)))
    matcher = _matcher([_USER_AGENT_SHEET, _ASSUMED_SHEET * has_missing_sheet, *sheets], tree)
    wrappers = list(ElementWrapper.from_html_root(tree).iter_subtree())
    check_marks(matcher.order * len(wrappers), place, _MOST_MATCHES)
    styles: dict[Any, Style] = {None: {} if has_missing_sheet else {"background": "white"}}
    variables: dict[Any, ChainMap[str, str]] = {None: ChainMap()}
    for wrapper in wrappers:
        element, matches = wrapper.etree_element, matcher.match(wrapper)
        parent = element.getparent()
        variables[element] = variables[parent].new_child()
        own = _declared(element, matches, variables[element])
        styles[element] = _computed(element, own, matches, styles[parent])
    # The tree is changed only afterwards, since a selector may depend on the neighbours.
    return sum(_apply(element, styles[element]) for element in reversed(list(tree.iter())))


def _matcher(sheets: list[str], tree: Any) -> Any:
    matcher, classes = Matcher(), set(" ".join(tree.xpath("//@class")).split())
    for sheet in sheets:
        for tokens, content in _rules(tinycss2.parse_stylesheet(sheet, skip_comments=True)):
            # Most of a site's rules are for other pages, and compiling them is slow.
            named = (b for a, b in pairwise(tokens) if a == "." and b.type == "ident")
            if all(name.value in classes for name in named):
                with suppress(SelectorError, SyntaxError, RecursionError):
                    for selector in compile_selector_list(tokens):
                        matcher.add_selector(selector, list(_declarations(content)))
    return matcher


def _declared(element: Any, matches: list[Any], variables: ChainMap[str, str]) -> Style:
    """The element's own properties after the cascade. Its variables are added to `variables`."""
    names = {"face": "font-family", "bgcolor": "background", "background": "background-image"}
    found = [(False, names.get(k, k), v) for k, v in element.items() if k in names or k == "color"]
    found += (each for *_, pseudo, declarations in matches if not pseudo for each in declarations)
    found += _declarations(element.get("style", ""))
    own = {name: value for _, name, value in sorted(found, key=lambda each: each[0])}
    variables.update({name: own.pop(name) for name in list(own) if name.startswith("--")})
    for name, value in own.items():
        # A variable may name another, or itself.
        for _ in range(_MAX_DEPTH if "var(" in value else 0):
            value = _VARIABLE.sub(lambda v: variables.get(v[1], v[2] or "unknown"), value[:500], 1)
        own[name] = value
    return {k: v for k, v in own.items() if not (k.startswith("backg") and _NO_FILL.fullmatch(v))}


def _computed(element: Any, own: Style, matches: list[Any], parent: Style) -> Style:
    """The element's own properties, together with those that it inherits."""
    # A picture, an overlay or a dark theme may lie behind the text.
    drawn = (name for *_, pseudo, each in matches if pseudo in _PSEUDO for _, name, _ in each)
    if (
        "background-image" in own
        or any(name.startswith("background") for name in drawn)
        or "dark" in own.get("color-scheme", "")
        or (own.get("position") in ("absolute", "fixed") and "background" not in own)
        or (
            own.get("position") == "relative"
            and element.xpath("(. | *)/*[self::img or self::video]")
        )
    ):
        own["background"] = own.get("background-image", "unknown")
    # A page that starts hidden is shown later by a script.
    if "-ctrlsum-show" in own or element.tag in ("html", "body"):
        own = {name: own[name] for name in ("color", "background") if name in own}
    if _TINY.fullmatch(parent.get("font-size", "")) and _RELATIVE.search(own.get("font-size", "")):
        del own["font-size"]
    strikes = {name: value for name, value in parent.items() if "line-through" in value}
    return {name: parent[name] for name in _INHERITED if name in parent} | own | strikes


def _rules(rules: Iterable[Any], parent: str = "", depth: int = 0) -> Iterator[tuple[Any, Any]]:
    """The tokens of each selector that applies on a desktop's screen, and of its declarations.

    Selectors come one at a time, so that one which cssselect2 does not know costs only itself.
    """
    for rule in rules if depth < _MAX_DEPTH and len(parent) < 2000 else ():
        if rule.type == "qualified-rule":
            runs = groupby(rule.prelude, lambda token: token == ",")
            selectors = [_nested(list(run), parent) for is_comma, run in runs if not is_comma]
        elif rule.type == "at-rule" and rule.content and _applies(rule):
            selectors = [_nested([], parent)] if parent else []
        else:
            continue
        yield from ((tokens, rule.content) for tokens in selectors)
        if any(token.type == "{} block" for token in rule.content):
            inner = tinycss2.parse_blocks_contents(rule.content)
            yield from _rules(inner, ",".join(map(tinycss2.serialize, selectors)), depth + 1)


def _nested(tokens: list[Any], parent: str) -> list[Any]:
    """Spell out the selector of a rule that is nested in another."""
    if not parent:
        return tokens
    text = tinycss2.serialize(tokens)
    text = (text if "&" in text else f"& {text}").replace("&", f":is({parent})", _MAX_DEPTH)
    return tinycss2.parse_component_value_list(text)


def _applies(rule: Any) -> bool:
    is_group = rule.lower_at_keyword in ("media", "layer", "supports")
    return is_group and any(map(_query_holds, tinycss2.serialize(rule.prelude).lower().split(",")))


def _query_holds(query: str) -> bool:
    fits = all(
        (bound == "min" or sign == ">") == (int(size[:9]) * (16 if em else 1) <= _SCREEN_PIXELS)
        for bound, sign, size, em in _WIDTH.findall(query)
    )
    return (fits and not _OTHER_MEDIA.search(query)) != query.strip().startswith("not ")


def _declarations(css: Any) -> Iterator[tuple[bool, str, str]]:
    with suppress(RecursionError):
        for each in tinycss2.parse_blocks_contents(css) if css else ():
            if each.type == "declaration":
                value = tinycss2.serialize(t for t in each.value if t.type != "comment")
                name = each.lower_name.replace("background-color", "background")
                yield each.important, name, value.strip().lower()


def _apply(element: Any, style: Style) -> int:
    """Change an element as its style says, and return how many words of prose that hid."""
    css = "\n".join(f"{name}:{value}" for name, value in style.items())
    if _REMOVED.search(css):
        is_text = element.tag not in ("head", "script", "style", "template")
        words = _prose_words(element.text_content()) * is_text
        element.clear(keep_tail=True)
        element.tag = "span"
        return words
    lacks_contrast = _lacks_contrast(style) and not re.search("gradient|text-(shadow|stroke)", css)
    words = _prose_words(element.text or "") * bool(lacks_contrast or "visibility:h" in css)
    font = style.get("font-family", "").partition(",")[0]
    is_hidden = lacks_contrast or _UNREADABLE.search(css)
    for node, part in [(element, "text"), *((child, "tail") for child in element)]:
        if (text := getattr(node, part)) and (is_hidden or font):
            setattr(node, part, " " * text[-1].isspace() if is_hidden else decode_font(text, font))
    # Flex and grid items must not run together, as 10 and 20 would into 1020.
    if re.match("(inline-)?(flex|grid)", style.get("display", "")):
        for child in element:
            child.tail = f" {child.tail or ''}"
    if element.tag == "span" and style.get("display") in ("block", "list-item", "table-cell"):
        element.tag = "div"
    is_inline = element.tag in ("span", "small", "font", "i", "em", "b", "strong")
    if is_inline and len(element.text or "") < 20:
        element.tag = next((t for t, rule in _SUP_OR_SUB.items() if rule.search(css)), element.tag)
    return words


def _lacks_contrast(style: Style) -> bool:
    """Whether the text is transparent, or so like its background that no eye tells them apart."""
    fg, bg = _rgba(style.get("color", "")), _rgba(style.get("background", ""))
    is_alike = fg and bg and all(abs(a - b) < 0.025 for a, b in zip(fg, bg, strict=True))
    return bool(is_alike or (fg and fg[3] < 0.05))


@lru_cache(1024)
def _rgba(value: str) -> tuple[float, ...]:
    with suppress(AttributeError, NotImplementedError, TypeError, ValueError):
        return tuple(map(float, parse_color(value.removesuffix(" none")).to("srgb")))
    return ()


def _prose_words(text: str) -> int:
    return sum(len(line.split()) for line in text.split("\n") if ends_sentence(line.strip()))
