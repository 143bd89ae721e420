"""Join the shards of a prepared folder."""

import argparse
from pathlib import Path

from ctrlsum_plugin.cli.options import add_overwrite, print_kept


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "shards", nargs="+", type=Path, metavar="SHARD", help="every shard's folder, in any order"
    )
    parser.add_argument("--destdir", type=Path, required=True, help="the folder to write")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.extraction.folder_kinds import EXTRACTIVE
    from ctrlsum_plugin.generation.store.kind import MULTITASK
    from ctrlsum_plugin.storage.merging import merge

    splits = merge(args.shards, [EXTRACTIVE, MULTITASK], args.destdir, args.overwrite)
    for name, counts in splits.items():
        print_kept(name, counts)
