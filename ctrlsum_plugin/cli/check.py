"""Show how well each sentence and headline of any system's outputs is supported by its source."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ctrlsum_plugin.cli.options import add_columns, add_encoding, add_language, corpus_file
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.core.support import is_weak, support_records
from ctrlsum_plugin.core.terminal import printable

if TYPE_CHECKING:
    from ctrlsum_plugin.evaluation.inputs.outputs import Output

# Status 1 is taken by bad input, and 2 by a wrong flag.
_WEAK_STATUS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "outputs",
        type=Path,
        metavar="OUTPUTS",
        help="a summary in plain text or Markdown, or - for standard input; or JSON Lines or a "
        "table with each source's id and a summary, a headline or both",
    )
    parser.add_argument(
        "--sources",
        type=Path,
        required=True,
        metavar="CORPUS",
        help="what was summarized: a corpus, a folder or one document",
    )
    add_columns(parser)
    add_encoding(parser)
    add_language(parser)
    parser.add_argument("--format", choices=("text", "jsonl", "html"), default="text")
    parser.add_argument(
        "--model",
        metavar="FOLDER",
        help="a checker from `ctrlsum export` (default: the bundled one)",
    )
    parser.add_argument(
        "--fail-on-weak",
        action="store_true",
        help=f"exit with status {_WEAK_STATUS} if any claim is weak, or could not be judged",
    )


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ctrlsum_plugin.checking.report import json_lines, plain_text
    from ctrlsum_plugin.evaluation.inputs.pairs import with_sources
    from ctrlsum_plugin.inference.output import with_notes_logged
    from ctrlsum_plugin.inference.page import writer_page

    sources = corpus_file(args.sources, args, args.language)
    pairs = with_sources(args.outputs, sources)
    weak: list[str] = []
    shown = tqdm(pairs, unit="doc", delay=5, mininterval=2, disable=None)
    results = _checked(shown, args.model, weak)
    if args.format == "html":
        pieces = writer_page(results, "Check")
    else:
        pieces = (json_lines if args.format == "jsonl" else plain_text)(with_notes_logged(results))
    sys.stdout.writelines(map(printable, pieces))
    if args.fail_on_weak and weak:
        sys.exit(_WEAK_STATUS)


def _checked(
    pairs: Iterable[tuple[Document, "Output"]], model: str | None, weak: list[str]
) -> Iterator[tuple[Document, Summary]]:
    """The id of each document that has a weak claim is added to `weak`."""
    from ctrlsum_plugin.checking.arguments import checked_summary
    from ctrlsum_plugin.checking.checker import Checker

    checker = Checker(model)
    for document, output in pairs:
        summary = checked_summary(checker, document, output.fields)
        if any(map(is_weak, support_records(summary.support or {}))):
            weak.append(document.id)
        yield document, summary
