"""Convert SPLIT.source and SPLIT.target files, one document a line, to the corpus format."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from _convert import Conversion, Parser, converting, find_files

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.text_file import read_lines

_SPLIT_NAMES = {
    "train": "train",
    "valid": "valid",
    "val": "valid",
    "validation": "valid",
    "dev": "valid",
    "test": "test",
}
_WRAPPED = re.compile(r"<([ts])>.*</\1>")
_SEPARATOR = re.compile(r"<[qn]>")


def read_summary(line: str) -> Passage:
    """A target line: its sentences where markers part them, or else the line itself."""
    line = line.strip()
    if wrapped := _WRAPPED.fullmatch(line):
        parts = re.split(f"</?{wrapped[1]}>", line)
    # A closing tag shows that <q> is HTML.
    elif _SEPARATOR.search(line) and "</q>" not in line:
        parts = _SEPARATOR.split(line)
    else:
        return line
    return [part.strip() for part in parts if part.strip()]


def find_sources(folder: Path, conversion: Conversion) -> dict[str, Path]:
    sources: dict[str, Path] = {}
    for path in find_files(folder, "*.source"):
        split = _SPLIT_NAMES.get(path.stem.lower())
        if split is None:
            conversion.drop("whole file not named train, valid or test", path)
        elif sources.setdefault(split, path) is not path:
            raise InputError(f"{sources[split]} and {path} are both the {split} split; keep one")
    for path in sorted(folder.glob("[!.]*.target")):
        if not path.with_suffix(".source").exists():
            raise InputError(f"{path}: has no {path.stem}.source beside it; add it")
    return sources


def read_pairs(source: Path) -> Iterator[tuple[int, str, str]]:
    """Each line's number, text and target. With no .target file, the targets are empty."""
    target = source.with_suffix(".target")
    if not target.exists():
        yield from ((number, text, "") for number, text in read_lines(source))
        return
    for text, summary in zip_longest(read_lines(source), read_lines(target)):
        if text and summary:
            yield text[0], text[1], summary[1]
        elif any(line and line[1].strip() for line in (text, summary)):
            counts = [sum(1 for _ in read_lines(path)) for path in (source, target)]
            raise InputError(
                f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}; "
                "each document and its summary must take one line"
            )


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("folder", type=Path, help="holds train.source, train.target and so on")
    args = parser.parse_args()

    with converting(parser.prog, args) as conversion:
        for split, source in find_sources(args.folder, conversion).items():
            for number, text, target in read_pairs(source):
                record = {
                    "id": f"{split}-{number}",
                    "text": text.strip(),
                    "summary": read_summary(target),
                }
                conversion.add(split, record, f"{source}:{number}")


if __name__ == "__main__":
    main()
