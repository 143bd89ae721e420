"""Summarize a folder, JSON Lines or Parquet on Ray Data, with one record for each document.

The records are those of `ctrlsum summarize --format jsonl`, in the same order. A bad file or record
gives `{"error": ...}` in its place, and the exit status is then 1.
"""

import argparse
import json
import logging
import os
import pickle
import sys
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ctrlsum_plugin import Document, InputError, load
from ctrlsum_plugin.backends.process import reuse_freed_memory, switch_threads_promptly
from ctrlsum_plugin.cli.options import add_columns, add_encoding, corpus_file, positive_int
from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.core.errors import exit_cleanly, one_line
from ctrlsum_plugin.core.terminal import printable
from ctrlsum_plugin.inference.output import json_lines
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.readers.inputs import check_path, parts_of

FILES_A_TASK, DOCUMENTS_A_BATCH = 64, 32
# Without a limit, a document that ends its worker's process would be tried for ever.
RETRIES = 3
LOCAL_STORE_BYTES = 200 * 10**6
Row = dict[str, Any]


def read_batches(row: Row, corpus: CorpusFile) -> Iterator[Row]:
    """Arrow has no type for a document, so each batch travels as a pickle."""
    items = (item for part in pickle.loads(row["parts"]) for item in _read(corpus, part))
    while batch := list(islice(items, DOCUMENTS_A_BATCH)):
        yield {"batch": pickle.dumps(batch)}


def _read(corpus: CorpusFile, part: Any) -> Iterator[Document | InputError]:
    # A folder's files are read apart, so none knows how many records stand before its own.
    is_alone = part.paths == [corpus.path]
    positions = (n if is_alone else f"{part.paths[0]}#{n}" for n in count())
    errors: list[InputError] = []
    try:
        for document in read_corpus(
            replace(corpus, part=part),
            references=False,
            positions=positions,
            on_error=errors.append,
        ):
            yield from errors
            yield document
            errors.clear()
    except Exception as error:
        errors.append(InputError(f"{part.paths[0]}: could not be read to its end ({error!r})"))
    yield from errors


class Summarize:
    """Ray makes one in each worker."""

    def __init__(self, model: str, options: dict[str, Any]) -> None:
        reuse_freed_memory()
        switch_threads_promptly()
        self.model, self.options = load(model, cpu=True), options

    def __call__(self, row: Row) -> Row:
        items = pickle.loads(row["batch"])
        answers = iter(self._lines([item for item in items if isinstance(item, Document)]))
        lines = [
            next(answers) if isinstance(item, Document) else json_line({"error": one_line(item)})
            for item in items
        ]
        errors = sum(line.startswith('{"error"') for line in lines)
        return {"lines": printable("".join(lines)), "records": len(lines), "errors": errors}

    def _lines(self, documents: list[Document]) -> list[str]:
        try:
            return list(json_lines(self.model.stream(documents, **self.options)))
        except Exception as error:
            if len(documents) > 1:
                return [line for document in documents for line in self._lines([document])]
            cause = one_line(error) if isinstance(error, InputError) else repr(error)
            return [json_line({"error": f"{documents[0].place}: {cause}", "id": documents[0].id})]


def start_ray(address: str | None, workers: int) -> None:
    """Joins a cluster, or else starts one that neither listens nor calls beyond this machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if not address:
        # Despite its name, this keeps a cluster on loopback on every system.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        # A worker has one core, whatever this shell says.
        os.environ["OMP_NUM_THREADS"] = "1"
    import ray

    if address:
        ray.init(address, logging_level=logging.ERROR)
        return
    # Even with the dashboard and statistics off, this process would ask the clouds' metadata
    # addresses where it runs. Ray Data needs nothing else from it.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init(
            "local",
            num_cpus=workers,
            num_gpus=0,
            object_store_memory=LOCAL_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
        )


def summarized(corpus: CorpusFile, summarize: tuple[Any, ...], workers: int) -> Iterator[Row]:
    import ray.data
    from ray.exceptions import OutOfMemoryError, RayActorError, WorkerCrashedError

    context = ray.data.DataContext.get_current()
    context.execution_options.preserve_order = True
    # A block is what a worker is handed at once. Small ones keep every worker busy to the end.
    context.target_max_block_size = 1 << 16
    context.enable_progress_bars = False
    context.issue_detectors_config.detectors = []
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    parts = parts_of(corpus.path)
    starts = range(0, len(parts), FILES_A_TASK)
    tasks = [{"parts": pickle.dumps(parts[at : at + FILES_A_TASK])} for at in starts]
    # Reading shares the workers' cores. With cores of its own, it would leave them mostly idle.
    batches = ray.data.from_items(tasks, override_num_blocks=len(tasks)).flat_map(
        partial(read_batches, corpus=corpus),
        compute=ray.data.TaskPoolStrategy(size=min(workers, len(tasks))),
        num_cpus=0,
        max_retries=RETRIES,
    )
    records = batches.map(
        Summarize,
        fn_constructor_args=summarize,
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=1,
        max_task_retries=RETRIES,
    )
    block: Any
    try:
        for block in records.iter_batches(
            batch_size=None, batch_format="pyarrow", prefetch_batches=0
        ):
            yield from block.to_pylist()
    except (RayActorError, WorkerCrashedError, OutOfMemoryError) as error:
        raise InputError(
            f"{corpus}: workers kept dying ({type(error).__name__}), probably on a document soon "
            "after the last in the .partial file; take it out, or use fewer --workers"
        ) from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="a folder or a corpus, at the same path on every machine")
    add("output", type=Path, help="the JSON Lines to write; it has that name only once it is whole")
    add("--workers", type=positive_int, required=True, help="each takes a core and loads the model")
    add("--model", default="selector", help="as for `ctrlsum summarize`")
    add("--options", type=json.loads, default={}, help="keywords of summarize: '{\"words\": 50}'")
    add("--address", help="of a running cluster, or `auto` (default: start one on this machine)")
    add_columns(parser)
    add_encoding(parser)
    args = parser.parse_args()
    check_path(args.input)
    if args.output.exists():
        raise InputError(f"{args.output}: exists already; remove it, or name another file")
    if not isinstance(args.options, dict) or args.options.get("together"):
        raise InputError("--options must be a JSON object of keywords, other than `together`")
    # Wrong options and failed downloads show here, and not once for each document.
    try:
        load(args.model, cpu=True).summarize("The bridge closed on Monday.", **args.options)
    except TypeError as error:
        raise InputError(f"--options: {error}") from error

    corpus = corpus_file(args.input, args)
    draft, records, errors = Path(f"{args.output}.partial"), 0, 0
    with draft.open("w", encoding="utf-8") as file:
        start_ray(args.address, args.workers)
        for row in summarized(corpus, (args.model, args.options), args.workers):
            print(row["lines"], end="", file=file, flush=True)
            records, errors = records + row["records"], errors + row["errors"]
    draft.rename(args.output)
    print(f"{args.output}: {records:,} records, of which {errors:,} are errors", file=sys.stderr)
    sys.exit(bool(errors))


if __name__ == "__main__":
    with exit_cleanly("summarize_archive.py"):
        main()
