"""The shard options of `prepare extractive` and `prepare multitask`."""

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
        help="prepare only one of N shards, which `ctrlsum prepare merge` then joins",
    )
    parser.add_argument("--shard-id", type=int, metavar="I", help="which shard, from 0")


def given_shard(args: argparse.Namespace) -> Shard:
    if args.shard_id is None and args.num_shards == 1:
        return Shard()
    if args.shard_id not in range(args.num_shards):
        raise InputError(
            f"--num-shards {args.num_shards} needs a --shard-id from 0 to {args.num_shards - 1}"
        )
    return Shard(args.shard_id, args.num_shards)


def output_folder(args: argparse.Namespace, kind: PreparedKind) -> AbstractContextManager[Path]:
    written = kind.shard if args.num_shards > 1 else kind
    return new_folder(args.destdir, written, overwrite=args.overwrite, resume=True)


def print_shard(shard: Shard) -> None:
    if shard.total > 1:
        print(f"Wrote shard {shard.id}. Join all {shard.total} with `ctrlsum prepare merge`.")
