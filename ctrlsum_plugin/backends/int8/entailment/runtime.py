"""Run a converted entailment model: a pair of texts at a time, on each core."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8.cache import converted
from ctrlsum_plugin.backends.int8.encoder import GRAPH, TOKENIZER, Unsupported
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import Job
from ctrlsum_plugin.backends.pretrained import fetch, is_whole
from ctrlsum_plugin.core.errors import InputError

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
VERDICTS = ("entailment", "neutral", "contradiction")


def model_name() -> str:
    """`CTRLSUM_CHECKER` names a copy of the model, for use with no network."""
    return os.environ.get("CTRLSUM_CHECKER") or MODEL


class Entailment:
    """With one pair to a call, its verdict depends on no other, to the last bit."""

    def __init__(self, name: str) -> None:
        if name != MODEL and not is_whole(Path(name), weights=True):
            raise InputError(
                f"CTRLSUM_CHECKER: {name} holds no model; fill it with "
                f"`hf download {MODEL} --local-dir {name}`"
            )
        try:
            folder = converted(str(fetch(name).resolve()), "entailment.conversion", name)
        except Unsupported as reason:
            raise InputError(f"cannot run the entailment model '{name}': {reason}") from reason
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        # A literal "</s>" is text.
        self._tokenizer.encode_special_tokens = True
        self._session = open_session(str(folder / GRAPH))
        self.tokens = 0
        """How many it has read."""

    def judge(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """[pairs, VERDICTS]: log-probabilities, for each premise and claim."""
        ids = [np.array([self._tokenizer.encode(*pair).ids], np.int64) for pair in pairs]
        self.tokens += sum(row.size for row in ids)
        verdicts = np.empty((len(pairs), len(VERDICTS)), np.float32)

        def run(at: int) -> None:
            verdicts[at] = self._session.run(None, {"ids": ids[at]})[0][0, 0]

        Job(run, sorted(range(len(ids)), key=lambda at: -ids[at].size)).wait()
        return verdicts
