"""Turn a checkpoint into a model folder, for `ctrlsum summarize --model` and Python."""

import argparse
from functools import partial
from pathlib import Path

from ctrlsum_plugin.cli.options import add_overwrite, positive_int
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import parse_field_numbers
from ctrlsum_plugin.generation.search import SearchConfig, default_search
from ctrlsum_plugin.text.language import language_code


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("folder", type=Path)
    add_overwrite(parser)
    parser.add_argument(
        "--with-encoder",
        action="store_true",
        help="also copy a selector's encoder from the Hub into the folder, for offline use",
    )
    parser.add_argument(
        "--fp16-adapters", action="store_true", help="store LoRA adapters in float16"
    )
    search = parser.add_argument_group("search settings of a multi-task model")
    search.add_argument(
        "--beam",
        default="",
        help="beam size for all outputs, or for each as headline=8,summary=4 (default: 1, or 5 "
        "with --consistent, --headline-words or --brief-words)",
    )
    search.add_argument("--lenpen", type=float, default=1.0, help="length penalty (default: 1)")
    search.add_argument(
        "--no-repeat-ngram-size",
        type=_ngram_size,
        metavar="N",
        help="0 allows repeats (default: 3)",
    )
    search.add_argument(
        "--min-len", default="", help="the fewest tokens of each output, as headline=12,summary=20"
    )
    search.add_argument(
        "--max-len-b",
        default="",
        help="the most tokens of each output (default: its limit in training)",
    )
    search.add_argument(
        "--hierarchical-search",
        action="store_true",
        help="search for all outputs jointly, so that they agree",
    )
    defaults = parser.add_argument_group("defaults that a multi-task model's folder stores")
    defaults.add_argument(
        "--brief-words",
        type=positive_int,
        default=0,
        metavar="N",
        help="read N words that the bundled selector picks (default: the document's opening)",
    )
    defaults.add_argument(
        "--headline-words",
        type=positive_int,
        default=0,
        metavar="N",
        help="target length of the headline",
    )
    defaults.add_argument(
        "--consistent",
        action="store_true",
        help="choose the outputs together, and check them against the text",
    )
    defaults.add_argument(
        "--language", metavar="CODE", help="the only language that the model writes"
    )
    defaults.add_argument(
        "--conversation",
        action="store_true",
        help="read a conversation as turns under the speakers' names",
    )


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.inference.export import export
    from ctrlsum_plugin.inference.writing.options import InferenceDefaults
    from ctrlsum_plugin.storage.checkpoints import read_checkpoint
    from ctrlsum_plugin.storage.folders import new_folder
    from ctrlsum_plugin.storage.model_folder import MODEL

    if args.hierarchical_search and args.consistent:
        raise InputError("--hierarchical-search cannot be combined with --consistent; choose one")
    if args.conversation and not args.brief_words:
        raise InputError("--conversation needs --brief-words; give that too")
    language = language_code(args.language)
    defaults = InferenceDefaults(
        args.brief_words, args.headline_words, args.consistent, language, args.conversation
    )
    checkpoint = read_checkpoint(args.checkpoint)
    with new_folder(args.folder, MODEL, overwrite=args.overwrite) as folder:
        search_for = partial(_search, args)
        export(checkpoint, folder, search_for, args.with_encoder, defaults, args.fp16_adapters)
    command = "check" if checkpoint.task == "claim_checking" else "summarize"
    print(f"Wrote {args.folder}. Use it with `ctrlsum {command} --model`.")


def _ngram_size(text: str) -> int:
    return 0 if text == "0" else positive_int(text)


def _search(args: argparse.Namespace, output: str, limit: int | None) -> SearchConfig:
    beams = f"{output}={args.beam}" if args.beam.isdecimal() else args.beam
    numbers = {
        "beam": parse_field_numbers(beams, "--beam").get(output),
        "min_len": parse_field_numbers(args.min_len, "--min-len").get(output),
        "max_len_b": parse_field_numbers(args.max_len_b, "--max-len-b").get(output),
        "no_repeat_ngram_size": args.no_repeat_ngram_size,
    }
    given = {name: int(number) for name, number in numbers.items() if number is not None}
    reranks = bool(args.consistent or args.headline_words or args.brief_words)
    shared = {"lenpen": args.lenpen, "hierarchical": args.hierarchical_search}
    return default_search(limit, given | shared, needs_beam=reranks)
