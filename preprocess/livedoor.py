"""Convert RONDHUIT's livedoor news corpus (ldcc-20140209) to the corpus format."""

import re
from pathlib import Path

from _convert import Parser, Record, add_at_random, converting, find_files

from ctrlsum_plugin.cli.split import add_shares
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.text_file import read_text

_HEADER = re.compile(r"\s*(?P<url>https?://\S+)\s*\n(?P<date>\d{4}-\S+).*\n(?P<headline>.*)")


def read_article(path: Path) -> Record:
    content = read_text(path)
    header = _HEADER.match(content)
    if not header:
        raise InputError(
            f"{path}: does not start with a URL, a date and a headline, a line each; "
            "unpack ldcc-20140209.tar.gz again"
        )
    return {
        "id": path.stem,
        "url": header["url"],
        "date": header["date"],
        "text": content[header.end() :].strip(),
        "headline": header["headline"].strip(),
        "category": path.parent.name,
    }


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folder", type=Path, help="the archive's text folder")
    add_shares(parser)
    args = parser.parse_args()

    with converting(parser.prog, args) as conversion:
        # The number in an article's name tells it from each category's LICENSE.txt.
        add_at_random(find_files(args.folder, "*/*-[0-9]*.txt"), read_article, args, conversion)


if __name__ == "__main__":
    main()
