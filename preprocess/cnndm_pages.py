"""Convert raw CNN or Daily Mail pages to the corpus format, as Nishino et al. 2019 do."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from _convert import (
    Parser,
    Record,
    converting,
    files_by_stem,
    listed_files,
    read_url_lists,
    squeezed,
)
from lxml import etree, html

from ctrlsum_plugin.core.document import SPLITS, joined
from ctrlsum_plugin.core.errors import InputError, exit_cleanly
from ctrlsum_plugin.readers.text_file import read_lines

# The usual lists put a Wayback Machine address before each page's own.
_URL = re.compile(
    r"(?:\S*?archive\.org/web/[^/]+/)?(?:https?://)?(?P<host>[^/:]*)[^/]*(?P<path>.*)"
)
_TITLE_SUFFIX = re.compile(r"(?:(?:^| )[-–|] (?:CNN\w*(?:\.com)?|(?:Daily )?Mail ?Online))+$")
# Near to the paper's CoreNLP tokens: a punctuation mark counts as one.
_TOKEN = re.compile(r"\w+(?:[-.,]\w+)*|['’]\w+|--|\S")
_MEASURES = ("headline tokens", "summary sentences", "summary tokens", "article tokens")


@dataclass(frozen=True)
class Published:
    """Tables 8 to 10 of the paper's appendix."""

    documents: dict[str, int]
    categories: int
    averages: tuple[float, ...]
    """In the order of `_MEASURES`."""
    top_categories: str


@dataclass(frozen=True)
class Site:
    host: str
    paragraphs: str
    highlights: str
    boilerplate: str
    """What stands among the paragraphs and highlights but is no part of the article."""
    category: Callable[[html.HtmlElement, str], str]
    published: Published

    def serves(self, url: str) -> bool:
        return self.host in _url_part(url, "host")


def _of_class(*names: str) -> str:
    """An XPath for the elements that have any of these classes."""
    classes = "concat(' ', normalize-space(@class), ' ')"
    tests = " or ".join(f"contains({classes}, ' {name} ')" for name in names)
    return f"//*[@class][{tests}]"


def _url_part(url: str, part: str) -> str:
    match = _URL.match(url.lower())
    return match[part] if match else ""


def _category_in_meta(page: html.HtmlElement, url: str) -> str:
    for meta in page.iter("meta"):
        if meta.get("name", "").lower() == "section" or meta.get("itemprop") == "articleSection":
            return squeezed(meta.get("content", "")).lower()
    return ""


def _category_in_url(page: html.HtmlElement, url: str) -> str:
    section = re.match(r"/+(?!article-\d)([^/]+)/", _url_part(url, "path"))
    return section[1] if section else ""


SITES = {
    # One alternative for each of CNN's layouts, oldest first.
    "cnn": Site(
        host="cnn.com",
        paragraphs=(
            f"{_of_class('cnnContentContainer', 'cnn_strycntntlft')}//p"
            f" | {_of_class('zn-body__paragraph')}"
        ),
        highlights=(
            "//*[@id='cnnHeaderRightCol']//li"
            f" | {_of_class('cnnStryHghLght', 'el__storyhighlights__list')}//li"
        ),
        boilerplate=_of_class(
            "cnnHiliteHeader", "cnnNextStory", "cnnTopics", "cnnWsnr", "cnnStoryElementBox"
        ),
        category=_category_in_meta,
        published=Published(
            documents={"train": 90_018, "valid": 1_220, "test": 1_090},
            categories=44,
            averages=(8.8, 3.6, 56.1, 763.1),
            top_categories="World 24.1%, US 13.4%, Politics 7.7%, Opinion 7.6%, Crime 6.1%",
        ),
    ),
    "dailymail": Site(
        host="dailymail.co.uk",
        paragraphs=f"{_of_class('article-text')}//p",
        highlights=f"{_of_class('article-text')}/ul[preceding-sibling::h1]//li",
        boilerplate=(
            "//*[@id='articleIconLinksContainer'] | "
            + _of_class(
                "article-reader-comments",
                "column-content",
                "mol-video",
                "most-read-news-wrapper",
                "most-watched-videos-wrapper",
                "related-carousel",
            )
        ),
        category=_category_in_url,
        published=Published(
            documents={"train": 196_958, "valid": 12_148, "test": 10_385},
            categories=21,
            averages=(17.9, 3.9, 66.2, 801.8),
            top_categories="News 67.0%, Sport 16.2%, Female 6.0%, Science&Tech 5.1%, Health 3.0%",
        ),
    ),
}


