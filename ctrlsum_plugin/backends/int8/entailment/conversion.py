"""From a Hugging Face RoBERTa that classifies pairs to the files that `Entailment` runs."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8.bert import Bert, check_supported
from ctrlsum_plugin.backends.int8.encoder import GRAPH, TOKENIZER, Unsupported
from ctrlsum_plugin.backends.int8.entailment.runtime import VERDICTS
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.weights import Weights

_INPUTS = {"ids": (np.int64, 2)}
# As an encoder's, its outliers sit in the same few units whatever the text.
_CALIBRATION = (
    ("The council voted on Tuesday, after a long debate, to close the old bridge.", "It is open."),
    ('"We don\'t know why," she said; it cost $4.5 million (12%) in 2019!', "It cost money"),
    ("Rain kept the ferries in port. Ann Reed, 41, lost a ticket.", "Reed Was Late For Work"),
)


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder` from the folder `name`, calling `next_step` after each of three steps."""
    source = Path(name)
    config = SimpleNamespace(**json.loads((source / "config.json").read_bytes()))
    check_supported(config)
    weights = Weights(source, "roberta.")
    labels = {label.lower(): int(row) for row, label in getattr(config, "id2label", {}).items()}
    if "classifier.out_proj.weight" not in weights or labels.keys() != set(VERDICTS):
        raise Unsupported(f"it is no RoBERTa with the labels {', '.join(VERDICTS)}")
    tokenizer = Tokenizer.from_file(str(source / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(config.max_position_embeddings - config.pad_token_id - 1)
    (folder / TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")
    next_step()
    # Built in memory, the float graph would be held four times over, beside a loaded writer.
    with TemporaryDirectory(dir=folder) as scratch:
        measuring = _Measuring(config, weights, Path(scratch, GRAPH))
        peaks = measuring.over([tokenizer.encode(*two).ids for two in _CALIBRATION])
    next_step()
    bert = Bert(config, weights, peaks)
    logits = bert.op("Gather", _logits(bert, weights), [labels[v] for v in VERDICTS], axis=2)
    (folder / GRAPH).write_bytes(bert.serialized(_INPUTS, [bert.op("LogSoftmax", logits)]))
    next_step()


def _logits(bert: Bert, weights: Mapping[str, NDArray]) -> str:
    """[1, 1, 3]. The head reads one token, so it costs little in float."""

    def dense(inputs: str, name: str) -> str:
        return bert.float_linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])

    inner = bert.op("Tanh", dense(bert.first_state("ids"), "classifier.dense"))
    return dense(inner, "classifier.out_proj")


class _Measuring(Bert):
    """The model in float, which tells how large the inputs of its linear layers get."""

    def __init__(self, config: Any, weights: Mapping[str, NDArray], path: Path) -> None:
        super().__init__(config, weights, {}, path)
        self._largest: dict[str, str] = {}

    def over(self, texts: list[list[int]]) -> dict[str, NDArray]:
        self.first_state("ids")
        self.save(_INPUTS, list(self._largest.values()))
        session = open_session(str(self._path))
        runs = [session.run(None, {"ids": np.array([ids], np.int64)}) for ids in texts]
        return {name: np.max(found, 0) for name, *found in zip(self._largest, *runs, strict=True)}

    def _linear(self, inputs: str, weight: NDArray, bias: NDArray, name: str) -> str:
        self._largest[name] = self.op("ReduceMax", self.op("Abs", inputs), [0, 1], keepdims=0)
        return self.float_linear(inputs, weight, bias)
