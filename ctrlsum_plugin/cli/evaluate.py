"""Score outputs files or fairseq-generate logs against references, side by side."""

import argparse
import json
from pathlib import Path

from ctrlsum_plugin.cli.options import add_columns, add_encoding, corpus_file, positive_int
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.core.terminal import printable
from ctrlsum_plugin.evaluation.metrics import METRICS
from ctrlsum_plugin.evaluation.settings import Settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "systems",
        nargs="+",
        metavar="OUTPUTS",
        help="an outputs file or a fairseq-generate log; NAME=PATH[,PATH...] names a system "
        "and joins files of different fields. Significance is tested against the first system",
    )
    parser.add_argument(
        "--references", type=Path, metavar="FILE", help="a corpus with the references"
    )
    add_columns(parser)
    add_encoding(parser)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="a prepared folder: needed for logs and adherence, and stands in for --references",
    )
    parser.add_argument(
        "--split", help="the split of --data (default: the one that a log names, else test)"
    )
    parser.add_argument(
        "--field",
        choices=OUTPUT_FIELDS,
        help="the output that the logs hold (default: inferred from their T- lines)",
    )
    parser.add_argument("--format", choices=("text", "json", "html"), default="text")
    slow = [name for name, listed in METRICS.items() if listed.is_slow and not listed.needs_model]
    parser.add_argument(
        "--metrics",
        type=_metrics,
        default=Settings.metrics,
        metavar="NAMES",
        help=f"'all', or names joined by commas (default: {', '.join(Settings.metrics)}; slower: "
        f"{', '.join(slow)}). 'support' downloads a model, and is not in 'all'. ROUGE, accuracy "
        "and macro-F1 are always measured",
    )
    parser.add_argument(
        "--split-sentences",
        action="store_true",
        help="for ROUGE-L, split a summary's lines into sentences (default: a line is one)",
    )
    parser.add_argument(
        "--train",
        type=Path,
        metavar="FILE",
        help="the corpus that trains the separate classifier (default: the train split of --data)",
    )
    for name, meaning in (
        ("sentences", "the summary length that a selector was asked for, used for adherence"),
        ("samples", "trials of the approximate randomization test"),
        ("resamples", "bootstrap resamples for confidence intervals"),
        ("seed", "random seed of the test and the bootstrap"),
    ):
        parser.add_argument(
            f"--{name}",
            type=_seed if name == "seed" else positive_int,
            default=getattr(Settings, name),
            metavar="N",
            help=f"{meaning} (default: %(default)s)",
        )


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.evaluation.inputs.systems import load_systems
    from ctrlsum_plugin.evaluation.reports.text import text_report
    from ctrlsum_plugin.evaluation.results import evaluate

    corpus, train = (path and corpus_file(path, args) for path in (args.references, args.train))
    settings = config_from(Settings, {**vars(args), "train": train})
    references, systems = load_systems(
        args.systems, corpus, args.data, args.split, args.field, args.encoding
    )
    results = evaluate(references, systems, settings)
    if args.format == "json":
        report = json.dumps(results, indent=2, ensure_ascii=False)
    elif args.format == "html":
        from ctrlsum_plugin.evaluation.reports.html import html_report

        report = html_report(results, references, systems)
    else:
        report = text_report(results)
    print(printable(report))


def _metrics(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.lower().split(","))
    for name in names:
        if name not in (*METRICS, "all"):
            raise argparse.ArgumentTypeError(
                f"unknown metric '{name}'; use 'all' or names from {', '.join(METRICS)}"
            )
    return tuple(
        name
        for name, listed in METRICS.items()
        if name in names or ("all" in names and not listed.needs_model)
    )


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to 2^32 - 1, not '{text}'")
    return int(text)
