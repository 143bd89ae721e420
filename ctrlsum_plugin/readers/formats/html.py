"""HTML as a tree, and a tree's blocks of text."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import lxml.html
from lxml import etree

from ctrlsum_plugin.core.limits import check_marks, too_deep
from ctrlsum_plugin.readers.builder import DocumentBuilder, ends_sentence, is_data, spaced
from ctrlsum_plugin.readers.notation import superscript
from ctrlsum_plugin.text.wrapping import unwrapped

# Unclosed tags make a page deeper than it looks. Even so, news pages stay below 50.
_MAX_DEPTH = 256
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "blockquote", "summary", "details", "td", "ul", "ol", "dl"),
    *("section", "article", "main", "header", "footer", "aside", "nav", "address", "center"),
    *("figure", "figcaption", "caption", "table", "tr", "th", "pre", "hr", "form", "body"),
    *_HEADINGS,
}
_UNSEEN = {
    *("head", "title", "script", "style", "template", "svg", "iframe", "video", "audio"),
    *("select", "textarea", "rt", "rp", "annotation", "del", "th"),
}
_CAPTION_CLASS = re.compile(r"(?i)(?<!has-)(?<!with-)caption|(photo|image|media)\W?credit")
_FOOTNOTE_MARK = re.compile(r"\s*(\[\w{1,4}\]|[¶†‡§#]|\d{1,3})\s*")
_CODE_CLASS = re.compile("code|highlight|literal|listing|example|screen")
_CODE_SIGN = re.compile(r"[{}<>=_$#|\\/;*\[\]]|\w\(|\S {3,}\S")
_STOPLESS = re.compile("[\u0e00-\u0eff]")
"""Thai and Lao."""
_LINE_CHARACTERS = 200
_LINE_END = "\0"


@dataclass(eq=False)
class Block:
    text: str
    element: Any
    """The innermost block element around it."""
    unlinked: str
    """The part of the text that is in no link."""
    is_bold: bool
    is_caption: bool
    is_item: bool
    opening: tuple[Any, str]
    """The element, and its attribute `text` or `tail`, where the text starts."""

    @property
    def level(self) -> int:
        """Of a heading, else 0."""
        return _HEADINGS.get(self.element.tag, 0)

    @cached_property
    def is_prose(self) -> bool:
        is_long = len(self.text) > _LINE_CHARACTERS or len(_STOPLESS.findall(self.text)) > 40
        is_text = is_long or ends_sentence(self.text)
        is_unlinked = len(self.unlinked) > len(self.text) / 3 or (
            self.unlinked.count(" ") > 2 and not self.is_item
        )
        return is_text and is_unlinked and not self.level and not self.is_caption


class _Setting(NamedTuple):
    block: Any
    is_link: bool = False
    is_bold: bool = False
    is_caption: bool = False
    is_item: bool = False


class _Run(NamedTuple):
    text: str
    setting: _Setting
    opening: tuple[Any, str]


def parse_html(source: str, place: str) -> Any:
    check_marks(source.count("<"), place)
    # A page saved whole holds its pictures in attributes of many megabytes.
    parser = lxml.html.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    # Browsers read on past a stray end of the page, and this parser does not.
    tree = etree.fromstring(re.sub(r"(?i)</(body|html)\s*>", "", source).encode(), parser)
    if tree is None:
        return lxml.html.Element("html")
    if tree.xpath(f"boolean({'/*' * (_MAX_DEPTH + 1)})"):
        raise too_deep(place, _MAX_DEPTH)
    return tree


def open_up_prose(tree: Any) -> None:
    """Turn each `<pre>` that holds prose, as an archived mail does, into paragraphs."""
    for element in tree.xpath("//pre[not(.//code or ancestor::pre)]"):
        if _CODE_CLASS.search(element.get("class", "") + element.getparent().get("class", "")):
            continue
        text = element.text_content()
        words = len(text.split())
        stops = len(re.findall(r"[^\W\d][.!?](?!\S)|。", text))
        if stops > max(1, words / 60) and len(_CODE_SIGN.findall(text)) < max(1, words / 15):
            element.clear(keep_tail=True)
            element.tag = "div"
            for line in filter(str.strip, unwrapped(textwrap.dedent(text)).split("\n")):
                etree.SubElement(element, "p").text = re.sub(r"[\0-\x1f\ufffe\uffff]", " ", line)


def blocks_of(tree: Any) -> list[Block]:
    """The text of each block, less code, tables of data, and terms that head a definition."""
    runs: list[_Run | None] = []
    _gather(tree, _Setting(tree), runs)
    groups = (list(filter(None, group)) for _, group in groupby(runs, lambda run: run is None))
    blocks = (_block(part) for group in groups for part in _parted(group))
    return [b for b in blocks if b.text and (b.element.tag != "dt" or ends_sentence(b.text))]


def characters_under(tree: Any, blocks: Iterable[Block]) -> Counter[Any]:
    """How much of these blocks' text each element holds."""
    weights: Counter[Any] = Counter()
    for block in blocks:
        weights[block.element] += len(block.text)
    for element in reversed(list(tree.iterdescendants())):
        weights[element.getparent()] += weights[element]
    return weights


