"""A Word document (`.docx`), as it reads with its tracked changes accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.limits import (
    EXPANSION_WINDOW,
    MAX_EXPANSION,
    MAX_FILE_BYTES,
    MAX_WORD_TAGS,
    check_marks,
    too_compressed,
    too_deep,
    too_large,
)
from ctrlsum_plugin.readers.builder import (
    DocumentBuilder,
    is_data,
    may_be_heading,
    spaced,
    unmarked_headings,
)
from ctrlsum_plugin.readers.notation import superscript
from ctrlsum_plugin.readers.source import Source

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_XML_DEPTH = 256
_P, _TEXT, _CELL, _VALUE, _SYMBOL = map(qn, ("w:p", "w:t", "w:tc", "w:val", "w:sym"))
_RUNS, _TEXTS = {qn("w:r"), qn("m:r")}, {_TEXT, qn("m:t")}
_SYMBOL_FONT = {f"F0{n:X}": letter for n, letter in enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", 0x61)}
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A text box is stored twice: as a drawing, and as a fallback for older programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_UNREAD = {qn("w:del"), qn("w:moveFrom"), qn("w:rt"), qn("m:oMathPara"), _FALLBACK}
_NO_PROSE = re.compile(r"toc |toc\d|table of|index |.*\bcode\b|.*preformatted|(author|date)$")
# A sentence runs over a line break before a small letter, or after a long line with no stop.
_SENTENCE_BREAK = re.compile(r"(?<!.{40}[\w,])\n(?![a-z])")
_BOLD_LEVEL = 10


def read(source: Source) -> DocumentBuilder:
    document, footnotes = _opened(source.content(), source.name)
    styles = {style.get(qn("w:styleId")): style for style in document.styles.element}

    @cache
    def lineage(style_id: str | None) -> list[Any]:
        """A style, and those that it is based on."""
        found: list[Any] = []
        while style_id and style_id in styles and len(found) < 20:
            found.append(styles[style_id])
            style_id = _setting(found[-1], "w:basedOn")
        return found

    builder = DocumentBuilder(source.name)
    if document.element.body.find(qn("w:altChunk")) is not None:
        builder.notes.append("an embedded document was not read; save the file again in Word")
    entries = []
    for element, is_boxed in _paragraphs(document.element.body, False):
        line = lineage(_setting(element, "w:pPr/w:pStyle"))
        names = [(_setting(style, "w:name") or "").lower() for style in line] or [""]
        runs = [(run, text) for run in _runs(element) if (text := _text(run))]
        text = _joined(runs)
        if "title" in names[:1] and not builder.title:
            builder.title = text
        elif text.strip() and not _NO_PROSE.match(names[0]):
            is_item = _inherited([element, *line], "w:pPr/w:numPr/w:numId") not in (None, "0")
            is_bold = all(_is_on(run, "w:rPr/w:b") or text.isspace() for run, text in runs)
            level = _level([element, *line], names)
            if not level and is_bold and may_be_heading(spaced(text).removesuffix("?")):
                level = _BOLD_LEVEL
            entries.append((text, level, is_boxed or "caption" in " ".join(names), is_item))
    has_headings = any(level for _, level, _, _ in entries)
    unmarked = set() if has_headings else unmarked_headings([spaced(each[0]) for each in entries])
    for index, (text, level, is_caption, is_item) in enumerate(entries):
        if not is_caption and (level or (index in unmarked and not is_item)):
            builder.heading(text, level or 1 + bool(index))
        else:
            for part in _SENTENCE_BREAK.split(text):
                builder.paragraph(part, "caption" if is_caption else "body")
    for element in footnotes:
        builder.paragraph("".join(map(_text, _runs(element))), "footnote")
    return builder


def _opened(content: bytes, place: str) -> tuple[Any, list[Any]]:
    """The document, and the paragraphs of its footnotes and endnotes."""
    if content.startswith(_OLE_SIGNATURE):
        raise InputError(f"{place}: locked, or in Word's older format; save it as a plain .docx")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_sizes(archive, len(content), place)
            names = filter(
                archive.namelist().__contains__, ("word/footnotes.xml", "word/endnotes.xml")
            )
            notes = [each for name in names for each in parse_xml(archive.read(name)).iter(_P)]
        document = docx.Document(io.BytesIO(content))
        document.styles.element, document.element.body.tag  # noqa: B018 (they fail if missing)
        return document, notes
    except (InputError, MemoryError):
        raise
    # The archive, its compression, the XML and the package each have errors of their own.
    except Exception as error:
        if "Excessive depth" in str(error):
            raise too_deep(place, _XML_DEPTH) from error
        raise InputError(
            f"{place}: not a Word document, or damaged ({one_line(error)[:100]}); "
            "save it again as .docx"
        ) from error


def _check_sizes(archive: zipfile.ZipFile, stored: int, place: str) -> None:
    """zipfile reads no more of a part than the archive declares."""
    expanded = sum(part.file_size for part in archive.infolist())
    if expanded > max(EXPANSION_WINDOW, MAX_EXPANSION * stored):
        raise too_compressed(place, "save it as text")
    if expanded > MAX_FILE_BYTES:
        raise too_large(place, MAX_FILE_BYTES)
    parts = (archive.read(part) for part in archive.infolist())
    tags = sum(part.count(b"<") - part.count(b"</") for part in parts if b"<" in part[:8])
    check_marks(tags, place, MAX_WORD_TAGS)


def _paragraphs(parent: Any, is_boxed: bool) -> Iterator[tuple[Any, bool]]:
    """Each paragraph, and whether it is in a text box. A table's short cells are left out."""
    for child in parent:
        if child.tag == _P:
            yield child, is_boxed
            for box in child.iter(qn("w:txbxContent")):
                if next(box.iterancestors(_P, _FALLBACK)) is child:
                    yield from _paragraphs(box, True)
        elif child.tag != _CELL or not is_data("".join(t.text or "" for t in child.iter(_TEXT))):
            yield from _paragraphs(child, is_boxed)


