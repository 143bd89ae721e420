"""Run a converted cross-encoder, which scores how well a text answers a question."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.cache import cached_conversion
from ctrlsum_plugin.backends.int8.encoder import GRAPH, TOKENIZER
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import in_parallel
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.errors import InputError


def open_reranker(name: str) -> "Reranker":
    """Open a Hugging Face BERT with one output, by name or folder. Its first use converts it."""
    try:
        return Reranker(cached_conversion(str(fetch(name).resolve()), "reranker_conversion", name))
    except UnsupportedModel as reason:
        raise InputError(f"cannot run the reranker '{name}': {reason}") from reason


def pair_inputs(tokenizer: Tokenizer, question: str, text: str) -> dict[str, NDArray]:
    pair = tokenizer.encode(question, text)
    return {"ids": np.array([pair.ids], np.int64), "segments": np.array([pair.type_ids], np.int64)}


class Reranker:
    """Each pair has a call of its own, so its score does not depend on the other texts."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        # A literal "[SEP]" is text.
        self._tokenizer.encode_special_tokens = True
        self._session = open_session(str(folder / GRAPH))

    def scores(self, question: str, texts: Sequence[str]) -> NDArray:
        """The logit of each text. Whatever exceeds the model's window is truncated."""

        def score(text: str) -> float:
            inputs = pair_inputs(self._tokenizer, question, text)
            return float(self._session.run(None, inputs)[0].item())

        return np.array(in_parallel(score, texts))
