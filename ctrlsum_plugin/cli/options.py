"""Options and reports that several subcommands share."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from ctrlsum_plugin.core.document import SPLITS
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.columns import main_fields, parse_columns
from ctrlsum_plugin.readers.corpus import CorpusFile
from ctrlsum_plugin.text.language import language_code


class Parser(argparse.ArgumentParser):
    """Reports a wrong flag in one line."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see `{self.prog} --help`)\n")


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 up, not '{text}'")
    return int(text)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier result")


def add_hardware(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cpu", action="store_true", help="use the CPU even if there is a GPU")
    parser.add_argument(
        "--batch-size",
        type=positive_int,
        metavar="N",
        help="sentences that torch encodes at once, or documents that a writer reads at once; "
        "lower it if a GPU runs out of memory",
    )
    parser.add_argument(
        "--precision",
        choices=("auto", "int8", "fp32", "bf16"),
        default="auto",
        help="precision of the sentence encoder or a writer's backbone. On a CPU, auto is int8 for "
        "a backbone, for the bundled selector and for a selector trained on int8 vectors; "
        "otherwise it is bf16 where the hardware supports it",
    )


def add_columns(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--columns",
        metavar="FIELD=COLUMN,...",
        help="the column that holds each field, such as text=article,summary=highlights "
        f"(fields: {', '.join(main_fields())})",
    )


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding",
        default="",
        metavar="NAME",
        help="the encoding of the input files, such as cp1251 (default: detected for each)",
    )


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--language",
        metavar="CODE",
        help="language for sentence splitting, such as de (default: each document's own)",
    )


def add_corpora(parser: argparse.ArgumentParser) -> None:
    for split in SPLITS:
        parser.add_argument(f"--{split}", type=Path, metavar="FILE", help=f"the {split} corpus")
    add_columns(parser)
    add_encoding(parser)
    parser.add_argument("--destdir", type=Path, required=True, help="the folder to write")
    add_overwrite(parser)


def given_corpora(args: argparse.Namespace, language: str | None = None) -> dict[str, CorpusFile]:
    corpora = {split: getattr(args, split) for split in SPLITS if getattr(args, split)}
    if not corpora:
        raise InputError("no corpus given; pass --train, --valid or --test")
    for path in corpora.values():
        refuse_pipe(path)
    return {split: corpus_file(path, args, language) for split, path in corpora.items()}


def corpus_file(path: Path, args: argparse.Namespace, language: str | None = None) -> CorpusFile:
    """A corpus, to be read as `--columns` and `--encoding` say."""
    return CorpusFile(path, parse_columns(args.columns), language_code(language), args.encoding)


def refuse_pipe(path: Path) -> None:
    if str(path) == "-" or path.is_fifo():
        raise InputError(f"{path}: a corpus is read twice, so it cannot be a pipe; save it first")


def print_kept(split: str, counts: dict[str, Any]) -> None:
    print(f"{split}: kept {counts['kept']}, skipped {sum(counts['skipped'].values())}")
    for reason, count in counts["skipped"].items():
        print(f"  skipped, {reason}: {count}")
    for reason, count in counts["unlabelled"].items():
        print(f"  kept without labels, {reason}: {count}")