def _runs(parent: Any) -> Iterator[Any]:
    """Also those inside links, fields and insertions, which python-docx's own text leaves out."""
    for child in parent:
        if child.tag in _RUNS:
            if not any(_is_on(child, f"w:rPr/w:{name}") for name in ("vanish", "strike")):
                yield child
                yield from (run for base in child.iter(qn("w:rubyBase")) for run in _runs(base))
        elif child.tag not in _UNREAD:
            yield from _runs(child)


def _joined(runs: list[tuple[Any, str]]) -> str:
    parts = [""]
    for height, group in groupby(runs, lambda run: _setting(run[0], "w:rPr/w:vertAlign")):
        text = "".join(text for _, text in group)
        parts.append(superscript(text, parts[-1]) if height == "superscript" else text)
    return "".join(parts)


def _text(run: Any) -> str:
    is_denominator = run.getparent().tag == qn("m:den") and run.getprevious() is None
    return "/" * is_denominator + "".join(map(_characters, run))


def _characters(child: Any) -> str:
    if child.tag == _SYMBOL and child.get(qn("w:font")) == "Symbol":
        # Left out, the sign would turn 5 μm into 5 m.
        return _SYMBOL_FONT.get(child.get(qn("w:char"), "").upper(), "\ufffd")
    return child.text or "" if child.tag in _TEXTS else _CHARACTERS.get(child.tag, "")


def _level(line: list[Any], names: list[str]) -> int:
    """Of a heading, else 0. Word stores its own styles' names in English."""
    outline = _inherited(line, "w:pPr/w:outlineLvl")
    if outline is not None:
        return int(outline) + 1 if outline in tuple("012345678") else 0
    return next((int(name[-1]) for name in names if re.fullmatch(r"heading [1-9]", name)), 0)


def _inherited(line: list[Any], path: str) -> str | None:
    return next(filter(None, (_setting(element, path) for element in line)), None)


def _is_on(element: Any, path: str) -> bool:
    return _setting(element, path) not in (None, "0", "false", "off")


def _setting(element: Any, path: str) -> str | None:
    for tag in _tags(path):
        if (element := next(element.iterchildren(tag), None)) is None:
            return None
    return element.get(_VALUE, "on")


@cache
def _tags(path: str) -> list[str]:
    return list(map(qn, path.split("/")))
