"""Find the blocks of a page's article. The other blocks are kept as boilerplate.

trafilatura chooses the blocks, but their text is taken from the page itself, since trafilatura
deletes words from sentences. Where it stops after an article's first part, the rest is added.
"""

import logging
import re
import warnings
from collections import Counter
from contextlib import suppress
from typing import Any

from lxml import etree

from ctrlsum_plugin.readers.builder import ends_sentence
from ctrlsum_plugin.readers.formats.html import Block

with warnings.catch_warnings():
    # Its downloader, which we never use, warns that SOCKS proxies need another package.
    warnings.filterwarnings("ignore", "SOCKS support")
    import trafilatura

# We write our own note for a page with no article.
logging.getLogger("trafilatura").setLevel(logging.ERROR)

# A rare letter that brackets each block's number, so the block can be found in the extracted text.
_MARKER = "ǂ"
_BOX_NAMES = {
    kind: re.compile(rf"(?i)(?<![a-z])({names})(?![a-z])")
    for kind, names in {
        "boilerplate": r"pull-?_?(quote|out)|comments?|navigation|^nav|^dialog",
        "clutter": "related|cookies?|consent|newsletter|promo|advert(isement)?|ads?",
        "warning": "warning|caution|danger|alert|correction|note",
        "sidebar": "complementary|contentinfo|sidebar|^aside|^footer",
    }.items()
}
_BOX_TAGS = "div section ul ol p blockquote figure form nav footer aside dialog"
_READ_MORE = re.compile(
    r"(?i)\W*((read|see) (more|also|next)|also read|related( \w+)?|more( on this)?( \w+)?"
    r"|recommended|continue reading|scroll down for \w+|advertisement)\s*([:|»›→…>–—-]|\W*$)"
)
_LINE_CHARACTERS = 200


Ancestors = dict[Block, list[Any]]
"""The elements around each block, starting with the innermost."""


def mark_article(tree: Any, blocks: list[Block], notes: list[str]) -> None:
    """Change the kinds of the blocks that are not the article's body. The tree is modified."""
    ancestors = {block: [block.element, *block.element.iterancestors()] for block in blocks}
    boxes = _box_kinds(tree, list(filter(_is_prose, blocks)), ancestors)
    kinds_around = {block: set(map(boxes.get, chain)) for block, chain in ancestors.items()}
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        kinds = kinds_around[block]
        if "boilerplate" in kinds or _is_link(block):
            block.kind = "boilerplate"
        elif _is_read_more(block, following):
            # "More: 40 hurt" leads nowhere, and may be news.
            is_news = block.unlinked == block.text and re.search(r"\d", block.text)
            block.kind = "heading" if is_news and block.kind == "body" else "boilerplate"
        elif "clutter" in kinds and block.kind != "boilerplate":
            # Only its class name suggests clutter, and `related-party` or `informed-consent` match
            # too.
            block.kind = "footnote" if _is_prose(block) else "boilerplate"
        elif kinds - {None} and block.kind in ("body", "sidebar"):
            block.kind = "body" if kinds <= {"body", None} else "sidebar"
    prose = [block for block in blocks if block.kind == "body" and _is_prose(block)]
    paths = {block: _dom_path(chain) for block, chain in ancestors.items()}
    chosen = _trafilatura_blocks(tree, blocks, [box for box in boxes if boxes[box] != "body"])
    lengths = Counter[str]()
    for block in chosen.intersection(prose):
        lengths[paths[block]] += len(block.text)
    usual = {path for path, length in lengths.items() if length > lengths.total() / 5}
    # Notes and verse have no full stops, but they have the same DOM path as the prose.
    alike = {b for b in blocks if paths[b] in usual and (_is_prose(b) or b.text.count(" ") > 5)}
    chosen.update(alike.intersection(prose))
    whole = _prose_length(prose)
    if _prose_length([block for block in prose if block in chosen]) < whole / 3:
        notes.append("no part of the page stood out as its article, so all its prose was read")
        chosen.update(block for block in prose if not block.is_item)
    if core := [block for block in prose if block in chosen] or [b for b in blocks if b in chosen]:
        _mark_outside_article(core, chosen, alike if prose else chosen, kinds_around, ancestors)
    if (lost := _prose_length([block for block in prose if block.kind != "body"])) > whole / 3:
        notes.append(f"{lost / whole:.0%} of the page's prose was left out as not of its article")
    _mark_stray_headings(ancestors)
    _mark_pull_quotes([block for block in blocks if block.kind == "body" and not block.level])


