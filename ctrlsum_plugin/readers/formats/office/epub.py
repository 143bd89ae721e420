"""An EPUB book: its pages of HTML in reading order, each with its style sheets."""

import re
from typing import Any

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.html import append_html
from ctrlsum_plugin.readers.formats.office.package import Package, resolve_part
from ctrlsum_plugin.readers.text_file import decode_text

_LINK = re.compile(r"""<link\b(?![^<>]*alternate)[^<>]*\bhref=["']([^"'<>]+\.css)["'][^<>]*>""")
_IMPORT = re.compile(r"""@import\s+(?:url\()?["']?([^"')\s]+\.css)""")
_TYPE = re.compile(
    r"""\sepub:type=["'][\w ]*?\b(footnote|endnote|noteref|pagebreak|toc)[\w ]*["']"""
)
# HTML knows no CDATA, nor that `<title/>` or `<a/>` is closed.
_CDATA = re.compile(r"<!\[CDATA\[((?:(?!<!\[CDATA).)*?)\]\]>", re.DOTALL)
_EMPTY = re.compile(r"<(?!br\b)([\w:]+)(\s[^<>]*)?/>")


def read(package: Package, root: Any, builder: DocumentBuilder) -> None:
    def sheet(name: str) -> str:
        css = package.read(name, b"").decode("utf-8-sig", "replace")
        return "".join(sheet(resolve_part(link, name)) for link in _IMPORT.findall(css)) + css

    book = package.xml(root.xpath("string(//rootfile/@full-path)"))
    builder.title = book.xpath("string(metadata//title)")
    builder.language = book.xpath("string(metadata//language)").strip()
    items = {item.get("id"): item for item in book.iter("item")}
    spine = (items[entry.get("idref")] for entry in book.iter("itemref"))
    pages = {
        resolve_part(e.get("href"), book.get("part")): e.get("media-type", "html") for e in spine
    }
    locked = package.xml("META-INF/encryption.xml", b"<none/>").xpath("//CipherReference/@URI")
    if any(resolve_part(name, "") in pages for name in locked):
        raise InputError(f"{builder.place}: locked by its seller (DRM); use a copy without a lock")
    has_pictures = False
    for name, media in pages.items():
        page = decode_text(package.read(name), builder.place) if "ml" in media else "<img>"
        page = _CDATA.sub(lambda raw: raw[1].replace("&", "&amp;").replace("<", "&lt;"), page)
        has_pictures |= "<img" in page or "<image" in page
        page = _LINK.sub(lambda link: f"<style>{sheet(resolve_part(link[1], name))}</style>", page)  # noqa: B023
        page = _TYPE.sub(r' role="doc-\1"', _EMPTY.sub(r"<\1\2></\1>", page))
        append_html(page, builder)
    builder.notes += ["not read: pictures"] * has_pictures
