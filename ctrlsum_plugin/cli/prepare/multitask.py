"""Tokenize and index a corpus for a multi-task model."""

import argparse
from dataclasses import replace
from pathlib import Path

from ctrlsum_plugin.cli.options import add_corpora, given_corpora, positive_int, print_kept
from ctrlsum_plugin.cli.prepare.shards import add_shards, given_shard, output_folder, print_shard
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS, parse_fields
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Preprocessor, default_limits
from ctrlsum_plugin.storage.chunks import scan_corpus
from ctrlsum_plugin.text.tokenizers import TokenizerSpec
from ctrlsum_plugin.text.vocabulary import SPECIALS

_VOCAB_SIZE = 50_000
_OUTPUTS = "category,headline,summary"


def configure(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    parser.add_argument(
        "--outputs",
        help=f"any of {','.join(OUTPUT_FIELDS)} (default: {_OUTPUTS})",
    )
    parser.add_argument(
        "--like",
        metavar="MODEL",
        help="to fine-tune `writer` or a model folder: take its tokenizer and dictionary, "
        "and by default its outputs and limits",
    )
    parser.add_argument(
        "--backbone",
        metavar="NAME",
        help="for --arch multitask_pretrained: a BART or T5, on the Hub or in a folder",
    )
    own = parser.add_argument_group("with no --backbone, the corpus's own vocabulary")
    own.add_argument(
        "--vocab-size",
        type=positive_int,
        help=f"the most words, including the 4 special symbols (default: {_VOCAB_SIZE})",
    )
    own.add_argument(
        "--tokenizer", choices=("word", "sentencepiece", "mecab"), help="(default: word)"
    )
    own.add_argument(
        "--mecab-dict", type=Path, help="the folder of a MeCab dictionary (default: IPAdic)"
    )
    own.add_argument("--lowercase", action="store_true", help="train and write in lower case")
    for field, limit in default_limits().items():
        parser.add_argument(
            f"--max-{field}-tokens",
            type=positive_int,
            metavar="N",
            help=f"truncate a longer {field}, and report how many were (default: {limit})",
        )
    add_shards(parser)


def run(args: argparse.Namespace) -> None:
    # This comes first, because that model may register outputs that --columns names.
    like = _preprocessor_of(args.like) if args.like else None
    files, shard = given_corpora(args), given_shard(args)
    if "train" not in files and not args.like:
        raise InputError(
            "the vocabulary is learnt from the training corpus; pass --train or --like"
        )
    initial = _initial_preprocessor(args, like)
    from ctrlsum_plugin.generation.store import preparation
    from ctrlsum_plugin.generation.store.kind import MULTITASK

    with output_folder(args, MULTITASK) as folder:
        corpora = {split: scan_corpus(file) for split, file in files.items()}
        preprocessor = initial
        if "train" in files:
            corpora["train"].require(initial.outputs, "take it out of --outputs")
            classes = preparation.learn_classes(files["train"], initial.outputs)
            # A model keeps its classifier if that knows every class of the corpus.
            known = {
                name: own for name, own in initial.classes.items() if {*classes[name]} <= {*own}
            }
            preprocessor = replace(initial, classes=classes | known)
        word_counts: list[tuple[str, int]] = []
        tokens = f"tokenizer: {args.backbone or args.like}"
        if isinstance(preprocessor, WordPreprocessor):
            word_counts = [(word, 1) for word in preprocessor.words]
            if not args.like:
                size = args.vocab_size or _VOCAB_SIZE
                preprocessor, word_counts = preparation.learn_preprocessor(
                    files["train"], preprocessor, size
                )
            tokens = f"vocabulary: {len(preprocessor.vocabulary)}"
        splits = preparation.prepare_multitask(corpora, folder, shard, preprocessor, word_counts)
    counted = (f"{LABELS[name].plural}: {len(own)}" for name, own in preprocessor.classes.items())
    print(tokens, *counted, sep=", ")
    for name, counts in splits.items():
        if not counts:
            continue
        print_kept(name, counts)
        for field, count in counts["with"].items():
            if count < counts["kept"]:
                print(f"  without {field}: {counts['kept'] - count}")
        for field, count in counts["truncated"].items():
            print(f"  {field} truncated to {preprocessor.limits[field]} tokens: {count}")
        for label in LABELS:
            if unseen := counts.get(f"unseen_{label}"):
                print(f"  in a {label} that training never saw: {unseen}")
    print_shard(shard)


def _initial_preprocessor(args: argparse.Namespace, like: Preprocessor | None) -> Preprocessor:
    """The preprocessor that the flags describe, before it learns anything from the corpus."""
    from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor

    named = args.outputs or (",".join(like.outputs) if like else _OUTPUTS)
    outputs = parse_fields(named, "--outputs")
    defaults = default_limits() | (like.limits if like else {})
    limits = {
        name: getattr(args, f"max_{name}_tokens", None) or defaults[name]
        for name in default_limits()
    }
    flags = ("like", "backbone", "vocab-size", "tokenizer", "mecab-dict", "lowercase")
    given = [flag for flag in flags if getattr(args, flag.replace("-", "_"))]
    if (like or args.backbone) and len(given) > 1:
        raise InputError(f"--{given[1]}: --{given[0]} brings its own tokenizer; leave one out")
    if like:
        if isinstance(like, BackbonePreprocessor) and limits != like.limits:
            # This call only checks that the limits fit the backbone.
            BackbonePreprocessor.of_backbone(like.backbone, outputs, {}, limits)
        classes = {name: own if name in outputs else [] for name, own in like.classes.items()}
        return replace(like, outputs=outputs, classes=classes, limits=limits)
    if args.backbone:
        return BackbonePreprocessor.of_backbone(args.backbone, outputs, {}, limits)
    if args.mecab_dict and args.tokenizer != "mecab":
        raise InputError("--mecab-dict needs --tokenizer mecab")
    if args.vocab_size and args.vocab_size <= len(SPECIALS):
        raise InputError(f"--vocab-size must be more than the {len(SPECIALS)} special symbols")
    dictionary = str(args.mecab_dict.resolve()) if args.mecab_dict else ""
    spec = TokenizerSpec(args.tokenizer or "word", args.lowercase, dictionary)
    return WordPreprocessor(outputs, {}, limits, spec, [])


def _preprocessor_of(model: str) -> Preprocessor:
    from ctrlsum_plugin.inference.architectures import WRITER_TASK, task_of
    from ctrlsum_plugin.inference.loading.writer import folder_preprocessor
    from ctrlsum_plugin.storage.model_folder import ModelFolder, model_path

    folder = ModelFolder(model_path(model))
    if task_of(folder) != WRITER_TASK:
        raise InputError(
            f"--like {model}: is not a multi-task model; "
            "for a selector, use `ctrlsum prepare extractive`"
        )
    return folder_preprocessor(folder)
