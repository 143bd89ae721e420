"""`--encoder none`: a folder of words alone, which costs a fiftieth as much to prepare."""

from collections.abc import Callable, Sequence

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder, TokenWindows
from ctrlsum_plugin.extraction.store import NO_ENCODER


class NoEncoder(SentenceEncoder):
    """Every sentence has no tokens, and the vector [0]."""

    def __init__(self) -> None:
        super().__init__(NO_ENCODER, 1, NO_ENCODER, "fp32", "cpu", Tokenizer(WordLevel()), None)

    def start(
        self, sentences: Sequence[str], *, keep_states: bool = False
    ) -> Callable[[], Encoding]:
        count = len(sentences)
        return lambda: Encoding(np.zeros((count, 1), np.float32), None, np.zeros(count, np.intp))

    def _start(
        self, pieces: TokenWindows, sentences: int, keep_states: bool
    ) -> Callable[[], Encoding]:
        return self.start([""] * sentences)
