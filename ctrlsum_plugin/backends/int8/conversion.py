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
from ctrlsum_plugin.backends.int8.encoder import FACTS, GRAPH, TOKENIZER, Int8Encoder
from ctrlsum_plugin.backends.torch_encoder import TorchEncoder

# An encoder's outliers sit in the same few units whatever the text, so a little text finds them.
_CALIBRATION = (
    "The council voted on Tuesday, after a long debate, to close the old bridge.",
    '"We don\'t know why," she said; it cost $4.5 million (about 12%) in 2019!',
    "Results are shown in table 3 - see below?",
    "Yes.",
)
_TRIAL = (
    "Rain kept the ferries in port until the evening.",
    "Anyone who has lost a ticket should write to the harbour office, which opens at 9.",
)
_LEAST_COSINE = 0.97


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder`, calling `next_step` after each of three steps."""
    original = TorchEncoder(name, cpu=True, precision="fp32")
    check_supported(original.model.config)
    next_step()
    weights = {key: value.numpy() for key, value in original.model.state_dict().items()}
    (folder / GRAPH).write_bytes(bert_graph(original.model.config, weights, _peaks(original)))
    (folder / TOKENIZER).write_text(original.tokenizer.to_str(), encoding="utf-8")
    facts = {key: getattr(original, key) for key in ("dimension", "fingerprint", "unknown_id")}
    (folder / FACTS).write_text(json.dumps(facts), encoding="utf-8")
    next_step()
    true, found = (
        torch.from_numpy(model.encode(_TRIAL).vectors)
        for model in (original, Int8Encoder(name, folder))
    )
    cosine = float(torch.cosine_similarity(true, found).min())
    if not cosine >= _LEAST_COSINE:
        raise UnsupportedModel(f"its vectors would have a cosine of {cosine:.2f} to the true ones")
    next_step()


def _peaks(encoder: TorchEncoder) -> dict[str, np.ndarray]:
    """The largest size of each input of each linear layer."""
    peaks: dict[str, np.ndarray] = {}

    def note(name: str, layer: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        largest = inputs[0].abs().flatten(0, -2).amax(dim=0).numpy()
        peaks[name] = np.maximum(largest, peaks.get(name, 0))

    hooks = [
        layer.register_forward_pre_hook(partial(note, name))
        for name, layer in encoder.model.named_modules()
        if isinstance(layer, torch.nn.Linear)
    ]
    for sentence in _CALIBRATION:
        encoder.encode([sentence])
    for hook in hooks:
        hook.remove()
    return peaks
