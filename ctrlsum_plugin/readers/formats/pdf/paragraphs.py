"""From lines in reading order to headings, paragraphs and captions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.readers.builder import (
    CAPTION,
    PARAGRAPH_BREAK,
    DocumentBuilder,
    ends_sentence,
    may_be_heading,
    unmarked_headings,
)
from ctrlsum_plugin.readers.formats.pdf.geometry import BULLET, ITEM, Line, body_size
from ctrlsum_plugin.readers.notation.symbols import FORM_PROMPT
from ctrlsum_plugin.text.wrapping import space_between

_NUMBERED = re.compile(r"(\d\d?(\.\d\d?)*|[IVX]+|[A-Z](\.\d\d?)+)\.? [^\W\da-z]")
_LEADER = re.compile(r"(\. ?){5}\W*\w*[\d, ]*$")
_WORD = re.compile(r"\w+(?:-\w+)*")
_LARGE = 1.12
_KEEPS_HYPHEN = {"well", "self", "non", "half", "ill", "twenty", "thirty", "forty", "fifty"}


@dataclass
class _Block:
    """Lines of one style that follow each other closely in one column."""

    lines: list[Line]
    is_indented: bool = False
    is_full: bool = False
    """Whether its last line reaches the margin."""
    is_displayed: bool = False

    @cached_property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @cached_property
    def size(self) -> float:
        return body_size(self.lines)


def write_lines(lines: list[Line], builder: DocumentBuilder) -> None:
    heads = {line.text: line for line in lines[::-1] if line.kind == "boilerplate"}
    lines = [line for line in lines if line.kind != "boilerplate"]
    body = body_size(lines)
    weights = Counter[str]()
    for line in lines:
        weights.update(all=len(line.text), bold=len(line.text) * line.is_bold)
        weights.update(mono=len(line.text) * line.is_mono)
    # If most of the text is bold or monospaced, that style marks nothing.
    for line in lines:
        line.is_bold = line.is_bold and weights["bold"] < 0.7 * weights["all"]
        line.is_mono = line.is_mono and weights["mono"] < 0.7 * weights["all"]
    blocks = list(_blocks(lines, body))
    kinds = _kinds(blocks, body)
    levels = _heading_levels(blocks, kinds, body)
    words = Counter(_WORD.findall(" ".join(line.text for line in lines).lower()))
    paragraph: list[_Block] = []
    deferred: list[int] = []

    def flush() -> None:
        _write([line for block in paragraph for line in block.lines], "body", words, builder)
        for index in deferred:
            _write(
                blocks[index].lines, "caption" if index in levels else kinds[index], words, builder
            )
        paragraph.clear()
        deferred.clear()

    def is_in_figure(index: int) -> bool:
        """Whether a seeming heading interrupts a sentence, and so is a label in a figure."""
        later = range(index + 1, min(len(blocks), index + 20))
        after = next((blocks[n].text for n in later if n not in levels and kinds[n] == "body"), "")
        is_open = paragraph and paragraph[-1].is_full and not ends_sentence(paragraph[-1].text)
        return bool(is_open) and after[:1].islower()

    for index, block in enumerate(blocks):
        if index in levels and not is_in_figure(index):
            flush()
            # Bold or large type also marks a warning, or a total.
            is_doubtful = index + 1 == len(blocks) or block.size <= _LARGE * body
            is_doubtful |= block.text.count(" ") > 11 or any(map(str.isdigit, block.text))
            is_doubtful = (
                is_doubtful and (index > 0 or not blocks[1:]) and not _NUMBERED.match(block.text)
            )
            builder.heading(
                block.text, levels[index], guessed=is_doubtful, pages=block.lines[0].page
            )
        elif kinds[index] != "body" or index in levels:
            deferred.append(index)
        else:
            if not (paragraph and _continues(paragraph[-1], block)):
                flush()
            paragraph.append(block)
    flush()
    for line in reversed(heads.values()):
        builder.paragraph(line.text, "boilerplate", pages=line.page)


def _blocks(lines: list[Line], body: float) -> Iterator[_Block]:
    steps = Counter(
        round((below.baseline - above.baseline) / (above.size or 1), 1)
        for above, below in pairwise(lines)
        if _in_one_column(above, below) and not ends_sentence(above.text)
    )
    leading = max(steps, key=steps.__getitem__, default=1.2)
    block = None
    for index, line in enumerate(lines):
        around = lines[max(0, index - 3) : index + 4]
        place = line.page, line.column, line.kind
        near = [each for each in around if (each.page, each.column, each.kind) == place]
        if block is None or _breaks(block, line, leading, body):
            yield from filter(None, [block])
            block = _Block([], line.left > min(each.left for each in near) + line.size / 2)
        block.lines.append(line)
        following = lines[index + 1].text.split()[0] if index + 1 < len(lines) else ""
        room = max(each.right for each in near) - line.right
        block.is_full = room < line.size * (0.6 * min(len(following), 15) + 1.5)
    yield from filter(None, [block])


def _in_one_column(above: Line, below: Line) -> bool:
    is_near = above.page == below.page and above.baseline < below.baseline
    return is_near and below.left < above.right and above.left < below.right


def _breaks(block: _Block, line: Line, leading: float, body: float) -> bool:
    last = block.lines[-1]
    is_finished = ends_sentence(last.text) or last.text.endswith(":")
    if line.kind != last.kind or line.table or last.table:
        return True
    if not _in_one_column(last, line) or abs(line.size - last.size) > 0.08 * last.size:
        return True
    runs_on = (line.text[0].islower() or line.size > _LARGE * body) and not is_finished
    # An abstract or a title may be set more loosely than the rest.
    is_open = runs_on or (block.is_full and not is_finished and len(block.lines) > 1)
    widest = max(leading + 0.25, 1.8 if is_open else 1.45)
    if line.baseline - last.baseline > widest * line.size:
        return True
    if line.is_mono != last.is_mono and (is_finished or not block.is_full):
        return True
    if BULLET.match(line.text) or line.text[0] in "☐☑☒✓✔✗✘" or _LEADER.search(last.text[-60:]):
        return True
    first = block.lines[0]
    if ITEM.match(first.text) and ITEM.match(line.text) and abs(first.left - line.left) < 1:
        return True
    if runs_on:
        return False
    if not block.is_full or (last.is_bold and len(block.lines) < 3 and not line.is_bold):
        return True
    is_indented = line.left > last.left + line.size / 2 and not ITEM.match(last.text)
    return is_finished and (
        is_indented or bool(ITEM.match(line.text)) or line.is_bold > last.is_bold
    )


def _heading_levels(blocks: list[_Block], kinds: list[Kind], body: float) -> dict[int, int]:
    """The level of each heading, by its block's index. Larger type ranks higher."""
    levels = {}
    for index, block in enumerate(blocks):
        text, words = block.text, len(block.text.split())
        is_large, is_bold = block.size > _LARGE * body, all(line.is_bold for line in block.lines)
        is_open = not ends_sentence(text) or text.endswith("?") or (is_large and words < 6)
        is_open = is_open and words <= 25 and text[-1] not in ",;" and not CAPTION.match(text)
        is_item = BULLET.match(text) or (ITEM.match(text) and text.islower())
        is_styled = is_large or (is_bold and block.size > 0.85 * body and not text[0].islower())
        is_numbered = _NUMBERED.match(text) and text.isupper() and may_be_heading(text)
        if (
            is_open
            and not is_item
            and (is_styled or is_numbered)
            and block.lines[0].kind == "body"
            and kinds[index] in ("body", "caption")
            and sum(map(str.isalpha, text)) > max(1, 0.4 * len(text))
        ):
            levels[index] = 2 * (1000 - round(block.size)) + (not is_bold)
    # A title alone shows nothing of how the headings under it are set.
    if len(levels) < 2:
        unmarked = unmarked_headings([block.text for block in blocks])
        levels = {
            index: 2000 + bool(index) for index in unmarked if kinds[index] == "body"
        } | levels
    return levels


