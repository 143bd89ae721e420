"""Tokenize and index a corpus for a multi-task model."""

import argparse
from dataclasses import replace
from pathlib import Path

from ctrlsum_plugin.cli.options import add_corpora, given_corpora, positive_int, print_kept
from ctrlsum_plugin.cli.prepare.shards import add_shards, folder_to_fill, given_shard, print_shard
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS, parse_fields
from ctrlsum_plugin.generation.codec import DEFAULT_LIMITS, Codec
from ctrlsum_plugin.generation.pointer.codec import WordCodec
from ctrlsum_plugin.storage.chunks import survey
from ctrlsum_plugin.text.tokenizers import TokenizerSpec
from ctrlsum_plugin.text.vocabulary import SPECIALS

_VOCAB_SIZE = 50_000


def configure(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    parser.add_argument(
        "--outputs",
        default="category,headline,summary",
        help=f"any of {','.join(OUTPUT_FIELDS)} (default: %(default)s)",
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
        help=f"at most this many, the 4 special symbols included (default: {_VOCAB_SIZE})",
    )
    own.add_argument(
        "--tokenizer", choices=("word", "sentencepiece", "mecab"), help="(default: word)"
    )
    own.add_argument("--mecab-dict", type=Path, help="a dictionary's folder (default: IPAdic)")
    own.add_argument("--lowercase", action="store_true", help="train and write in lower case")
    for field, limit in DEFAULT_LIMITS.items():
        parser.add_argument(
            f"--max-{field}-tokens",
            type=positive_int,
            default=limit,
            metavar="N",
            help=f"a longer {field} is cut, and counted (default: %(default)s)",
        )
    add_shards(parser)


def run(args: argparse.Namespace) -> None:
    files, shard = given_corpora(args), given_shard(args)
    if "train" not in files:
        raise InputError("the vocabulary is learnt from the training corpus; pass --train")
    blank = _blank_codec(args)
    from ctrlsum_plugin.generation.store import preparation
    from ctrlsum_plugin.generation.store.kind import MULTITASK

    with folder_to_fill(args, MULTITASK) as folder:
        corpora = {split: survey(file) for split, file in files.items()}
        corpora["train"].require(blank.outputs, "take it out of --outputs")
        codec = replace(blank, classes=preparation.learn_classes(files["train"], blank.outputs))
        word_counts: list[tuple[str, int]] = []
        tokens = f"tokenizer: {args.backbone}"
        if isinstance(codec, WordCodec):
            size = args.vocab_size or _VOCAB_SIZE
            codec, word_counts = preparation.learn_codec(files["train"], codec, size)
            tokens = f"vocabulary: {len(codec.vocabulary)}"
        splits = preparation.prepare_multitask(corpora, folder, shard, codec, word_counts)
    classes = (f"{LABELS[name].plural}: {len(own)}" for name, own in codec.classes.items())
    print(tokens, *classes, sep=", ")
    for name, counts in splits.items():
        if not counts:
            continue
        print_kept(name, counts)
        for field, count in counts["with"].items():
            if count < counts["kept"]:
                print(f"  without {field}: {counts['kept'] - count}")
        for field, count in counts["truncated"].items():
            print(f"  {field} truncated to {codec.limits[field]} tokens: {count}")
        for label in LABELS:
            if unseen := counts.get(f"unseen_{label}"):
                print(f"  in a {label} that training never saw: {unseen}")
    print_shard(shard)


def _blank_codec(args: argparse.Namespace) -> Codec:
    """One that has learnt nothing from the corpus yet."""
    outputs = parse_fields(args.outputs, "--outputs")
    limits = {field: getattr(args, f"max_{field}_tokens") for field in DEFAULT_LIMITS}
    if args.backbone:
        from ctrlsum_plugin.generation.pretrained.codec import BackboneCodec

        for flag in ("vocab-size", "tokenizer", "mecab-dict", "lowercase"):
            if getattr(args, flag.replace("-", "_")):
                raise InputError(f"--{flag}: a --backbone has its own tokenizer; leave one out")
        return BackboneCodec.of_backbone(args.backbone, outputs, {}, limits)
    if args.mecab_dict and args.tokenizer != "mecab":
        raise InputError("--mecab-dict needs --tokenizer mecab")
    if args.vocab_size and args.vocab_size <= len(SPECIALS):
        raise InputError(f"--vocab-size must be more than the {len(SPECIALS)} special symbols")
    dictionary = str(args.mecab_dict.resolve()) if args.mecab_dict else ""
    spec = TokenizerSpec(args.tokenizer or "word", args.lowercase, dictionary)
    return WordCodec(outputs, {}, limits, spec, [])
