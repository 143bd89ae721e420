"""Every relative link, anchor and repository path in the Markdown leads somewhere."""

import re
from collections import Counter
from functools import cache

import pytest
from markdown_it import MarkdownIt

from commands import ROOT, USER_DIR

TOPS = {"ctrlsum_plugin", "docs", "examples", "preprocess", "scripts", "tests"}
PAGES = sorted(ROOT.glob("*.md")) + sorted(
    page for top in TOPS - {"tests"} for page in (ROOT / top).rglob("*.md")
)
FOLDERS = {path.name for path in USER_DIR.iterdir() if path.is_dir()}
# Stops short of a placeholder in capitals, such as the last part of `tests/stored/format-N`.
PATH = re.compile(r"(?<![\w./$-])([a-z_]+)/(?:[a-z0-9_.-]+(?![\w.-])/?)*")


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    titles = [found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open"]
    slugs = Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}


def dead_ends(page):
    for token in tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and ":" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                yield link
        if token.type in ("code_inline", "fence"):
            for path in PATH.finditer(token.content):
                # Prose names the package's files without the package's own folder.
                is_short = path[1] in FOLDERS and token.type == "code_inline"
                root = ROOT if path[1] in TOPS else USER_DIR if is_short else None
                if root and not (root / path[0]).exists():
                    yield path[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_nothing_in_a_page_is_a_dead_end(page):
    assert list(dead_ends(page)) == []


def test_each_kind_of_dead_end_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `top`, [D]\n\n[a](#the-top-d) [b](page.md#gone) ![c](gone.png) [d](https://x.test)\n\n"
        "`core/errors.py` `core/gone.py` `runs/any`\n\n```sh\nscripts/gone.sh docs/NAME.md\n```\n"
    )
    assert list(dead_ends(page)) == ["page.md#gone", "gone.png", "core/gone.py", "scripts/gone.sh"]