def _kinds(blocks: list[_Block], body: float) -> list[Kind]:
    last_baselines: dict[tuple[int, int], float] = {}
    for line in (line for block in blocks for line in block.lines if line.size > 0.95 * body):
        key = line.page, line.column
        last_baselines[key] = max(last_baselines.get(key, 0), line.baseline)
    kinds: list[Kind] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        first, text = block.lines[0], block.text
        is_small = block.size < 0.93 * body
        # Code and formulas end no sentence, or have few letters.
        is_code = all(line.is_mono for line in block.lines)
        if is_code == ends_sentence(text):
            letters = sum(map(str.isalpha, text)) + text.count("_") + text.count(" ")
            is_code = letters < (0.9 if is_code else 0.5) * len(text)
        # "... as shown in" may end a column, and "Figure 3. It ..." open the next.
        is_cited = before and before.size == block.size and before.text.endswith((" in", " see"))
        is_label = is_small and len(block.lines) == 1 and not ends_sentence(text)
        tests: dict[Kind, object] = {
            first.kind: first.kind != "body",
            "code": is_code,
            "caption": is_label or (CAPTION.match(text) and not is_cited),
            "footnote": is_small
            and first.baseline > last_baselines.get((first.page, first.column), 1e9),
        }
        kind: Kind = next(filter(tests.get, tests), "body")
        kinds.append("boilerplate" if _LEADER.search(text[-60:]) else kind)
    # A formula or a command may be set apart in the middle of its sentence.
    for index, (before, block) in enumerate(pairwise(blocks), 1):
        last, first = before.lines[-1], block.lines[0]
        is_next = last.page == first.page and 0 < first.baseline - last.baseline < 3.5 * body
        is_open = not ends_sentence(last.text) and not last.text.endswith(":")
        if kinds[index - 1 : index + 1] == ["body", "code"] and is_next and is_open:
            later = (n for n in range(index + 1, len(blocks)) if kinds[n] != "sidebar")
            after = next(later, index)
            block.is_displayed = blocks[after].text[0].islower() and kinds[after] == "body"
            kinds[index] = "body" if block.is_displayed else "code"
    return kinds


