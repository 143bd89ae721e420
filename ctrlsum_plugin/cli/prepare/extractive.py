"""Encode sentences, and find oracles and control codes, for the selector."""

import argparse

from ctrlsum_plugin.backends.process import usable_cores
from ctrlsum_plugin.cli.options import (
    add_corpora,
    add_hardware,
    add_language,
    given_corpora,
    print_kept,
)
from ctrlsum_plugin.cli.prepare.shards import add_shards, given_shard, output_folder, print_shard
from ctrlsum_plugin.storage.chunks import scan_corpus

_MAX_WORKERS = 8
_ENCODER = "google-bert/bert-base-uncased"


def configure(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    add_language(parser)
    parser.add_argument(
        "--encoder",
        help="a Hugging Face model, by name or folder; or none, for --unencoded-data "
        f"(default: {_ENCODER})",
    )
    parser.add_argument(
        "--like",
        metavar="MODEL",
        help="take the encoder, its settings and its precision from a model folder, or from "
        "`selector`, the bundled one, so as to fine-tune it. --encoder then names a copy",
    )
    parser.add_argument(
        "--oracle",
        choices=("semantic", "rouge"),
        default="semantic",
        help="the oracle whose labels training uses by default (default: %(default)s)",
    )
    add_hardware(parser)
    add_shards(parser)


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.backends.encoder import SentenceEncoder
    from ctrlsum_plugin.backends.engines import open_encoder
    from ctrlsum_plugin.backends.process import reuse_freed_memory, switch_threads_promptly
    from ctrlsum_plugin.extraction.folder_kinds import EXTRACTIVE
    from ctrlsum_plugin.extraction.preparation.folder import prepare_extractive
    from ctrlsum_plugin.extraction.preparation.unencoded import NoEncoder
    from ctrlsum_plugin.extraction.store import NO_ENCODER
    from ctrlsum_plugin.inference.loading.options import LoadOptions
    from ctrlsum_plugin.inference.loading.selector import load_encoder
    from ctrlsum_plugin.storage.model_folder import ModelFolder, model_path

    encoder: SentenceEncoder
    reuse_freed_memory()
    switch_threads_promptly()
    files, shard = given_corpora(args, args.language), given_shard(args)
    with output_folder(args, EXTRACTIVE) as folder:
        corpora = {split: scan_corpus(file) for split, file in files.items()}
        if "train" in corpora:
            corpora["train"].require(["summary"], "training needs both")
        if args.encoder == NO_ENCODER:
            encoder, args.oracle = NoEncoder(), "rouge"
        elif args.like:
            options = LoadOptions(args.encoder, args.cpu, args.precision, args.batch_size)
            encoder = load_encoder(ModelFolder(model_path(args.like)), options)
        else:
            encoder = open_encoder(
                args.encoder or _ENCODER,
                cpu=args.cpu,
                precision=args.precision,
                batch_size=args.batch_size,
                use_model_pooling=True,
            )
        # On a GPU the encoder leaves the CPU cores free for the rest of the work.
        on_gpu = encoder.device == "cuda"
        workers = min(_MAX_WORKERS, usable_cores() - 1) if on_gpu else 0
        splits = prepare_extractive(corpora, folder, shard, encoder, args.oracle, workers)
    for name, counts in splits.items():
        if counts:
            print_kept(name, counts)
            print("  codes: " + "  ".join(f"[{bits}] {n}" for bits, n in counts["codes"].items()))
    print_shard(shard)
