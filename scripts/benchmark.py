"""Run ctrlsum beside its peers, and print the figures as Markdown. Use an idle machine."""

import argparse
import os
import platform
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    checking,
    extraction,
    generation,
    gpu,
    growth,
    minutes,
    reading,
    scoring,
    serving,
    writer,
)
from benchmarks.bench import Bench, instructions
from ctrlsum_plugin.core.errors import exit_cleanly

BENCHMARKS = {
    "summarize": extraction.summarize,
    "int8": extraction.int8,
    "precision": extraction.precision,
    "prepare": extraction.prepare,
    "train": generation.train,
    "beam": generation.beam,
    "outputs": generation.outputs,
    "check": checking.check,
    "check-written": checking.check_written,
    "writer": writer.writer,
    "decoder": writer.decoder,
    "shortcuts": writer.shortcuts,
    "fidelity": writer.fidelity,
    "minutes": minutes.minutes,
    "evaluate": scoring.evaluate,
    "growth": growth.growth,
    "digest": growth.digest,
    "reading": reading.reading,
    "serve": serving.serve,
    "soak": serving.soak,
    "ray": serving.ray,
    "gpu": gpu.gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--corpus", type=Path, help="holds {train,valid,test}.jsonl[.xz]; gpu can make one up")
    add("--workdir", type=Path, required=True, help="keeps data, peers and logs between runs")
    add(
        "--only",
        nargs="+",
        choices=BENCHMARKS,
        default=list(BENCHMARKS)[:-1],
        help="default: all but gpu",
    )
    add("--articles", type=int, default=400, help="sizes the first four, and writer (default: 400)")
    add("--rehearse", action="store_true", help="run gpu on any device, too small to mean anything")
    args = parser.parse_args()
    if not args.corpus and args.only != ["gpu"]:
        parser.error("--corpus is needed, except with --only gpu")
    corpus = args.corpus and args.corpus.resolve()
    bench = Bench(corpus, args.workdir.resolve(), args.articles, args.rehearse)
    print(
        f"{os.cpu_count()} cores ({', '.join(instructions())}), {bench.gpu_name() or 'no GPU'}",
        end=", ",
    )
    print(f"Python {platform.python_version()}, torch {version('torch')}", end="")
    print("" if args.only == ["gpu"] else f", onnxruntime {version('onnxruntime')}")
    for name in args.only:
        print(f"\n## {name}\n")
        for number, row in enumerate(BENCHMARKS[name](bench)):
            if not number:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            cells = (f"{cell:,.2f}" if isinstance(cell, float) else cell for cell in row.values())
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    with exit_cleanly("benchmark.py"):
        main()
