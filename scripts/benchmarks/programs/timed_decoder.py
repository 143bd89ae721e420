"""CORPUS: the bundled writer's summaries beside what the hardware could do, as rows of JSON.

Only the linear layers' weights count as bytes read, and only their products as operations. The
time is all of a search: attention, normalization and choosing tokens too.
"""

import json
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from shortcuts import drafts, greedy, load_writer, openings
from timed_int8 import SHAPES, product_rate

from ctrlsum_plugin.backends.int8.backbone.decoder import Decoder
from ctrlsum_plugin.backends.int8.backbone.runtime import Int8Backbone
from ctrlsum_plugin.backends.int8.threads import BackgroundJob, thread_count
from ctrlsum_plugin.backends.process import reuse_freed_memory
from ctrlsum_plugin.generation.onnx.step import Stepper
from ctrlsum_plugin.readers.corpus import read_corpus

# BART-large has 12 layers of 1,024 units in each stack. The shortlist has 8,192 common tokens.
WEIGHTS = {"encoder": 12 * 12 * 1024**2, "decoder": 12 * 14 * 1024**2 + 8192 * 1024}
counts: dict[tuple[str, str], float] = defaultdict(float)


def bandwidth() -> float:
    """GB/s, as every core reads an array of its own, far larger than any cache."""
    arrays = [np.ones(2**26 // thread_count(), np.int64) for _ in range(thread_count())]
    seconds = []
    for _ in range(5):
        began = time.perf_counter()
        BackgroundJob(lambda i: arrays[i].max(), range(len(arrays))).wait()
        seconds.append(time.perf_counter() - began)
    return 1e-9 * sum(array.nbytes for array in arrays) / min(seconds)


def count(owner: type, method: str, stack: str, is_timed: bool, is_pass: bool) -> None:
    """A pass reads all of a stack's weights, for the tokens in its last argument."""
    plain = getattr(owner, method)

    def counted(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = plain(*arguments)
        counts[stack, "seconds"] += is_timed * (time.perf_counter() - began)
        counts[stack, "passes"] += is_pass
        counts[stack, "tokens"] += is_pass * len(arguments[-1])
        return result

    setattr(owner, method, counted)


def main() -> None:
    reuse_freed_memory()
    memory, peak = bandwidth(), max(product_rate(*shape) for shape in SHAPES)
    count(Int8Backbone, "encode", "encoder", is_timed=True, is_pass=True)
    count(Stepper, "finish", "decoder", is_timed=True, is_pass=False)
    count(Decoder, "step", "decoder", is_timed=False, is_pass=True)
    writer = load_writer()
    texts = openings(writer, read_corpus(Path(sys.argv[1])))
    search, backend = greedy(writer, "summary", shortlist=True), writer.backend.with_cache()
    writer.backend.generate(texts[:1], {"summary": search})

    def report(work: str, stack: str, articles: int) -> None:
        seconds, passes, tokens = (counts[stack, key] for key in ("seconds", "passes", "tokens"))
        giga = 1e-9 * WEIGHTS[stack] / seconds
        row = {"work": work, "seconds an article": seconds / articles}
        row |= {"passes an article": passes / articles, "tokens a pass": tokens / passes}
        row[f"% of {memory:.0f} GB/s"] = 100 * passes * giga / memory
        row[f"% of {peak:,.0f} GOP/s"] = 100 * 2 * tokens * giga / peak
        print(json.dumps(row), flush=True)
        counts.clear()

    counts.clear()
    backend.generate(texts, {"category": writer.searches["category"]})
    report("the encoder", "encoder", len(texts))
    batchings = {"one at a time": [[text] for text in texts[:4]], f"{len(texts)} at once": [texts]}
    searches = {"greedy": search, "greedy, with drafts": search, "beam 4": replace(search, beam=4)}
    for batching, batches in batchings.items():
        for name, own in searches.items():
            with drafts("drafts" in name):
                for batch in batches:
                    backend.generate(batch, {"summary": own})
            report(f"{batching}, {name}", "decoder", sum(map(len, batches)))


if __name__ == "__main__":
    main()
