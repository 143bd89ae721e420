"""Compute a prepared folder's control codes again, from clusters of the autoencoder's latents."""

import argparse
import json
from pathlib import Path

from ctrlsum_plugin.cli.options import positive_int


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder from `ctrlsum prepare extractive`")
    parser.add_argument("--autoencoder", type=Path, required=True, metavar="CHECKPOINT")
    parser.add_argument("--clusters", type=positive_int, default=5, help="default: %(default)s")
    parser.add_argument("--seed", type=positive_int, default=1, help="of k-means")
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.extraction.relabelling.relabel import relabel
    from ctrlsum_plugin.extraction.store import ExtractiveFolder

    report = relabel(ExtractiveFolder(args.data), args.autoencoder, args.clusters, args.seed)
    if args.format == "json":
        print(json.dumps(report, indent=2))
        return
    print(f"{'code':8}{'before':>8}{'after':>8}")
    for bits, before in report["before"].items():
        print(f"{bits:8}{before:8}{report['after'][bits]:8}")
    print("Train on the new codes with --criterion selection_bce --labels relabelled.")
