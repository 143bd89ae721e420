"""Join the shards of a prepared folder."""

import argparse
from pathlib import Path

from ctrlsum_plugin.cli.options import add_overwrite, print_kept


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shards", nargs="+", type=Path, metavar="SHARD", help="all, in any order")
    parser.add_argument("--destdir", type=Path, required=True, help="the folder to write")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.storage.merging import merge

    for name, counts in merge(args.shards, args.destdir, args.overwrite).items():
        print_kept(name, counts)
