"""Run a converted encoder, one sentence to a call, on every core."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder, TokenWindows
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import BackgroundJob

GRAPH, TOKENIZER, METADATA = "model.onnx", "tokenizer.json", "encoder.json"


class Int8Encoder(SentenceEncoder):
    """Activations are quantized by their range within one call. With one sentence to a call, its
    vector is bit-identical whatever else is encoded, and no padding is needed."""

    def __init__(self, name: str, folder: Path) -> None:
        metadata = json.loads((folder / METADATA).read_bytes())
        super().__init__(
            name=name,
            precision="int8",
            device="cpu",
            tokenizer=Tokenizer.from_file(str(folder / TOKENIZER)),
            **metadata,
        )
        self._session = open_session(str(folder / GRAPH))

    def _start(
        self, windows: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        bounds = np.concatenate([[0], windows.sizes.cumsum()])
        rows = np.concatenate([[0], windows.is_text.cumsum()])[bounds]
        totals = np.zeros((len(windows.sizes), self.dimension), np.float32)
        states = np.empty((rows[-1], self.dimension), np.float32) if keep_states else None

        def run(window: int) -> None:
            tokens = slice(bounds[window], bounds[window + 1])
            totals[window], hidden = self._session.run(None, {"ids": windows.ids[None, tokens]})
            # The graph's own sum serves unless the pooling weighs tokens differently.
            if windows.pooling == "max" or (windows.weights[tokens] != 1).any():
                totals[window] = windows.pooled(hidden[0], tokens)
            if states is not None:
                states[rows[window] : rows[window + 1]] = _unit(hidden[0, windows.is_text[tokens]])

        # The longest go first, so that the threads finish together.
        job = BackgroundJob(run, windows.longest_first().tolist())

        def wait() -> Encoding:
            job.wait()
            return windows.encoding(totals, sentences, states)

        return wait


def _unit(states: np.ndarray) -> np.ndarray:
    return states / np.linalg.norm(states, axis=1, keepdims=True).clip(min=1e-12)
