"""From a Hugging Face encoder to the files that `Int8Encoder` runs."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.bert import bert_graph, check_supported
from ctrlsum_plugin.backends.int8.encoder import GRAPH, METADATA, TOKENIZER, Int8Encoder
from ctrlsum_plugin.backends.torch_encoder import TorchEncoder

# Outliers occur in the same few channels whatever the text, so a little text finds them.
_CALIBRATION_TEXTS = (
    "The council voted on Tuesday, after a long debate, to close the old bridge.",
    '"We don\'t know why," she said; it cost $4.5 million (about 12%) in 2019!',
    "Results are shown in table 3 - see below?",
    "Yes.",
)
_VALIDATION_TEXTS = (
    "Rain kept the ferries in port until the evening.",
    "Anyone who has lost a ticket should write to the harbour office, which opens at 9.",
)
_MIN_COSINE = 0.97


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder`, calling `next_step` after each of three steps."""
    original = TorchEncoder(name, cpu=True, precision="fp32")
    check_supported(original.model.config)
    next_step()
    weights = {key: value.numpy() for key, value in original.model.state_dict().items()}
    (folder / GRAPH).write_bytes(bert_graph(original.model.config, weights, _abs_max(original)))
    (folder / TOKENIZER).write_text(original.tokenizer.to_str(), encoding="utf-8")
    metadata = {key: getattr(original, key) for key in ("dimension", "fingerprint", "unknown_id")}
    (folder / METADATA).write_text(json.dumps(metadata), encoding="utf-8")
    next_step()
    true, found = (
        torch.from_numpy(model.encode(_VALIDATION_TEXTS).vectors)
        for model in (original, Int8Encoder(name, folder))
    )
    cosine = float(torch.cosine_similarity(true, found).min())
    if not cosine >= _MIN_COSINE:
        raise UnsupportedModel(f"its vectors would have a cosine of {cosine:.2f} to the true ones")
    next_step()


def _abs_max(encoder: TorchEncoder) -> dict[str, np.ndarray]:
    """The largest magnitude of each input channel of each linear layer."""
    abs_max: dict[str, np.ndarray] = {}

    def observe(name: str, layer: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        largest = inputs[0].abs().flatten(0, -2).amax(dim=0).numpy()
        abs_max[name] = np.maximum(largest, abs_max.get(name, 0))

    hooks = [
        layer.register_forward_pre_hook(partial(observe, name))
        for name, layer in encoder.model.named_modules()
        if isinstance(layer, torch.nn.Linear)
    ]
    for sentence in _CALIBRATION_TEXTS:
        encoder.encode([sentence])
    for hook in hooks:
        hook.remove()
    return abs_max
