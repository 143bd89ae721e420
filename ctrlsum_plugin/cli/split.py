"""Split a corpus into train, valid and test files, keeping groups together."""

import argparse
from pathlib import Path

from ctrlsum_plugin.cli.options import (
    add_columns,
    add_encoding,
    add_overwrite,
    corpus_file,
    refuse_pipe,
)
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.splitting import SplitFractions, split_corpus, split_files


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", type=Path, help="JSON Lines, JSON, CSV, TSV, Parquet or a folder")
    parser.add_argument("--destdir", type=Path, required=True, help="the folder to write")
    parser.add_argument(
        "--group-by", metavar="FIELD", help="documents that agree on this field share a split"
    )
    add_columns(parser)
    add_encoding(parser)
    add_shares(parser)
    add_overwrite(parser)


def add_shares(parser: argparse.ArgumentParser) -> None:
    for split in ("valid", "test"):
        parser.add_argument(
            f"--{split}",
            type=float,
            default=0.1,
            metavar="SHARE",
            help=f"the fraction of the documents for {split}.jsonl (default: %(default)s)",
        )
    parser.add_argument("--seed", type=int, default=1, help="random seed (default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    shares = SplitFractions(args.valid, args.test)
    refuse_pipe(args.corpus)
    if args.corpus.resolve().is_relative_to(args.destdir.resolve()):
        raise InputError(f"{args.destdir}: holds the corpus itself; name a new folder")
    if args.destdir.resolve().is_relative_to(args.corpus.resolve()):
        raise InputError(
            f"{args.destdir}: would become part of the corpus; name a folder outside it"
        )
    corpus = corpus_file(args.corpus, args)
    with split_files(args.destdir, overwrite=args.overwrite) as writer:
        groups = split_corpus(corpus, writer, args.group_by, shares, args.seed)
    for split, asked in shares.by_split().items():
        count = writer.counts[split]
        share = count / writer.counts.total()
        grouping = f" in {groups[split]:,} group(s)" if args.group_by else ""
        print(f"{split}: {count:,} document(s){grouping} ({share:.1%}; asked for {asked:.1%})")
