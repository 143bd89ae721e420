"""A PowerPoint file. A slide is a page, and its speaker's notes follow its own text."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.office.drawing import YES, drawn
from ctrlsum_plugin.readers.formats.office.flow import Block, blocks_of, write
from ctrlsum_plugin.readers.formats.office.package import Package

_SHAPES = "cSld/spTree/*"


def read(package: Package, root: Any, builder: DocumentBuilder) -> None:
    unread: dict[str, list[str]] = {}
    repeated: set[str] = set()
    for page, entry in enumerate(root.iterfind("sldIdLst/sldId"), 1):
        slide = package.xml(entry.get("id"))
        if slide.get("show", "1") not in YES:
            continue
        blocks = list(_blocks(package, slide, root.find("sldSz")))
        blocks = [b for b in blocks if b.kind != "boilerplate" or b.text not in repeated]
        repeated.update(block.text for block in blocks)
        # A slide's title often states its finding, so it also stays in the text.
        title = " ".join(block.text for block in blocks if block.level)
        builder.heading(title, guessed=True, pages=page)
        builder.title = builder.title or title * (page == 1)
        for name in write([block for block in blocks if not block.level], builder, pages=page):
            unread.setdefault(name, []).append(str(page))
    for name, pages in unread.items():
        builder.notes.append(f"not read: {name}, on slide(s) {', '.join(pages)}")


def _blocks(package: Package, slide: Any, size: Any) -> Iterator[Block]:
    layout = package.related(slide, "slideLayout")
    notes = package.related(slide, "notesSlide").xpath(f"{_SHAPES}[*/nvPr/ph/@type = 'body']")
    for shape in [each for each in slide.iterfind(_SHAPES) if _is_within(each, size)] + notes:
        role, index = (shape.xpath(f"string(*/nvPr/ph/@{name})") for name in ("type", "idx"))
        if shape not in notes and shape.xpath("txBody and */nvPr/ph"):
            path = f"{_SHAPES}[*/nvPr/ph[string(@idx) = $index]]/txBody/lstStyle"
            shape.find("txBody")[:0] = map(deepcopy, layout.xpath(path, index=index))
        is_running = role in ("dt", "ftr", "hdr", "sldNum")
        for block in blocks_of(drawn(shape, package), "boilerplate" if is_running else "body"):
            if role != "sldNum":
                yield block._replace(level=int(role in ("title", "ctrTitle")))
    if slide.get("showMasterSp", "1") in YES:
        for shape in layout.xpath(f"{_SHAPES}[not(*/nvPr/ph)]"):
            yield from blocks_of(drawn(shape, package), "boilerplate") * _is_within(shape, size)


def _is_within(shape: Any, size: Any) -> bool:
    """A shape that is parked beside the slide is not shown. A placeholder may have no place."""
    for corner in shape.xpath("(xfrm | */xfrm)[ext and not(@rot != 0)]/off") * (size is not None):
        extent = corner.getnext()
        return all(
            -int(extent.get(f"c{axis}")) <= int(corner.get(axis)) < int(size.get(f"c{axis}"))
            for axis in "xy"
        )
    return True