def _mark_outside_article(
    core: list[Block],
    chosen: set[Block],
    alike: set[Block],
    kinds_around: dict[Block, Any],
    ancestors: Ancestors,
) -> None:
    """Demote the blocks around the article. Those in its container do not become boilerplate."""
    first, last = (list(ancestors).index(block) for block in (core[0], core[-1]))
    chain = ancestors[core[0]]
    shared = [each for each in chain[1:] if each in ancestors[core[-1]]] or chain
    box = next((each for each in shared if each.tag in ("article", "main")), shared[0])
    for index, block in enumerate(ancestors):
        is_between = first < index < last
        is_beside = block.kind == "sidebar" or "clutter" in kinds_around[block]
        is_inside = box in ancestors[block] and not (box.tag == "body" and is_beside)
        is_near = is_between or (block.level and first - 3 < index < last)
        is_content = _is_prose(block) or block.is_item or block.text.endswith(":")
        if not (is_inside or is_near or "warning" in kinds_around[block] or block in chosen):
            block.kind = "boilerplate"
        elif block.kind == "body" and not (block.level or block.rows):
            is_marked = is_between or is_content or block.is_bold or block in alike
            if not (is_marked if block in chosen else is_between and is_content):
                block.kind = "footnote" if _is_prose(block) else "heading"


def _mark_stray_headings(ancestors: Ancestors) -> None:
    """Demote each heading that shares no container with the text under it, such as a video's."""
    texts = {b for b in ancestors if b.kind in ("body", "code") and not b.level}
    filled = {each for b in ancestors if b in texts or b.kind == "caption" for each in ancestors[b]}
    under: list[Any] = []
    for block in reversed(ancestors):
        if block in texts:
            under = ancestors[block]
        elif block.level > 1 and block.kind == "body":
            box = next((each for each in ancestors[block] if each in filled), None)
            block.kind = "body" if box in under else "heading"


def _is_prose(block: Block) -> bool:
    """Whether a block reads as prose. Thai and Lao have no full stops, so length decides."""
    is_long = len(block.text) > (40 if "\u0e00" <= block.text[:1] <= "\u0eff" else _LINE_CHARACTERS)
    is_unlinked = len(block.unlinked) > len(block.text) / 3 or (
        block.unlinked.count(" ") > 2 and not block.is_item
    )
    is_text = (is_long or ends_sentence(block.text)) and not (block.level or block.rows)
    return is_text and is_unlinked and block.kind not in ("caption", "code")


def _box_kinds(tree: Any, prose: list[Block], ancestors: Ancestors) -> dict[Any, str]:
    """The kind of each container whose name tells it. One with most of the prose is body."""
    lengths = Counter[Any]()
    for block in prose:
        lengths.update(dict.fromkeys(ancestors[block], len(block.text)))
    boxes = {}
    for box in tree.iter(*_BOX_TAGS.split()):
        names, name = (f"{box.tag} {box.get('class', '')} {box.get('role', '')}", box.get("id", ""))
        # A section has its heading as its id, and "cookies" is a subject in a privacy policy.
        is_section = "section" in (box.classes or [box.tag])
        is_subject = name in ("cookies", "consent") and box.xpath("ancestor::article")
        if is_section or is_subject or "related-work" in f"{names} {name}":
            # trafilatura would take these for boilerplate too.
            box.attrib.clear()
            continue
        if box.get("class") in ("comment", "related") and box.xpath("ancestor::article"):
            boxes[box] = "sidebar"
        for kind, pattern in _BOX_NAMES.items():
            if pattern.search(names) or pattern.fullmatch(name):
                # Readers' comments can outweigh an article, but they follow it.
                share = 0.98 if "comments" in (*box.classes, name) else 0.5
                least = _LINE_CHARACTERS * (box.tag == "footer" or kind == "warning")
                boxes.setdefault(
                    box, "body" if lengths[box] > max(lengths[tree] * share, least) else kind
                )
    return boxes


