"""Find the text file that `fairseq-preprocess` made a dataset from."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctrlsum_plugin.text.vocabulary import SPECIALS, UNK


def original_lines(dataset: Path, rows: Sequence[Sequence[str]]) -> list[str] | None:
    """The lines of the first candidate file that reads as `rows`, but for their unknown words.

    `dataset` has no suffix, as `data/valid.article-summary.summary`.
    """
    for path in filter(Path.is_file, _candidates(dataset)):
        # Lines and words are split as fairseq splits them.
        with path.open(encoding="utf-8", errors="replace") as file:
            lines = [line.split() for line in file]
        if len(lines) == len(rows) and all(map(_reads_as, lines, rows)):
            return list(map(" ".join, lines))
    return None


def _candidates(dataset: Path) -> Iterator[Path]:
    """A copy in the folder, then each file that the folder's log names for this split."""
    yield dataset
    log = dataset.with_name("preprocess.log")
    text = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
    split = dataset.name.partition(".")[0].rstrip("0123456789")
    for prefixes in dict.fromkeys(re.findall(rf"{re.escape(split)}pref='([^']+)'", text)):
        for prefix in prefixes.split(","):
            # A relative path starts where the command ran: most often here, or above the folder.
            for start in (Path.cwd(), *dataset.resolve().parents):
                yield start / f"{prefix}{dataset.suffix}"


def _reads_as(words: Sequence[str], row: Sequence[str]) -> bool:
    return len(words) == len(row) and all(
        stored in (word, SPECIALS[UNK]) for word, stored in zip(words, row, strict=True)
    )
