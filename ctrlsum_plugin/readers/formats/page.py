"""The article on a saved web page."""

import warnings
from typing import Any

from ctrlsum_plugin.readers.formats.html import html_paragraphs, parse_html
from ctrlsum_plugin.readers.source import Source

with warnings.catch_warnings():
    # Its downloader, which we never use, warns that SOCKS proxies need another package.
    warnings.filterwarnings("ignore", "SOCKS support")
    import trafilatura

_FURNITURE = (
    "//nav | //footer | //aside | //figcaption | //*[@role='navigation'] "
    "| //*[contains(translate(@style, ' ', ''), 'visibility:hidden')]"
)


def read(source: Source) -> str:
    """The article's paragraphs, with a blank line between them."""
    place = source.name
    tree = parse_html(source.file.text(), place)
    _clear_furniture(tree)
    article = trafilatura.extract(tree, output_format="html", include_comments=False)
    return "\n\n".join(html_paragraphs(parse_html(article or "", place)))


def _clear_furniture(tree: Any) -> None:
    """On a short page trafilatura falls back on all the text, menus included."""
    total = _paragraph_characters(tree)
    for element in tree.xpath(_FURNITURE):
        # A menu that is never closed holds the article too.
        if _paragraph_characters(element) <= total / 2:
            element.clear(keep_tail=True)


def _paragraph_characters(element: Any) -> int:
    return sum(len(paragraph.text_content()) for paragraph in element.iter("p"))
