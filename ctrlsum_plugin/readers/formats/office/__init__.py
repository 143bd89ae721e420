"""Word, PowerPoint, OpenDocument text and EPUB: zip archives, told apart by their main part.

The XML is read directly, because the converters that were compared all print hidden text.
"""

from importlib import import_module

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.limits import too_deep
from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.formats.office.package import Package
from ctrlsum_plugin.readers.source import Source

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_XML_DEPTH = 256
_MODULES = {
    "document": "word",
    "presentation": "slides",
    "document-content": "opendocument",
    "container": "epub",
}


def read(source: Source) -> DocumentBuilder:
    builder, content = DocumentBuilder(source.name), source.content()
    if content.startswith(_OLE_SIGNATURE):
        raise InputError(
            f"{source.name}: locked, or in Office's older format; "
            "save it as .docx or .pptx, with no password"
        )
    try:
        package = Package(content, source.name)
        root = package.main()
        if root.tag not in _MODULES:
            raise ValueError(f"it holds a {root.tag}")
        import_module(f"{__name__}.{_MODULES[root.tag]}").read(package, root, builder)
    except (InputError, ImportError, MemoryError):
        raise
    # The archive, its compression and the XML each have errors of their own.
    except Exception as error:
        if isinstance(error, RecursionError) or "Excessive depth" in str(error):
            raise too_deep(source.name, _XML_DEPTH) from error
        raise InputError(
            f"{source.name}: damaged, or not a Word, PowerPoint, OpenDocument or EPUB file "
            f"({one_line(error)[:100]}); save it again"
        ) from error
    return builder