def append_html(markup: str, builder: DocumentBuilder, **marks: Any) -> None:
    """Append all that a person sees of a fragment or a page, with no search for an article."""
    write_blocks(blocks_of(parse_html(markup, builder.place)), builder, **marks)


def write_blocks(blocks: Iterable[Block], builder: DocumentBuilder, **marks: Any) -> None:
    for block in blocks:
        if block.level:
            builder.heading(block.text, block.level)
        else:
            builder.paragraph(block.text, "caption" if block.is_caption else "body", **marks)


def _gather(element: Any, setting: _Setting, runs: list[_Run | None]) -> None:
    """Append the runs of text in an element, with None where a block starts or ends."""
    tag, classes = element.tag, element.get("class", "")
    is_caption = tag in ("figcaption", "caption") or (
        # A whole article's wrapper may have such a class too.
        _CAPTION_CLASS.search(classes) and len(element.findall(".//p")) < 2
    )
    edge = [None] if tag in _BLOCKS else []
    runs += edge
    if tag in _UNSEEN or tag == "pre" or _is_data(element) or _is_footnote_mark(element):
        return
    # In a sentence, a button's name is one of its words.
    if tag == "button" and setting.block.tag not in ("p", "li"):
        return
    setting = _Setting(
        element if edge else setting.block,
        setting.is_link or (tag == "a" and "href" in element.attrib),
        setting.is_bold or tag in ("b", "strong"),
        setting.is_caption or bool(is_caption),
        setting.is_item or tag in ("li", "dd"),
    )
    if tag == "sup" and runs and (last := runs[-1]):
        text = element.text_content()
        if (plain := superscript(text, last.text)) != text:
            # A linked number is a footnote's, whatever stands before it.
            is_linked = element.xpath(".//a[contains(@href, '#')]")
            runs[-1] = last._replace(text=last.text + ("" if is_linked else plain))
            return
    if tag == "br" or element.text:
        runs.append(_Run(_LINE_END if tag == "br" else element.text, setting, (element, "text")))
    for child in element:
        _gather(child, setting, runs)
        if child.tail:
            runs.append(_Run(child.tail, setting, (child, "tail")))
    runs += edge


def _is_data(element: Any) -> bool:
    return element.tag == "td" and is_data(element.text_content())


def _is_footnote_mark(element: Any) -> bool:
    """Also the pilcrow that links to a heading."""
    if element.tag != "a" or "#" not in element.get("href", ""):
        return False
    text = element.text_content()
    is_raised = element.getparent().tag == "sup" or element.find("sup") is not None
    is_mark = is_raised or text in "¶#" or "footnote" in element.get("class", "")
    return is_mark and bool(_FOOTNOTE_MARK.fullmatch(text))


def _parted(runs: list[_Run]) -> Iterator[list[_Run]]:
    """Cut at each `<br>`, but not at a single one that a sentence runs over."""
    part: list[_Run] = []
    breaks = 0
    for run in runs:
        if run.text == _LINE_END:
            breaks += 1
        elif text := run.text.strip():
            if part and breaks:
                is_long = len(part[-1].text) > _LINE_CHARACTERS / 5 and not part[-1].setting.is_bold
                is_open = not ends_sentence(part[-1].text.strip())
                if breaks == 1 and (text[0].islower() or (is_long and is_open)):
                    run = run._replace(text=" " + run.text)
                else:
                    yield part
                    part = []
            part.append(run)
            breaks = 0
        elif part and not breaks:
            part.append(run)
    if part:
        yield part


def _block(runs: list[_Run]) -> Block:
    seen = [run.setting for run in runs if run.text.strip()]
    return Block(
        text=spaced("".join(run.text for run in runs)),
        element=runs[0].setting.block,
        unlinked=spaced("".join(run.text for run in runs if not run.setting.is_link)),
        is_bold=all(setting.is_bold for setting in seen),
        is_caption=all(setting.is_caption for setting in seen),
        is_item=seen[0].is_item,
        opening=runs[0].opening,
    )
