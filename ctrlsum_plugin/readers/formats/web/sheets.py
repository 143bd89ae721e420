"""The style sheets that a browser saves beside a page. No other file is opened."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ctrlsum_plugin.core.limits import MAX_CHARACTERS, too_large
from ctrlsum_plugin.readers.formats.html import CONTROL_CHARACTER


def inline_sheets(tree: Any, page: Path) -> None:
    """Turn each link to a sheet in the page's own folder into a `<style>`."""
    # The folder's name is in the browser's language: `Page_files`, `Page-Dateien`, `Page.files`.
    saved = re.compile(rf"(?:\./)?({re.escape(page.stem)}[-_.][^\W\d_]+/[^/\\]+)")
    size = 0
    for link in tree.xpath("//link[@rel='stylesheet' and not(@disabled)]"):
        if found := saved.fullmatch(unquote(re.split("[?#]", link.get("href", ""))[0])):
            path = page.parent / found[1]
            with suppress(OSError, ValueError):
                if path.is_file() and not (path.is_symlink() or path.parent.is_symlink()):
                    if (size := size + path.stat().st_size) > MAX_CHARACTERS:
                        break
                    link.text = CONTROL_CHARACTER.sub(" ", path.read_text("utf-8-sig", "replace"))
                    link.tag = "style"
    if size > MAX_CHARACTERS:
        raise too_large(f"{page}'s style sheets", MAX_CHARACTERS)
