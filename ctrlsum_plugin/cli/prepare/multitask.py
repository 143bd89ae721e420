"""Tokenize and index a corpus for the multi-task pointer-generator."""

import argparse
from pathlib import Path

from ctrlsum_plugin.cli.options import add_corpora, given_corpora, positive_int, print_kept
from ctrlsum_plugin.cli.prepare.shards import add_shards, folder_to_fill, given_shard, print_shard
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import LABELS, OUTPUT_FIELDS, parse_fields
from ctrlsum_plugin.generation.codec import DEFAULT_LIMITS, Codec
from ctrlsum_plugin.storage.chunks import survey
from ctrlsum_plugin.text.tokenizers import TokenizerSpec
from ctrlsum_plugin.text.vocabulary import SPECIALS


def configure(parser: argparse.ArgumentParser) -> None:
    add_corpora(parser)
    parser.add_argument(
        "--outputs",
        default="category,headline,summary",
        help=f"any of {','.join(OUTPUT_FIELDS)} (default: %(default)s)",
    )
    parser.add_argument(
        "--vocab-size",
        type=positive_int,
        default=50_000,
        help="at most this many, the 4 special symbols included (default: %(default)s)",
    )
    parser.add_argument("--tokenizer", choices=("word", "sentencepiece", "mecab"), default="word")
    parser.add_argument("--mecab-dict", type=Path, help="a dictionary's folder (default: IPAdic)")
    parser.add_argument("--lowercase", action="store_true", help="train and write in lower case")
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
    if args.mecab_dict and args.tokenizer != "mecab":
        raise InputError("--mecab-dict needs --tokenizer mecab")
    if args.vocab_size <= len(SPECIALS):
        raise InputError(f"--vocab-size must be more than the {len(SPECIALS)} special symbols")
    dictionary = str(args.mecab_dict.resolve()) if args.mecab_dict else ""
    blank = Codec(
        outputs=parse_fields(args.outputs, "--outputs"),
        spec=TokenizerSpec(args.tokenizer, args.lowercase, dictionary),
        words=[],
        classes={},
        limits={field: getattr(args, f"max_{field}_tokens") for field in DEFAULT_LIMITS},
    )
    from ctrlsum_plugin.generation.store.kind import MULTITASK
    from ctrlsum_plugin.generation.store.preparation import learn_codec, prepare_multitask

    with folder_to_fill(args, MULTITASK) as folder:
        corpora = {split: survey(file) for split, file in files.items()}
        corpora["train"].require(blank.outputs, "take it out of --outputs")
        codec, word_counts = learn_codec(files["train"], blank, args.vocab_size)
        splits = prepare_multitask(corpora, folder, shard, codec, word_counts)
    classes = (f"{LABELS[name].plural}: {len(own)}" for name, own in codec.classes.items())
    print(f"vocabulary: {len(codec.vocabulary)}", *classes, sep=", ")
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
