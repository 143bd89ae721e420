"""The shard options of both kinds of `prepare`."""

import argparse
from contextlib import AbstractContextManager
from pathlib import Path

from ctrlsum_plugin.cli.options import positive_int
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.storage.chunks import Shard
from ctrlsum_plugin.storage.folders import PreparedKind, new_folder


def add_shards(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--num-shards",
        type=positive_int,
        default=1,
        metavar="N",
        help="do one of N parts, for `ctrlsum prepare merge` to join",
    )
    parser.add_argument("--shard-id", type=int, metavar="I", help="which part, from 0")


def given_shard(args: argparse.Namespace) -> Shard:
    if args.shard_id is None and args.num_shards == 1:
        return Shard()
    if args.shard_id not in range(args.num_shards):
        raise InputError(
            f"--num-shards {args.num_shards} needs a --shard-id from 0 to {args.num_shards - 1}"
        )
    return Shard(args.shard_id, args.num_shards)


def folder_to_fill(args: argparse.Namespace, kind: PreparedKind) -> AbstractContextManager[Path]:
    written = kind.shard if args.num_shards > 1 else kind
    return new_folder(args.destdir, written, overwrite=args.overwrite, resume=True)


def print_shard(shard: Shard) -> None:
    if shard.total > 1:
        print(f"Wrote shard {shard.id}. Join all {shard.total} with `ctrlsum prepare merge`.")