def _continues(block: _Block, following: _Block) -> bool:
    """Whether a paragraph continues past the end of a column, a figure or a formula."""
    last, first = block.lines[-1], following.lines[0]
    if block.is_displayed or following.is_displayed:
        return True
    if ITEM.match(first.text) or block.text.endswith(":") or abs(block.size - following.size) > 1:
        return False
    if not ends_sentence(block.text) and first.text[0].islower():
        return block.is_full or len(block.lines) > 1 or not ITEM.match(last.text)
    is_new_column = (last.page, last.column) != (first.page, first.column)
    return is_new_column and block.is_full and not following.is_indented


def _write(lines: list[Line], kind: Kind, words: Counter[str], builder: DocumentBuilder) -> None:
    if lines and lines[0].table:
        rows, headers, _ = lines[0].table
        rows = [[FORM_PROMPT.sub("", cell) for cell in row] for row in rows]
        builder.table(rows, headers, pages=lines[0].page)
        return
    texts = [FORM_PROMPT.sub("", line.text) for line in lines]
    depth = 1 if texts and BULLET.match(texts[0]) else None
    texts = [
        (text[found.end() :] if (found := BULLET.match(text)) else text).strip() for text in texts
    ]
    kept = [(text, line.page) for text, line in zip(texts, lines, strict=True) if text]
    separator = PARAGRAPH_BREAK if builder else ""
    for (text, page), (following, _) in pairwise([*kept, ("", 0)]):
        before, separator = separator, space_between(text, following)
        if following and re.search(r"[^\s*][-‐\xad—–/]$", text[-2:]):
            separator = ""
            if text[-1] in "-‐" and _is_one_word(text[:-1], following, words):
                text = text[:-1]
        builder.add(text.replace("\xad", ""), before, kind, pages=page, list_items=depth)


def _is_one_word(before: str, after: str, words: Counter[str]) -> bool:
    """Whether a hyphen is only there because the line ends. The rest of the text may show it."""
    head, tail = _WORD.findall(before[-60:])[-1:], _WORD.match(after)
    if not head or not tail or not before[-1].isalpha():
        return False
    first, second = head[0].lower(), tail[0].lower()
    if whole := words[first + second] - words[f"{first}-{second}"]:
        return whole > 0
    if head[0].isupper() != tail[0].isupper() or not (tail[0][0].islower() or tail[0].isupper()):
        return False
    # Each half has been counted once for this very place.
    are_words = min(len(first), len(second)) > 3 and min(words[first], words[second]) > 1
    return not (are_words or first in _KEEPS_HYPHEN or "-" in first + second)
