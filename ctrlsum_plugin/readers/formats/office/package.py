"""A zip archive of XML parts, read within the limits on size."""

import io
import posixpath
import zipfile
from functools import cache
from typing import Any
from urllib.parse import unquote

from lxml import etree

from ctrlsum_plugin.core import limits
from ctrlsum_plugin.core.errors import InputError


class Package:
    def __init__(self, content: bytes, place: str) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._parts = {part.filename.lower(): part for part in self._archive.infolist()}
        self._allowance = max(limits.EXPANSION_WINDOW, limits.MAX_EXPANSION * len(content))
        self._place = place
        self._bytes = self._tags = 0
        self._shared = cache(self.xml)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def main(self) -> Any:
        """The root of the part that holds the document, or that leads to it."""
        if b"encryption-data" in self.read("META-INF/manifest.xml", b""):
            raise InputError(f"{self._place}: locked; save it with no password")
        names = [name for name in ("content.xml", "META-INF/container.xml") if name in self]
        return self.xml(names[0] if names else self._links("")["officeDocument"])

    def read(self, name: str, default: bytes | None = None) -> bytes:
        """Read a part. It counts against the limits each time, since a file can cite it often."""
        if default is not None and name not in self:
            return default
        part = self._parts[name.lower()]
        self._bytes += part.file_size
        if self._bytes > self._allowance:
            raise limits.too_compressed(self._place, "save it as text")
        if self._bytes > limits.MAX_FILE_BYTES:
            raise limits.too_large(self._place, limits.MAX_FILE_BYTES)
        with self._archive.open(part) as file:
            content = file.read(part.file_size)
        self.count_tags(content.count(b"<") - content.count(b"</"))
        return content

    def count_tags(self, tags: int) -> int:
        """Count tags against the limit, and return their number. Spanned columns count too."""
        self._tags += max(0, tags)
        limits.check_marks(self._tags, self._place, limits.MAX_WORD_TAGS)
        return tags

    def xml(self, name: str, default: bytes | None = None) -> Any:
        """A part's root element, without namespaces, since Strict files differ only in those.

        An attribute that cites another part is given that part's name as its value.
        """
        links = {} if name.endswith(".rels") else self._links(name)
        parser = etree.XMLParser(remove_comments=True, remove_pis=True)
        root = etree.fromstring(self.read(name, default), parser)
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            for key, value in element.items():
                space, _, local = key.rpartition("}")
                element.set(local, links.get(value, "") if "relationships" in space else value)
        root.set("part", name)
        return root

    def related(self, root: Any, kind: str) -> Any:
        """The root of a part's styles, notes or the like. It is empty if there are none."""
        return self._shared(self._links(root.get("part")).get(kind, ""), b"<none/>")

    def _links(self, name: str) -> dict[str, str]:
        """The parts that a part cites, both by id and by kind."""
        folder, file = posixpath.split(name)
        return {
            key: resolve_part(link.get("Target"), name)
            for link in self.xml(posixpath.join(folder, "_rels", f"{file}.rels"), b"<none/>")
            for key in (link.get("Id"), link.get("Type").rpartition("/")[2])
        }


def resolve_part(target: str, part: str) -> str:
    """The name of the part that a link in another part leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), unquote(target))).lstrip("/")


def discard(root: Any, *paths: str) -> None:
    """Remove what these XPaths find, and keep the text that follows it."""
    for path in paths:
        for element in root.xpath(path):
            element.tag = "discarded"
    etree.strip_elements(root, "discarded", with_tail=False)
