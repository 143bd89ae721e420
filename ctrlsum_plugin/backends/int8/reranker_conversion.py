"""From a Hugging Face cross-encoder to the files that `Reranker` runs, with no torch."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.bert import BertGraph, check_supported
from ctrlsum_plugin.backends.int8.encoder import GRAPH, TOKENIZER
from ctrlsum_plugin.backends.int8.reranker import pair_inputs
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.weights import Weights
from ctrlsum_plugin.core.errors import one_line

# Outliers occur in the same few channels whatever the text, so a little text finds them.
_CALIBRATION_TEXTS = (
    ("When was the vote?", "The council voted on Tuesday, after a debate, to close the bridge."),
    ("the cost", '"We don\'t know why," she said; it cost $4.5 million (about 12%) in 2019!'),
    ("Who lost a ticket, and why?", "Ann: Rain kept the ferries in port. Tom: Yes."),
)
_INPUTS = dict.fromkeys(("ids", "segments"), (np.int64, 2))


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder` from the folder `name`, calling `next_step` after each of three steps."""
    try:
        config = SimpleNamespace(**json.loads(Path(name, "config.json").read_bytes()))
        check_supported(config)
        tokenizer = Tokenizer.from_buffer(Path(name, TOKENIZER).read_bytes())
        weights = Weights(Path(name), "bert.")
        if "classifier.bias" not in weights or weights["classifier.bias"].shape != (1,):
            raise UnsupportedModel("it is not a BERT cross-encoder with one output")
        observer = BertGraph(config, weights, None)
        observer.cls_state(*_INPUTS)
    except (OSError, ValueError, KeyError, AttributeError, SafetensorError) as error:
        raise UnsupportedModel(f"it is damaged ({one_line(error)}); download it again") from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(config.max_position_embeddings)
    (folder / TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")
    next_step()
    session = open_session(observer.serialized(_INPUTS, list(observer.observed.values())))
    runs = [session.run(None, pair_inputs(tokenizer, *pair)) for pair in _CALIBRATION_TEXTS]
    abs_max = {
        layer: np.max(found, 0) for layer, *found in zip(observer.observed, *runs, strict=True)
    }
    next_step()
    (folder / GRAPH).write_bytes(_classifier(BertGraph(config, weights, abs_max), weights))
    next_step()


def _classifier(bert: BertGraph, weights: Mapping[str, NDArray]) -> bytes:
    def dense(inputs: str, name: str) -> str:
        return bert.float_linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])

    pooled = bert.op("Tanh", dense(bert.cls_state(*_INPUTS), "pooler.dense"))
    return bert.serialized(_INPUTS, [dense(pooled, "classifier")])
