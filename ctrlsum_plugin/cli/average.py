"""Average the weights of several checkpoints of one run."""

import argparse
from pathlib import Path

from ctrlsum_plugin.cli.options import add_overwrite
from ctrlsum_plugin.core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoints", type=Path, nargs="+", metavar="CHECKPOINT")
    parser.add_argument("--output", type=Path, required=True, help="the checkpoint to write")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    if args.output.exists() and not args.overwrite:
        raise InputError(f"{args.output}: already exists; pass --overwrite to replace it")
    if not args.output.parent.is_dir():
        raise InputError(f"{args.output.parent}: no such folder; make it first")
    from ctrlsum_plugin.storage.averaging import average_checkpoints

    average_checkpoints(args.checkpoints, args.output)
    print(f"Wrote {args.output}, the mean of {len(args.checkpoints)}.")
