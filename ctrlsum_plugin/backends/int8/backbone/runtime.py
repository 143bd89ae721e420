"""A converted backbone, which a process loads once for all the models that adapt it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.cache import cached_conversion
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import BackgroundJob, thread_count
from ctrlsum_plugin.backends.pretrained import fetch

ENCODER, MEMORY, DECODER = "encoder.onnx", "memory.onnx", "decoder.onnx"
COMMON, RARE = "common.onnx", "rare.onnx"
_PRELOADED = ENCODER, DECODER, MEMORY, COMMON
WORDS, RARE_WORDS, METADATA = "words.npy", "rare.npy", "backbone.json"
SOURCE_INPUTS: dict[str, type] = {
    "source_keys": np.int8,
    "source_values": np.int8,
    "key_scales": np.float32,
    "value_scales": np.float32,
    "value_means": np.float32,
}
"""The cross-attention inputs of each decoder layer."""
# Raise this whenever the conversion changes.
_VERSION = 4
# A decoder step is too little work to share among more threads than this.
_MAX_THREADS = 8

Adapters = dict[str, NDArray]
"""The LoRA weights of one output, as inputs of the decoder's graph."""

_opened: "WeakValueDictionary[tuple[Path, int], Int8Backbone]" = WeakValueDictionary()
_opening = Lock()


def open_backbone(name: str, revision: str = "") -> "Int8Backbone":
    """Open a Hugging Face model, by name or folder. Its first use downloads and converts it."""
    source = fetch(name, revision).resolve()
    folder = cached_conversion(str(source), "backbone.conversion", name, _VERSION)
    key = folder, (folder / METADATA).stat().st_mtime_ns
    with _opening:
        return _opened.get(key) or _opened.setdefault(key, Int8Backbone(folder))


class Int8Backbone:
    """Any number of threads may use it at once."""

    def __init__(self, folder: Path) -> None:
        metadata = json.loads((folder / METADATA).read_bytes())
        self._adaptable: dict[str, list[int]] = metadata["adaptable"]
        self.positions: int | None = metadata["positions"]
        """The decoder's maximum length, if it has one."""
        self.common: int = metadata["common"]
        """The ids below this are the frequent tokens: BART and T5 number tokens by frequency."""
        self._words, self._rare = (np.load(folder / n, mmap_mode="r") for n in (WORDS, RARE_WORDS))
        self._folder, self._loading = folder, {name: Lock() for name in (*_PRELOADED, RARE)}
        self.sessions: dict[str, Any] = {}

    def preload(self) -> None:
        """Begin to load, in the background, the graphs that every text needs."""
        BackgroundJob(lambda i: self.session(_PRELOADED[i]), range(len(_PRELOADED)))

    def session(self, graph: str) -> Any:
        """A graph is loaded at its first use, so one that is never needed costs nothing."""
        if graph not in self.sessions:
            with self._loading[graph]:
                if graph not in self.sessions:
                    threads = min(thread_count(), _MAX_THREADS)
                    self.sessions[graph] = open_session(str(self._folder / graph), threads)
        return self.sessions[graph]

    def embedded(self, ids: NDArray) -> NDArray:
        return np.asarray(self._words[ids], np.float32)

    def encode(self, ids: Sequence[int]) -> NDArray:
        """A document's states [S, D]."""
        embedded = self.embedded(np.array(ids))
        return np.array(self.session(ENCODER).run(None, {"embedded": embedded})[0])

    def logits(self, states: NDArray, common_only: bool = False) -> NDArray:
        """[N, V] or [N, `common`], from the decoder's states [N, D]."""
        graphs = [COMMON] if common_only or not len(self._rare) else [COMMON, RARE]
        return np.hstack([self.session(name).run(None, {"states": states})[0] for name in graphs])

    def rare_rows(self, ids: NDArray) -> tuple[NDArray, NDArray]:
        """The weights [ids, D] and biases that give the logits of a few ids that are not common."""
        rows = np.asarray(self._rare[ids - self.common], np.float32)
        return rows[:, :-1], rows[:, -1]

    def adapters(self, pairs: Mapping[str, tuple[NDArray, NDArray]]) -> Adapters:
        """Build the decoder's LoRA inputs from each layer's A [rank, inputs] and B [outputs, rank].

        A layer with no adapter gets one of rank 0, which costs almost nothing.
        """
        if others := pairs.keys() - self._adaptable.keys():
            raise UnsupportedModel(f"it has an adapter on {min(others)}")
        inputs = {}
        for i, (name, (rows, columns)) in enumerate(self._adaptable.items()):
            down, up = pairs.get(name) or (np.zeros((0, columns)), np.zeros((rows, 0)))
            if (len(up), down.shape[1]) != (rows, columns):
                raise ValueError(f"the adapter of {name} is of another size")
            inputs[f"down{i}"] = np.ascontiguousarray(down.T, np.float32)
            inputs[f"up{i}"] = np.ascontiguousarray(up.T, np.float32)
        return inputs
