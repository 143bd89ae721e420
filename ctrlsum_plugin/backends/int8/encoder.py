"""Run a converted encoder: a sentence at a time, on each core."""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.encoder import Encoding, Pieces, SentenceEncoder

GRAPH, TOKENIZER, FACTS = "model.onnx", "tokenizer.json", "encoder.json"
# A thread takes about this many tokens at a time.
_TASK_TOKENS = 96


class Unsupported(Exception):
    """The engine cannot run this encoder; the message says why."""


class Int8Encoder(SentenceEncoder):
    """Activations are scaled to 8 bits by their range in one call. With one sentence to a call,
    its vector depends on no other, to the last bit, and there is no padding."""

    def __init__(self, name: str, folder: Path) -> None:
        facts = json.loads((folder / FACTS).read_bytes())
        super().__init__(
            name=name,
            precision="int8",
            device="cpu",
            tokenizer=Tokenizer.from_file(str(folder / TOKENIZER)),
            **facts,
        )
        self._session = open_session(str(folder / GRAPH))
        self._pool = ThreadPoolExecutor(thread_count())

    def _start(self, pieces: Pieces, sentences: int, keep_states: bool) -> Callable[[], Encoding]:
        ends = pieces.sizes.cumsum()
        starts = ends - pieces.sizes
        totals = np.zeros((len(ends), self.dimension), np.float32)
        states = np.empty((len(pieces.ids) * keep_states, self.dimension), np.float32)

        def run(task: np.ndarray) -> None:
            for piece in task:
                tokens = slice(starts[piece], ends[piece])
                totals[piece], hidden = self._session.run(None, {"ids": pieces.ids[None, tokens]})
                if keep_states:
                    states[tokens] = hidden

        filled = pieces.sizes.nonzero()[0]
        tasks = np.split(filled, np.diff(ends[filled] // _TASK_TOKENS).nonzero()[0] + 1)
        results = self._pool.map(run, tasks)

        def wait() -> Encoding:
            list(results)
            sums = np.zeros((sentences, self.dimension), np.float32)
            np.add.at(sums, pieces.owners, totals)
            return pieces.encoding(sums, _unit(states[pieces.is_text]) if keep_states else None)

        return wait


def open_session(graph: str | bytes) -> onnxruntime.InferenceSession:
    """A session that computes in whichever thread calls it."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # The graph is written as it should run, and the runtime's fused LayerNorm is the slower one.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def thread_count() -> int:
    """`OMP_NUM_THREADS`, as for torch, or else the cores that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _unit(states: np.ndarray) -> np.ndarray:
    states /= np.sqrt(np.einsum("td,td->t", states, states)).clip(min=1e-12)[:, None]
    return states