def _trafilatura_blocks(tree: Any, blocks: list[Block], others: list[Any]) -> set[Block]:
    """The blocks that trafilatura keeps, after the containers in `others` are emptied."""
    for number, block in enumerate(blocks):
        if block.text_start and block.kind == "body":
            with suppress(ValueError):
                text = getattr(*block.text_start) or ""
                setattr(*block.text_start, f"{_MARKER}{number}{_MARKER}{text}")
    for box in others:
        box.text = None
        for child in list(box):
            box.remove(child)
    for element in tree.iter(etree.Element):
        # One mangled tag would make trafilatura give up on the page.
        if not element.tag.isalnum() or element.tag in ("aside", "footer", "noscript"):
            element.tag = "div"
    etree.strip_tags(tree, "code", "time", "kbd", "samp", "tt", "var")
    text = trafilatura.extract(tree, include_comments=False) or ""
    kept = set(re.findall(rf"{_MARKER}(\d+){_MARKER}", text))
    return {block for number, block in enumerate(blocks) if str(number) in kept}


def _is_read_more(block: Block, following: Block | None) -> bool:
    """Whether a line only leads elsewhere, as "Read more:" and the links under it do."""
    is_label = len(block.text) < 30 and not ends_sentence(block.text) and block.kind == "body"
    leads = is_label and not block.level and following is not None and _is_link(following)
    # Such a line goes on with a link, or with a title that starts with a capital.
    goes_on = ends_sentence(block.text) or block.text.partition(": ")[2][:1].islower()
    is_line = len(block.text) < _LINE_CHARACTERS and not (goes_on and block.unlinked == block.text)
    return leads or (is_line and bool(_READ_MORE.match(block.text)))


def _is_link(block: Block) -> bool:
    label = block.unlinked.strip(" .-–—|•·»›→>")
    if block.text.endswith(".") and block.text.count(" ") > 2 and not (label or block.is_item):
        return False
    is_label = not label or (label.endswith((":", "：")) and len(label) < 30)
    is_menu = len(block.unlinked) < len(block.text) * 0.6 and not (block.is_item or block.rows)
    is_menu = is_menu and not ends_sentence(block.text) and not block.text.endswith(":")
    return not block.level and (is_label or is_menu) and block.unlinked != block.text


def _mark_pull_quotes(blocks: list[Block]) -> None:
    """Mark as boilerplate each block that is set apart and repeats a paragraph nearby."""
    words = [" ".join(re.findall(r"\w+", block.text.lower())) for block in blocks]
    apart = [
        bool(block.element.xpath("(. | ..)[self::blockquote or self::figure]") or block.is_bold)
        or not (ends_sentence(block.text) or block.is_item)
        for block in blocks
    ]
    for index, block in enumerate(blocks):
        near = range(max(0, index - 20), min(len(blocks), index + 20))
        is_short = apart[index] and 2 < words[index].count(" ") < 70
        if is_short and any(words[index] in words[other] for other in near if not apart[other]):
            block.kind = "boilerplate"


def _dom_path(chain: list[Any]) -> str:
    """The tags above a block, and the classes of the nearest two."""
    return str([each.tag for each in chain] + [e.get("class", "").split()[:1] for e in chain[:2]])


def _prose_length(blocks: list[Block]) -> int:
    """Their length in characters. Lists do not count, since most lead to other articles."""
    return sum(len(block.text) for block in blocks if not block.is_item)
