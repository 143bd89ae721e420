"""The smallest office files that hold a given piece of XML."""

import io
import zipfile

_OOXML = "http://schemas.openxmlformats.org"
_OFFICE = (
    f'xmlns:w="{_OOXML}/wordprocessingml/2006/main" xmlns:m="{_OOXML}/officeDocument/2006/math" '
    f'xmlns:r="{_OOXML}/officeDocument/2006/relationships" xmlns:a="{_OOXML}/drawingml/2006/main" '
    f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:c="{_OOXML}/drawingml/2006/chart" '
    f'xmlns:mc="{_OOXML}/markup-compatibility/2006" xmlns:v="urn:schemas-microsoft-com:vml" '
    f'xmlns:wp="{_OOXML}/drawingml/2006/wordprocessingDrawing" '
    f'xmlns:dgm="{_OOXML}/drawingml/2006/diagram" '
    'xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main"'
)
_OPEN = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "table", "draw", "form", "fo", "svg", "field", "xlink")
)


def zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part, zipfile.ZIP_STORED if name == "mimetype" else None)
    return content.getvalue()


def part(tag, inside, attributes=""):
    return f"<{tag} {_OFFICE} {attributes}>{inside}</{tag}>"


def links(**targets):
    """Each keyword is both the id and the kind of a link."""
    return part(
        "Relationships",
        "".join(
            f'<Relationship Id="{kind}" Type="{_OOXML}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        ),
    )


def word(body, **parts):
    return zipped(
        {
            "_rels/.rels": links(officeDocument="word/document.xml"),
            "word/document.xml": part("w:document", f"<w:body>{body}</w:body>"),
            "word/_rels/document.xml.rels": links(**{name: f"{name}.xml" for name in parts}),
            **{f"word/{name}.xml": part(f"w:{name}", xml) for name, xml in parts.items()},
        }
    )


def slide(shapes, attributes="", **parts):
    """`parts` are those that it links to, such as its `notesSlide`. They can link to each other."""
    return part("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>", attributes), parts


def deck(*slides):
    """The slides are stored in reverse, so that only the list of them gives their order."""
    ids = "".join(f'<p:sldId id="{256 + n}" r:id="s{n}"/>' for n in range(len(slides)))
    names = {f"s{n}": f"slide{len(slides) - n}.xml" for n in range(len(slides))}
    size = '<p:sldSz cx="9000" cy="6000"/>'
    files = {
        "_rels/.rels": links(officeDocument="/ppt/presentation.xml"),
        "ppt/presentation.xml": part("p:presentation", f"<p:sldIdLst>{ids}</p:sldIdLst>{size}"),
        "ppt/_rels/presentation.xml.rels": links(**names),
    }
    for name, (xml, parts) in zip(names.values(), slides, strict=True):
        files[f"ppt/{name}"] = xml
        files[f"ppt/_rels/{name}.rels"] = links(**{kind: f"../{kind}/{name}" for kind in parts})
        files |= {f"{kind}/{name}": xml for kind, xml in parts.items()}
        files |= {f"{kind}/_rels/{name}.rels": files[f"ppt/_rels/{name}.rels"] for kind in parts}
    return zipped(files)


def open_document(body, styles="", parts=None):
    content = f"<office:body><office:text>{body}</office:text></office:body>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": f"<office:document-content {_OPEN}>{content}</office:document-content>",
            "styles.xml": (
                f"<office:document-styles {_OPEN}><office:styles>{styles}</office:styles>"
                "</office:document-styles>"
            ),
            **(parts or {}),
        }
    )


def book(*chapters, parts=None):
    """Each chapter links to the style sheet `book/look.css`, and they are listed in reverse."""
    numbers = range(len(chapters))
    items = (f'<item id="c{n}" href="text/part%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    head = '<head><title/><link rel="stylesheet" href="../look.css"/></head>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": (
                '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>'
            ),
            "book/a.opf": (
                "<package><metadata><title>Tides</title><language>en-GB</language></metadata>"
                f"<manifest>{''.join(items)}</manifest><spine>{spine}</spine></package>"
            ),
            **{
                f"book/text/part {n}.xhtml": (
                    f'<?xml version="1.0" encoding="utf-8"?><html>{head}<body>{text}</body></html>'
                )
                for n, text in enumerate(chapters)
            },
            **(parts or {}),
        }
    )


def lines(document):
    """Its paragraphs, each after its kind unless it is body text."""
    kinds, found, start = {mark.start: mark.value for mark in document.kinds}, [], 0
    for text in document.text.split("\n\n"):
        found.append(f"{kinds[start]}| {text}" if start in kinds else text)
        start += len(text) + 2
    return found