def parse_page(path: Path) -> html.HtmlElement | None:
    """A page's tree, or None if it is empty or lxml could not read it to the end."""
    # Without `huge_tree`, lxml stops reading where unclosed tags nest 256 deep.
    parser = html.HTMLParser(huge_tree=True)
    page = etree.fromstring(path.read_bytes(), parser)
    return None if parser.error_log.filter_from_fatals() else page


def read_article(page: html.HtmlElement, url: str, site: Site) -> Record:
    for element in page.xpath(f"{site.boilerplate} | //script | //style"):
        element.drop_tree()
    for line_break in page.iter("br"):
        line_break.text = " "
    return {
        "url": url,
        "text": "\n\n".join(_texts(page, site.paragraphs)),
        "headline": _TITLE_SUFFIX.sub("", squeezed(page.findtext(".//title", ""))),
        "summary": _texts(page, site.highlights),
        "category": site.category(page, url),
    }


def _texts(page: html.HtmlElement, xpath: str) -> list[str]:
    elements = page.xpath(xpath)
    # An unclosed tag puts one element inside another, whose text already holds it.
    found = set(elements)
    outermost = (element for element in elements if found.isdisjoint(element.iterancestors()))
    return [text for element in outermost if (text := squeezed(element.text_content()))]


def read_url_table(path: Path, split: str) -> Iterator[tuple[str, str, str]]:
    """The split, URL and file stem of each `FILE<tab>URL` line."""
    for number, line in read_lines(path):
        if line.strip():
            cells = [cell.strip(' "') for cell in line.strip().split("\t")]
            if len(cells) != 2 or "://" not in cells[1]:
                raise InputError(f"{path}:{number}: write a file name, a tab and the page's URL")
            yield split, cells[1], Path(cells[0]).stem


class Statistics:
    """What the appendix's Tables 9 and 10 measure."""

    def __init__(self) -> None:
        self._categories: Counter[str] = Counter()
        self._sums: Counter[str] = Counter()
        self._documents: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        self._categories[record["category"]] += 1
        headline, summary, article = (
            len(_TOKEN.findall(joined(record[field]))) for field in ("headline", "summary", "text")
        )
        lengths = (headline, len(record["summary"]), summary, article)
        for measure, length in zip(_MEASURES, lengths, strict=True):
            self._sums[measure] += length
            self._documents[measure] += length > 0

    def beside(self, published: Published) -> Iterator[str]:
        total = self._categories.total()
        yield f"articles: {total:,} (published: {sum(published.documents.values()):,})"
        for measure, figure in zip(_MEASURES, published.averages, strict=True):
            average = self._sums[measure] / max(1, self._documents[measure])
            yield f"average {measure}: {average:.1f} (published: {figure})"
        yield f"categories: {len(self._categories)} (published: {published.categories})"
        top = (f"{name} {count / total:.1%}" for name, count in self._categories.most_common(5))
        yield f"top five: {', '.join(top)}"
        yield f"published top five: {published.top_categories}"


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="searched for .html files")
    parser.add_argument("--site", choices=SITES, required=True, help="each is a corpus of its own")
    urls = parser.add_mutually_exclusive_group(required=True)
    urls.add_argument(
        "--url-lists", type=Path, metavar="FOLDER", help="holds all_{train,val,test}.txt"
    )
    urls.add_argument("--urls", type=Path, metavar="FILE", help="a FILE<tab>URL line for each page")
    parser.add_argument("--split", choices=SPLITS, help="the split for the pages of --urls")
    args = parser.parse_args()
    if bool(args.urls) != bool(args.split):
        parser.error("--urls and --split go together")

    site = SITES[args.site]
    statistics = Statistics()
    listing = read_url_table(args.urls, args.split) if args.urls else read_url_lists(args.url_lists)
    with converting(parser.prog, args, site.published.documents) as conversion:
        files = files_by_stem(args.folders, ".html", conversion)
        for split, url, path in listed_files(listing, files, conversion, site.serves):
            page = parse_page(path)
            if page is None:
                conversion.drop("empty or unreadable page", path)
                continue
            record = {"id": path.stem, **read_article(page, url, site)}
            if record["text"] and not record["category"]:
                conversion.drop("no category", path)
            elif conversion.add(split, record, path):
                statistics.add(record)
    with exit_cleanly(parser.prog):
        print("\n".join(statistics.beside(site.published)))


if __name__ == "__main__":
    main()
