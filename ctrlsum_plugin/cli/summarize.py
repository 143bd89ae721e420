"""Summarize files, folders, corpora or standard input."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from ctrlsum_plugin import load
from ctrlsum_plugin.cli.input_stream import InputStream
from ctrlsum_plugin.cli.options import (
    add_columns,
    add_encoding,
    add_hardware,
    add_language,
    corpus_file,
    positive_int,
)
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.terminal import printable, strip_bidi_embeddings
from ctrlsum_plugin.readers.inputs import check_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="text, Markdown, a web page, PDF, an office document, e-mail, subtitles, a corpus "
        "or a folder (default: standard input)",
    )
    add_columns(parser)
    add_encoding(parser)
    add_language(parser)
    parser.add_argument(
        "--control",
        help="importance, diversity or position, joined by commas; none; or bits such as 1,0,1 "
        "(default: no preference)",
    )
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--sentences",
        type=positive_int,
        metavar="N",
        help="sentences in a summary (a selector's default: 3)",
    )
    length.add_argument(
        "--words", type=positive_int, metavar="N", help="the most words in a summary"
    )
    length.add_argument(
        "--ratio", type=float, metavar="R", help="length as a fraction of the words, such as 0.1"
    )
    parser.add_argument(
        "--per-section", action="store_true", help="a summary of that length under each heading"
    )
    parser.add_argument(
        "--about", metavar="TEXT", help="a topic or question (default: each record's `about` field)"
    )
    parser.add_argument(
        "--together",
        action="store_true",
        help="one digest of all the inputs, each sentence with its source",
    )
    parser.add_argument(
        "--minutes",
        action="store_true",
        help="the topics of a meeting or a thread, in order, as Markdown",
    )
    parser.add_argument(
        "--no-enforce",
        action="store_true",
        help="keep the model's picks even if they do not meet --control",
    )
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="report each bad file or record and go on; the exit status is then 1",
    )
    parser.add_argument(
        "--format", choices=("text", "jsonl", "html"), default="text", help="default: text"
    )
    parser.add_argument(
        "--model",
        help="`writer`, for a category, a headline and a written summary; or a folder from "
        "`ctrlsum export` (default: the bundled selector)",
    )
    parser.add_argument(
        "--encoder", help="a local copy of the model's sentence encoder, for offline use"
    )
    add_hardware(parser)
    writing = parser.add_argument_group("for a model that writes")
    writing.add_argument(
        "--headline-words",
        type=positive_int,
        metavar="N",
        help="target length of the headline (the bundled writer's default: 10)",
    )
    writing.add_argument(
        "--beam", type=positive_int, metavar="N", help="beam size (default: the model's own)"
    )
    writing.add_argument(
        "--consistent",
        action=argparse.BooleanOptionalAction,
        help="choose the outputs together, and check them against the text (the writer's default)",
    )


def run(args: argparse.Namespace) -> None:
    from ctrlsum_plugin.extraction.codes import parse_control
    from ctrlsum_plugin.extraction.request import Request
    from ctrlsum_plugin.inference.loading import is_abstractive
    from ctrlsum_plugin.inference.summarizer import NO_PER_SECTION, NO_SECTIONS_TOGETHER

    if not args.files and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("nothing to summarize; name a file, or pipe text in")
    # Usage errors are found first, because loading a model takes seconds.
    Request(parse_control(args.control or "any"), ratio=args.ratio)
    if args.minutes and args.model in (None, "selector", "writer"):
        args.model = "minutes"
    if args.per_section and args.model and is_abstractive(args.model):
        raise InputError(NO_PER_SECTION)
    if args.per_section and args.together:
        raise InputError(NO_SECTIONS_TOGETHER)
    corpora = [corpus_file(path, args, args.language) for path in args.files or [Path("-")]]
    for path in () if args.keep_going else args.files:
        check_path(path)
    inputs = InputStream(corpora, args.keep_going)
    bursts = _single_burst(inputs, args.keep_going) if args.together else inputs.bursts()
    if (first := next(bursts, None)) is not None:
        _write_summaries(chain([first], bursts), inputs.is_live, args)
    inputs.finish()


def _single_burst(inputs: InputStream, keep_going: bool) -> Iterator[Iterator[Document]]:
    """A digest that lacked a source would look complete, so a bad input stops it."""

    def documents() -> Iterator[Document]:
        yield from inputs
        if not keep_going:
            inputs.finish()

    if first := next(stream := documents(), None):
        yield chain([first], stream)


def _write_summaries(
    bursts: Iterable[Iterable[Document]], is_live: bool, args: argparse.Namespace
) -> None:
    from tqdm import tqdm

    from ctrlsum_plugin.backends.process import reuse_freed_memory, switch_threads_promptly
    from ctrlsum_plugin.inference import output

    reuse_freed_memory()
    switch_threads_promptly()
    model = load(
        args.model,
        encoder=args.encoder,
        cpu=args.cpu,
        precision=args.precision,
        batch_size=args.batch_size,
    )
    bursts = (tqdm(burst, unit="doc", delay=5, mininterval=2, disable=None) for burst in bursts)
    options = {
        "control": args.control,
        "sentences": args.sentences,
        "words": args.words,
        "ratio": args.ratio,
        "per_section": args.per_section,
        "about": args.about,
        "together": args.together,
        "enforce": not args.no_enforce,
        "headline_words": args.headline_words,
        "beam": args.beam,
        "consistent": args.consistent,
        "minutes": args.minutes,
    }
    if args.format == "html":
        pieces = model.page(chain.from_iterable(bursts), **options)
    else:
        results = output.with_notes_logged(
            result for burst in bursts for result in model.stream(burst, **options)
        )
        if args.format == "jsonl":
            pieces = output.json_lines(results)
        else:
            pieces = output.plain_text(results, is_live, located=sys.stdout.isatty())
    # JSON must keep every character, since offsets count them.
    pieces = pieces if args.format == "jsonl" else map(strip_bidi_embeddings, pieces)
    sys.stdout.writelines(map(printable, pieces))
    sys.stdout.flush()
