"""Run a converted backbone. No document's result depends on the others in its batch."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8.cache import converted
from ctrlsum_plugin.backends.int8.encoder import Unsupported
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import thread_count
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.core.errors import InputError

ENCODER, DECODER, WORDS, FACTS = "encoder.onnx", "decoder.onnx", "words.npy", "backbone.json"
# A step of the decoder is too little work to share among more.
_MOST_THREADS = 8
# Sources and histories are padded to whole vector registers, so that padding only adds zeros to
# the same sums.
_LANES = 16

Adapters = dict[str, NDArray]
"""The decoder's inputs for one output."""


def open_backbone(name: str, revision: str = "") -> "Int8Backbone":
    """A Hugging Face model, by name or folder. Its first use downloads and converts it."""
    source = fetch(name, revision).resolve()
    return Int8Backbone(converted(str(source), "backbone.conversion", name))


class Int8Backbone:
    def __init__(self, folder: Path) -> None:
        facts = json.loads((folder / FACTS).read_bytes())
        self._adaptable: list[dict[str, list[int]]] = facts["adaptable"]
        self.positions: int | None = facts["positions"]
        """The most tokens that the decoder can read, if it has a bound."""
        self._words = np.load(folder / WORDS, mmap_mode="r")
        threads = min(thread_count(), _MOST_THREADS)
        self.encoder = open_session(str(folder / ENCODER), threads)
        self.decoder = open_session(str(folder / DECODER), threads)

    def embedded(self, ids: NDArray) -> NDArray:
        return np.asarray(self._words[ids], np.float32)

    def adapters(self, pairs: Mapping[str, tuple[NDArray, NDArray]]) -> Adapters:
        """From A [rank, inputs] and B [outputs, rank], by the name of the layer that they add to.

        A layer that has none gets one of rank 0, which costs next to nothing.
        """
        if others := pairs.keys() - {name for layers in self._adaptable for name in layers}:
            raise Unsupported(f"it has an adapter on {min(others)}")
        inputs = {}
        for i, layers in enumerate(self._adaptable):
            ups, downs = [], []
            for name, (rows, columns) in layers.items():
                down, up = pairs.get(name) or (np.zeros((0, columns)), np.zeros((rows, 0)))
                if (len(up), down.shape[1]) != (rows, columns):
                    raise ValueError(f"the adapter of {name} is of another size")
                downs.append(down.T)
                ups.append(up.T)
            inputs[f"down{i}"] = np.ascontiguousarray(np.hstack(downs), np.float32)
            inputs[f"up{i}"] = _block_diagonal(ups)
        return inputs


class Sources:
    """Documents that have been through the encoder, for any number of decoders in turn."""

    def __init__(self, backbone: Int8Backbone, documents: Sequence[Sequence[int]]) -> None:
        width = _whole_registers(max(map(len, documents)))
        self.order = np.arange(len(documents))
        """The document in each row. A decoder moves those that are done to the end."""
        self.states: list[NDArray] = []
        """Each document's, [S, D]."""
        self.inputs: dict[str, NDArray] = {}
        for row, ids in enumerate(documents):
            embedded = backbone.embedded(np.array([ids]))
            states, *kept = backbone.encoder.run(None, {"embedded": embedded})
            self.states.append(states[0].copy())
            self.depth, (self.heads, self.head_size) = len(kept) // 3, kept[0].shape[2:]
            for name, own in _decoder_inputs(kept, width):
                if not row:
                    self.inputs[name] = np.empty((len(documents), *own.shape), own.dtype)
                self.inputs[name][row] = own


