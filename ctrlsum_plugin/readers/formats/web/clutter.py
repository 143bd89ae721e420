"""What stands on a page, and even inside its article, but is not what the writer says."""

import re
from itertools import groupby
from typing import Any

from lxml import etree

from ctrlsum_plugin.readers.builder import (
    ends_sentence,
)
from ctrlsum_plugin.readers.formats.html import (
    Block,
    blocks_of,
    characters_under,
)

_FURNITURE_TAGS = ("nav", "footer", "aside", "dialog", "noscript")
_FURNITURE_NAME = re.compile(
    r"(?i)(?<![a-z])(pull-?_?(quote|out)|comments?|related|cookies?|consent|newsletter|promo"
    r"|navigation|complementary|contentinfo|sidebar|advert(isement)?|ads?)(?![a-z])"
)
_ARTICLE_NAME = re.compile(r"(?i)\btabpanel\b|related.work")
_HIDDEN = re.compile(r"(?i)visibility: *hidden|display: *none")
_SIGNPOST = re.compile(
    r"(?i)\W*((read|see) (more|also|next)|also read|related( \w+)?|more( on this)?( \w+)?"
    r"|recommended|continue reading|scroll down for \w+|advertisement)\s*([:|»›→…>–—-]|\W*$)"
)
_LABEL_CHARACTERS = 30
_LINE_CHARACTERS = 200
_NEIGHBOURS = 20
_GALLERY = 5


def clear_furniture(tree: Any, notes: list[str]) -> None:
    """Empty the menus, comments and the like. What holds most of the prose is none of these."""
    weights = characters_under(tree, (block for block in blocks_of(tree) if block.is_prose))
    furniture = list(filter(_is_furniture, tree.iter(etree.Element)))
    hidden = 0
    for element in furniture:
        # Readers' comments can outweigh an article, but they follow it.
        is_spared = weights[element] > weights[tree] * (0.98 if _is_comments(element) else 0.5)
        is_imprint = element.tag == "footer" and weights[element] < _LINE_CHARACTERS
        if element.tag not in ("html", "body") and (is_imprint or not is_spared):
            # What lay in a box that was emptied is no longer in the page.
            if _is_hidden(element) and tree in element.iterancestors():
                hidden += weights[element]
            element.clear(keep_tail=True)
        elif element.tag in _FURNITURE_TAGS:
            element.tag = "div"
    if hidden > weights[tree] / 10:
        notes.append(f"{hidden / weights[tree]:.0%} of the page's prose is hidden, so was not read")


def _is_hidden(element: Any) -> bool:
    return "hidden" in element.attrib or bool(_HIDDEN.search(element.get("style", "")))


def _is_furniture(element: Any) -> bool:
    names = f"{element.get('class', '')} {element.get('role', '')}"
    # trafilatura would take these for furniture too.
    if _ARTICLE_NAME.search(f"{names} {element.get('id')}"):
        element.attrib.clear()
        return False
    if element.tag in _FURNITURE_TAGS or _is_hidden(element):
        # Sphinx puts footnotes and notes in asides.
        return not element.xpath("(. | aside)[@role = 'note' or @role = 'doc-footnote']")
    # A manual's section has its heading as its id.
    is_section = element.tag == "section" and "class" not in element.attrib
    is_section = is_section or "section" in element.classes
    # In a privacy policy, these are subjects.
    if element.get("id") in ("cookies", "consent") and element.xpath("ancestor::article"):
        del element.attrib["id"]
    is_box = element.tag in ("div", "section", "ul", "ol", "p", "blockquote", "figure", "form")
    is_named = _FURNITURE_NAME.search(names) or _FURNITURE_NAME.fullmatch(element.get("id", ""))
    return bool(is_box and is_named and not is_section)


def _is_comments(element: Any) -> bool:
    return "comments" in (*element.classes, element.get("id"))


def without_signposts(blocks: list[Block]) -> list[Block]:
    """Less the lines that only lead elsewhere, such as "Read more:" and the links under it."""

    def is_link(block: Block) -> bool:
        label = block.unlinked.strip(" .-–—|•·»›→>")
        is_label = not label or (label.endswith((":", "：")) and len(label) < _LABEL_CHARACTERS)
        is_menu = len(block.unlinked) < len(block.text) * 0.6 and not block.is_item
        is_menu = is_menu and not ends_sentence(block.text) and not block.text.endswith(":")
        return not block.level and (is_label or is_menu) and block.unlinked != block.text

    def is_signpost(block: Block, following: Block | None) -> bool:
        is_label = len(block.text) < _LABEL_CHARACTERS and not ends_sentence(block.text)
        leads = is_label and not block.level and following is not None and is_link(following)
        # What a signpost points to is a link, or a title with its capital.
        goes_on = ends_sentence(block.text) or block.text.partition(": ")[2][:1].islower()
        is_sentence = goes_on and block.unlinked == block.text
        is_line = len(block.text) < _LINE_CHARACTERS and not is_sentence
        return is_link(block) or leads or (is_line and bool(_SIGNPOST.match(block.text)))

    pairs = zip(blocks, [*blocks[1:], None], strict=False)
    return [block for block, following in pairs if not is_signpost(block, following)]


def without_echoes(blocks: list[Block]) -> list[Block]:
    """Less pull quotes, and the captions of picture galleries."""
    runs = (list(run) for _, run in groupby(blocks, lambda block: block.is_caption))
    kept = (run for run in runs if len(run) <= _GALLERY or not run[0].is_caption)
    return _without_pull_quotes([block for run in kept for block in run])


def _without_pull_quotes(blocks: list[Block]) -> list[Block]:
    """A pull quote is set apart, and its words stand in that order in a paragraph nearby."""
    words = [re.findall(r"\w+", block.text.lower()) for block in blocks]
    apart = [_is_set_apart(block) for block in blocks]

    def repeats(index: int) -> bool:
        for other in range(max(0, index - _NEIGHBOURS), min(len(blocks), index + _NEIGHBOURS)):
            rest = iter(words[other])
            if not apart[other] and all(word in rest for word in words[index]):
                return True
        return False

    return [
        block
        for index, block in enumerate(blocks)
        if not (apart[index] and len(words[index]) > 3 and not block.level and repeats(index))
    ]


def _is_set_apart(block: Block) -> bool:
    around = (block.element, block.element.getparent())
    is_quoted = any(getattr(element, "tag", "") in ("blockquote", "figure") for element in around)
    is_open = not ends_sentence(block.text) and not block.is_item
    return len(block.text) < 2 * _LINE_CHARACTERS and (is_quoted or is_open or block.is_bold)
