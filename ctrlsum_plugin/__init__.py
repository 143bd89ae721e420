"""Controllable extraction and consistent generation for fairseq.

The names in `__all__` are the public interface. Every submodule is private. To see how a
model is opened, follow `load` into `inference/loading/`.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import Label, Text, register_output
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.core.support import Support
from ctrlsum_plugin.extraction.control.sub_aspects import register_sub_aspect
from ctrlsum_plugin.generation.generator import Decoding, Taught
from ctrlsum_plugin.inference.summarizer import Summarizer

__version__ = "0.2.0"
__all__ = [
    "Decoding",
    "Document",
    "InputError",
    "Label",
    "Summarizer",
    "Summary",
    "Taught",
    "Text",
    "__version__",
    "check",
    "load",
    "read",
    "register",
    "register_output",
    "register_sub_aspect",
]


def load(
    folder: str | os.PathLike[str] | None = None,
    *,
    encoder: str | None = None,
    cpu: bool = False,
    precision: str = "auto",
    batch_size: int | None = None,
) -> Summarizer:
    """Load the bundled selector, the bundled `"writer"`, or a folder written by `ctrlsum export`.

    `encoder` is a local copy of a selector's encoder, for use with no network. `precision` is
    that of the encoder or the backbone: `int8`, `fp32` or `bf16`. On a CPU, `auto` is int8 for a
    backbone, the bundled selector and any trained on int8; otherwise it is bf16 where the
    hardware has it. `batch_size` is as `--batch-size`.
    """
    from ctrlsum_plugin.inference.loading import load_model
    from ctrlsum_plugin.inference.loading.options import LoadOptions
    from ctrlsum_plugin.storage.model_folder import BUNDLED, model_path

    path = BUNDLED if folder is None else model_path(os.fspath(folder))
    return load_model(path, LoadOptions(encoder, cpu, precision, batch_size))


def check(
    text: str | list[str] | Document,
    sentences: str | Iterable[str],
    *,
    model: str | os.PathLike[str] | None = None,
) -> list[Support]:
    """How well `text` supports each sentence: its `score`, `offsets` and `missing`.

    `text` is a string, a list of its sentences, or a document from `read`. A string of
    `sentences` is split. `model` is a checker from `ctrlsum export`, in place of the bundled one.
    The first call may download its backbone.
    """
    from ctrlsum_plugin.checking.arguments import checked

    return checked(text, sentences, None if model is None else os.fspath(model))


def read(
    path: str | os.PathLike[str],
    *,
    columns: str | None = None,
    encoding: str | None = None,
    on_error: Callable[[InputError], object] | None = None,
) -> Iterator[Document]:
    """The documents in a file or a folder, as `ctrlsum summarize` reads them.

    `columns` and `encoding` are as `--columns` and `--encoding`. A bad file or record raises
    `InputError`; or, with `on_error`, is handed to that function and passed over.
    """
    from ctrlsum_plugin.readers.columns import parse_columns
    from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus

    corpus = CorpusFile(Path(path), parse_columns(columns), encoding=encoding or "")
    return read_corpus(corpus, on_error=on_error)


def register() -> None:
    """Add our tasks, models, criterions, optimizers and scorer to fairseq.

    `--user-dir` does this by itself. Call it from a plugin of your own, or before using
    fairseq from Python. Calling it again does nothing.
    """
    from ctrlsum_plugin.registry import register_all

    register_all()
