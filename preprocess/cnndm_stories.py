"""Convert CNN/DailyMail .story files to the corpus format."""

import re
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

from ctrlsum_plugin.core.document import SPLITS
from ctrlsum_plugin.readers.text_file import read_text

# See et al. 2017.
PUBLISHED = {"train": 287_226, "valid": 13_368, "test": 11_490}

_HIGHLIGHT = re.compile(r"^[^\S\n]*@highlight[^\S\n]*$", re.MULTILINE)


def read_story(path: Path) -> Record:
    text, *highlights = _HIGHLIGHT.split(read_text(path))
    summary = [squeezed(highlight) for highlight in highlights if highlight.strip()]
    return {"id": path.stem, "text": text.strip(), "summary": summary}


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="searched for .story files")
    splitting = parser.add_mutually_exclusive_group(required=True)
    splitting.add_argument(
        "--url-lists", type=Path, metavar="FOLDER", help="holds all_{train,val,test}.txt"
    )
    splitting.add_argument("--split", choices=SPLITS, help="put every story in this split")
    args = parser.parse_args()

    with converting(parser.prog, args, PUBLISHED) as conversion:
        files = files_by_stem(args.folders, ".story", conversion)
        if args.url_lists:
            for split, _, path in listed_files(read_url_lists(args.url_lists), files, conversion):
                conversion.add(split, read_story(path), path)
        else:
            for path in files.values():
                conversion.add(args.split, read_story(path), path)


if __name__ == "__main__":
    main()