def _decoder_inputs(kept: Sequence[NDArray], width: int) -> Iterator[tuple[str, NDArray]]:
    """A document's, padded to `width`, from the encoder's keys and values."""
    length = len(kept[0])
    yield "padding", np.where(np.arange(width) < length, 0, np.float32(-np.inf))[None, None]
    for layer in range(len(kept) // 3):
        levels, scales, means = kept[3 * layer : 3 * layer + 3]
        padded = np.pad(levels, [(0, width - length), (0, 0), (0, 0), (0, 0)])
        yield f"source_keys{layer}", padded[:, 0].transpose(1, 2, 0)
        yield f"source_values{layer}", padded[:, 1].swapaxes(0, 1)
        yield f"key_scales{layer}", scales[0, 0, :, None]
        yield f"value_scales{layer}", scales[0, 1, :, None]
        yield f"value_means{layer}", means[0, 1, :, None]


class Decoder:
    """Writes one output, with K beams for each document.

    Beams share most of their past. So a document has one history, in which a slot holds a token's
    keys and values for all beams that descend from it, and is used again once none does.
    """

    def __init__(
        self, backbone: Int8Backbone, sources: Sources, adapters: Adapters, beams: int
    ) -> None:
        self._session, self._sources, self._adapters = backbone.decoder, sources, adapters
        self._positions = backbone.positions
        shapes = {"keys": (sources.head_size, _LANES), "values": (_LANES, sources.head_size)}
        self._history = {
            f"own_{kind}{layer}": np.zeros((len(sources.order), sources.heads, *shape), np.float32)
            for kind, shape in shapes.items()
            for layer in range(sources.depth)
        }
        self._paths = np.zeros((len(sources.order), beams, 0), np.int64)
        """[documents, K, steps]: the slots of each beam's tokens."""
        self._live = len(sources.order)

    def step(self, documents: NDArray, parents: NDArray, embedded: NDArray) -> NDArray:
        """The probabilities [B, K, V] after reading `embedded` [B, K, D].

        `documents` [B], ascending, are those that go on, and `parents` [B, K] are the beams of the
        step before that these continue.
        """
        self._retire_all_but(documents)
        order = self._sources.order[: self._live]
        places = np.searchsorted(documents, order)
        paths = self._paths[order[:, None], parents[places]]
        count, beams, steps = paths.shape
        if steps == self._positions:
            raise InputError(f"this backbone has room for {steps} tokens; ask for a shorter output")
        rows, slots = np.arange(count)[:, None], self._free_slots(paths)

        ages = np.full((count, beams, beams + self._width), -1)
        ages[:, range(beams), range(beams)] = 0
        np.put_along_axis(ages, beams + paths, np.arange(steps, 0, -1), axis=2)
        inputs = {
            name: kept[:count] for name, kept in (self._sources.inputs | self._history).items()
        }
        inputs |= {"embedded": embedded[places], "position": np.array([steps]), "ages": ages}
        probabilities, *written = self._session.run(None, inputs | self._adapters)

        for layer in range(self._sources.depth):
            keys, values = (new.swapaxes(1, 2) for new in written[2 * layer : 2 * layer + 2])
            self._history[f"own_keys{layer}"][rows, :, :, slots] = keys
            self._history[f"own_values{layer}"][rows, :, slots] = values
        self._paths = np.empty((len(self._paths), beams, steps + 1), np.int64)
        self._paths[order] = np.dstack([paths, slots])
        in_order: NDArray = probabilities[np.argsort(order)]
        return in_order

    @property
    def _width(self) -> int:
        return int(self._history["own_keys0"].shape[3])

    def _retire_all_but(self, documents: NDArray) -> None:
        """The last live row takes the place of one that is done, so that the rest stay put."""
        sources = self._sources
        for row in np.flatnonzero(~np.isin(sources.order[: self._live], documents))[::-1]:
            self._live = last = self._live - 1
            if row != last:
                _swap([sources.order, *sources.inputs.values()], row, last)
                for kept in self._history.values():
                    kept[row] = kept[last]

    def _free_slots(self, paths: NDArray) -> NDArray:
        """[B, K]: each document's first slots that none of `paths` [B, K, steps] goes through."""
        count, beams, _ = paths.shape
        is_used = np.zeros((count, self._width + beams), bool)
        np.put_along_axis(is_used, paths.reshape(count, -1), True, axis=1)
        slots = np.argsort(is_used, axis=1, kind="stable")[:, :beams]
        if (more := _whole_registers(slots.max() + 1) - self._width) > 0:
            for name, kept in self._history.items():
                widths = [(0, more * (axis == (3 if "keys" in name else 2))) for axis in range(4)]
                self._history[name] = np.pad(kept[:count], widths)
        return slots


def _swap(arrays: Iterable[NDArray], first: int, second: int) -> None:
    for array in arrays:
        array[first], array[second] = array[second], array[first].copy()


def _whole_registers(size: int) -> int:
    return -(-size // _LANES) * _LANES


def _block_diagonal(blocks: Sequence[NDArray]) -> NDArray:
    whole = np.zeros(np.sum([block.shape for block in blocks], axis=0), np.float32)
    row = column = 0
    for block in blocks:
        whole[row : (row := row + len(block)), column : (column := column + block.shape[1])] = block
    return whole
