"""Compute a prepared folder's control codes again, from clusters of the autoencoder's latents."""

import argparse
import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ctrlsum_plugin.cli.options import positive_int
from ctrlsum_plugin.extraction.codes import ASPECTS

logger = logging.getLogger(__name__)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder from `ctrlsum prepare extractive`")
    parser.add_argument("--autoencoder", type=Path, required=True, metavar="CHECKPOINT")
    parser.add_argument(
        "--clusters", type=positive_int, default=5, help="k of k-means (default: %(default)s)"
    )
    parser.add_argument(
        "--seed",
        type=positive_int,
        default=1,
        help="random seed of k-means and of its significance test",
    )
    parser.add_argument(
        "--assignment",
        choices=("lift", "paper"),
        default="lift",
        help="how a cluster gets its sub-aspect. lift: the one most above its base rate, if the "
        "clusters beat chance. paper: the most frequent one, with no test (default: %(default)s)",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.extraction.relabelling.relabel import relabel
    from ctrlsum_plugin.extraction.store import ExtractiveFolder

    folder, by_lift = ExtractiveFolder(args.data), args.assignment == "lift"
    report = relabel(folder, args.autoencoder, args.clusters, args.seed, by_lift)
    if not report["beats_chance"]:
        logger.warning("no cluster beats chance, so noise would give much the same codes")
    if args.format == "json":
        print(json.dumps(report, indent=2))
    else:
        _print_tables(report)


def _print_tables(report: dict[str, Any]) -> None:
    def row(label: str, cells: Iterable[Any], style: str = "") -> str:
        return f"{label:32}" + "".join(f"{cell:>12{style}}" for cell in cells)

    print(row("lift over the base rate", ASPECTS) + "  role")
    for number, cluster in enumerate(report["clusters"]):
        label = f"cluster {number}, {cluster['sentences']:,} sentences"
        print(row(label, cluster["lift"].values(), ".2f") + f"  {cluster['role'] or 'none'}")
    print("\n" + row("adjusted mutual information", ASPECTS))
    for split, values in report["adjusted_mutual_information"].items():
        print(row(split, values.values(), ".3f"))
    print("\n" + row("training documents by code", ["before", "after"]))
    for bits, before in report["before"].items():
        print(row(bits, [before, report["after"][bits]]))
    if report["beats_chance"]:
        print("\nTrain on the new codes with --criterion selection_bce --labels relabelled.")
