"""A PowerPoint file. A slide is a page, and its speaker's notes follow its own text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.office import colours
from ctrlsum_plugin.readers.formats.office.colours import TRANSPARENT, UNKNOWN
from ctrlsum_plugin.readers.formats.office.drawing import TRUE, DrawingContext, read_drawing
from ctrlsum_plugin.readers.formats.office.flow import ILLEGIBLE, Block, build_blocks, write
from ctrlsum_plugin.readers.formats.office.package import Package, discard

_SHAPES = "cSld/spTree/*"
_HIDDEN = ("//*[*/cNvPr[@hidden = 1 or @hidden = 'true']]", "//Fallback")
_RUNNING = ("dt", "ftr", "hdr", "sldNum")
_PLAIN_BACKGROUND = "cSld/bg/bgPr/solidFill | cSld/bg/bgRef[@idx = 1001]"


class _Shape(NamedTuple):
    chain: list[Any]
    """The placeholders of the master and the layout that the shape inherits from, then the shape.
    """
    box: list[tuple[float, float]]
    """Where it starts and ends on each axis. It is empty if that is not known."""
    fill: str

    def meets(self, box: list[tuple[float, float]]) -> bool:
        return all(a <= d and c < b for (a, b), (c, d) in zip(box, self.box, strict=False))

    def covers(self, other: "_Shape") -> bool:
        spans = zip(self.box, other.box, strict=False)
        is_over = self.box and other.box and all(a <= c and d <= b for (a, b), (c, d) in spans)
        is_opaque = self.fill not in (TRANSPARENT, UNKNOWN)
        return bool(is_over and is_opaque and self.chain[-1].xpath("spPr/*/@prst = 'rect'"))


def read(package: Package, root: Any, builder: DocumentBuilder) -> None:
    unread: dict[str, list[str]] = {}
    repeated: set[str] = set()
    for page, entry in enumerate(root.iterfind("sldIdLst/sldId"), 1):
        slide = package.xml(entry.get("id"))
        if slide.get("show", "1") not in TRUE:
            continue
        blocks = list(_blocks(package, root, slide))
        for notes in package.related(slide, "notesSlide").xpath(
            f"{_SHAPES}[*/nvPr/ph/@type = 'body']"
        ):
            blocks += build_blocks(read_drawing(notes, DrawingContext(package, {})), "sidebar")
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


def _blocks(package: Package, root: Any, slide: Any) -> Iterator[Block]:
    layout = package.related(slide, "slideLayout")
    master = package.related(layout, "slideMaster")
    layers = [master, layout, slide]
    maps = (each for layer in layers for each in layer.xpath("clrMap | */overrideClrMapping"))
    palette = colours.palette(package.related(master, "theme"), [{}, *maps][-1])
    backed = [layer for layer in layers if layer.find("cSld/bg") is not None] or layers
    plain = backed[-1].xpath(_PLAIN_BACKGROUND)
    slide_fill = colours.colour(plain[0], palette) if plain else UNKNOWN
    shapes: list[_Shape] = []
    for layer in layers:
        discard(layer, *_HIDDEN)
        # The layout and the master are parsed once, but walked for each slide.
        package.count_tags(int(layer.xpath("count(//*)")) // 10)
        shapes *= layer.get("showMasterSp", "1") in TRUE
        for shape in layer.iter("sp", "pic", "graphicFrame", "cxnSp"):
            if layer is slide or not _role(shape):
                chain = _inheritance(shape, layout, master)
                shapes.append(_Shape(chain, _box(chain), colours.shape_fill(chain, palette)))
    frame = [(0.0, float(side)) for side in root.xpath("sldSz/@cx") + root.xpath("sldSz/@cy")]
    # An animation may take a cover away.
    is_static = slide.find("timing//spTgt") is None
    for n, shape in enumerate(shapes):
        element, bg = shape.chain[-1], shape.fill
        if element.find(".//t") is not None:
            package.count_tags(len(shapes) // 100)
            if is_static and any(each.covers(shape) for each in shapes[n + 1 :]):
                yield ILLEGIBLE
                continue
            if bg == TRANSPARENT:
                under = {each.fill for each in shapes[:n] if each.meets(shape.box)}
                bg = slide_fill if under <= {TRANSPARENT, slide_fill} else UNKNOWN
        role = _role(element)
        if shape.meets(frame) and role != "sldNum":
            context = DrawingContext(package, palette, bg, _styles(shape.chain, master, root))
            is_running = role in _RUNNING or element.getroottree().getroot() is not slide
            contents = read_drawing(element, context)
            for block in build_blocks(contents, "boilerplate" if is_running else "body"):
                yield block._replace(level=int(role == "title" and bool(block.text)))


def _role(shape: Any) -> str:
    """The type of a placeholder as the master names it, or "" for any other shape."""
    kind = shape.xpath("string(*/nvPr/ph/@type)").replace("ctrTitle", "title")
    return kind if kind in ("title", *_RUNNING) else "body" * bool(shape.xpath("*/nvPr/ph"))


def _inheritance(shape: Any, layout: Any, master: Any) -> list[Any]:
    role, index = _role(shape), shape.xpath("string(*/nvPr/ph/@idx)")
    masters = master.xpath(f"{_SHAPES}[*/nvPr/ph/@type = $role]", role=role)
    layouts = layout.xpath(f"{_SHAPES}[*/nvPr/ph[string(@idx) = $index]]", index=index)
    return [*masters[:1], *layouts[:1], shape] if role else [shape]


def _styles(chain: list[Any], master: Any, root: Any) -> list[Any]:
    """The formatting that a shape's text inherits, the weakest first."""
    role = _role(chain[-1])
    first = master.findall(f"txStyles/{role}Style") if role else root.findall("defaultTextStyle")
    paths = ("style/fontRef[*]", "txBody/lstStyle")
    return first + [each for shape in chain for path in paths for each in shape.xpath(path)]


def _box(chain: list[Any]) -> list[tuple[float, float]]:
    """A shape's box, moved and scaled by its groups. That of a rotated shape is unknown."""
    own = [each for shape in chain for each in shape.xpath("(xfrm | spPr/xfrm)[off and ext]")]
    groups = chain[-1].xpath("ancestor::grpSp/grpSpPr/xfrm[off and ext and chOff and chExt]")
    is_turned = any(
        each.xpath("@rot != 0 or (chOff and (@flipH or @flipV))") for each in own[-1:] + groups
    )
    box = []
    for axis in "xy" if own and not is_turned else "":
        start, length = _span(own[-1], axis, "off", "ext")
        for group in reversed(groups):
            outer, inner = _span(group, axis, "off", "ext"), _span(group, axis, "chOff", "chExt")
            scale = outer[1] / (inner[1] or 1)
            start, length = outer[0] + (start - inner[0]) * scale, length * scale
        box.append((start, start + length))
    return box


def _span(place: Any, axis: str, corner: str, extent: str) -> tuple[float, float]:
    return float(place.find(corner).get(axis)), float(place.find(extent).get(f"c{axis}"))
