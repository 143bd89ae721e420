"""Run a converted encoder: a sentence at a time, on each core."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder, TokenWindows
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import BackgroundJob

GRAPH, TOKENIZER, FACTS = "model.onnx", "tokenizer.json", "encoder.json"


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

    def _start(
        self, pieces: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        bounds = np.concatenate([[0], pieces.sizes.cumsum()])
        rows = np.concatenate([[0], pieces.is_text.cumsum()])[bounds]
        totals = np.zeros((len(pieces.sizes), self.dimension), np.float32)
        states = np.empty((rows[-1], self.dimension), np.float32) if keep_states else None

        def run(piece: int) -> None:
            tokens = slice(bounds[piece], bounds[piece + 1])
            totals[piece], hidden = self._session.run(None, {"ids": pieces.ids[None, tokens]})
            # The graph's own sum will do where every token counts alike.
            if pieces.pooling == "max" or (pieces.weights[tokens] != 1).any():
                totals[piece] = pieces.pooled(hidden[0], tokens)
            if states is not None:
                states[rows[piece] : rows[piece + 1]] = _unit(hidden[0, pieces.is_text[tokens]])

        # The longest go first, so that the threads finish together.
        job = BackgroundJob(run, pieces.longest_first().tolist())

        def wait() -> Encoding:
            job.wait()
            return pieces.encoding(totals, sentences, states)

        return wait


def _unit(states: np.ndarray) -> np.ndarray:
    return states / np.linalg.norm(states, axis=1, keepdims=True).clip(min=1e-12)
