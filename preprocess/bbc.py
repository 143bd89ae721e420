"""Convert the BBC news corpus (Greene and Cunningham 2006) to the corpus format."""

from pathlib import Path

from _convert import Parser, Record, add_at_random, converting, find_files

from ctrlsum_plugin.cli.split import add_shares
from ctrlsum_plugin.readers.text_file import read_text


def read_article(path: Path) -> Record:
    headline, _, text = read_text(path).lstrip().partition("\n")
    return {
        "id": f"{path.parent.name}-{path.stem}",
        "text": text.strip(),
        "headline": headline.strip(),
        "category": path.parent.name,
    }


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each category")
    add_shares(parser)
    args = parser.parse_args()

    with converting(parser.prog, args) as conversion:
        add_at_random(find_files(args.folder, "*/[0-9]*.txt"), read_article, args, conversion)


if __name__ == "__main__":
    main()
