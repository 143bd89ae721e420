"""Find the evidence for labelled claims, and run the frozen layers on it, for the checker."""

import argparse

from ctrlsum_plugin.cli.options import add_corpora, given_corpora, positive_int


def configure(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    parser.add_argument(
        "--backbone",
        help="a DeBERTa-v3 trained for entailment, by name or folder (default: the bundled "
        "checker's)",
    )
    parser.add_argument(
        "--like",
        metavar="MODEL",
        help="take both --backbone and --tuned-layers from a checker's folder, to fine-tune it",
    )
    parser.add_argument(
        "--tuned-layers",
        type=positive_int,
        default=1,
        metavar="N",
        help="how many of the backbone's last layers get adapters (default: %(default)s, as "
        "the bundled checker has)",
    )


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.checking.folder import BACKBONE, CheckerFolder, checker_folder
    from ctrlsum_plugin.checking.training.store import CLAIMS, prepare_claims
    from ctrlsum_plugin.storage.folders import new_folder

    corpora = given_corpora(args)
    if args.like:
        like = CheckerFolder(checker_folder(args.like))
        args.backbone, args.tuned_layers = like.backbone_name, len(like.adapters)
    with new_folder(args.destdir, CLAIMS, overwrite=args.overwrite) as folder:
        splits = prepare_claims(corpora, folder, args.backbone or BACKBONE, args.tuned_layers)
    for name, counts in splits.items():
        skipped = counts["skipped"]
        print(
            f"{name}: kept {counts['kept']} ({counts['supported']} supported), "
            f"skipped {sum(skipped.values())}"
        )
        for reason, count in skipped.items():
            print(f"  skipped, {reason}: {count}")
