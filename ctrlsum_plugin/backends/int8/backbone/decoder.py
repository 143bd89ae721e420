"""Run a backbone's decoder over trees of tokens: beams that branch, or a draft to be verified.

No token's result depends on the other documents in its batch.
"""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8.backbone.runtime import (
    DECODER,
    MEMORY,
    SOURCE_INPUTS,
    Adapters,
    Int8Backbone,
)
from ctrlsum_plugin.core.errors import InputError

# Keys and values are padded to whole SIMD registers, so that more padding only adds zeros to the
# same sums, and does not change their rounding.
_LANES = 16
_TOKEN_AXES = {"source_keys": 2, "source_values": 1}

Path = tuple[int, ...]
"""A node of the search tree: all the ids that the decoder has read, up to and including it."""


class CrossAttentionCache:
    """The encoder-side keys and values of a batch, which several decoders may use in turn."""

    def __init__(self, backbone: Int8Backbone, states: Sequence[NDArray]) -> None:
        """`states` holds the encoder's output [S, D] for each document."""
        width = _round_up_to_lanes(max(map(len, states)))
        self.order = np.arange(len(states))
        """The document in each row. A decoder moves finished documents to the end."""
        is_padding = np.arange(width) >= np.c_[list(map(len, states))]
        self.inputs = {"padding": np.where(is_padding, np.float32(-np.inf), 0)[:, None, None]}
        for row, own in enumerate(states):
            kept = backbone.session(MEMORY).run(None, {"states": own})
            self.depth = len(kept) // len(SOURCE_INPUTS)
            self.heads, self.head_size, _ = kept[0].shape
            names = product(range(self.depth), SOURCE_INPUTS)
            for (layer, name), array in zip(names, kept, strict=True):
                if not row:
                    shape = list(array.shape)
                    if name in _TOKEN_AXES:
                        shape[_TOKEN_AXES[name]] = width
                    self.inputs[f"{name}{layer}"] = np.zeros((len(states), *shape), array.dtype)
                self.inputs[f"{name}{layer}"][row, :, : array.shape[1], : array.shape[2]] = array


class Decoder:
    """Decodes one output for a batch of documents.

    Beams share most of their prefix, so a document has one key-value cache. A slot holds one
    token's keys and values for all the beams that descend from it, and is reused once none does.
    """

    def __init__(
        self, backbone: Int8Backbone, sources: CrossAttentionCache, adapters: Adapters
    ) -> None:
        self._session, self._positions = backbone.session(DECODER), backbone.positions
        self._sources, self._active = sources, len(sources.order)
        shape = (self._active, sources.heads, 0, sources.head_size)
        self._cache = {
            f"own_{kind}{layer}": np.zeros(shape, np.float32)
            for layer in range(sources.depth)
            for kind in ("keys", "values")
        }
        self._slots: list[dict[Path, list[int]]] = [{} for _ in sources.order]
        """For each document, the slots along each path of the last step."""
        self._binding = self._session.io_binding()
        self._states, *self._written = (output.name for output in self._session.get_outputs())
        self._bind(adapters)

    def step(self, paths: Mapping[int, Sequence[Path]], embedded: NDArray) -> NDArray:
        """Feed the last token of each path, given as `embedded` [N, D], and return the states [N,
        D].

        `paths` is keyed by document, and a document that is left out is finished. Each path is a
        single token, or extends a path of the last step or an earlier path of this step.
        """
        slots = [own for i in paths for own in self._assign_slots(i, paths[i])]
        positions = np.array(list(map(len, slots))) - 1
        if self._positions and positions.max() >= self._positions:
            room = self._positions
            raise InputError(f"this backbone has room for {room} tokens; ask for a shorter output")
        newest = np.array([own[-1] for own in slots])
        width = self._resize([*paths], newest.max() + 1)

        counts, heads = list(map(len, paths.values())), np.arange(self._sources.heads)
        rows = np.argsort(self._sources.order)[[*paths]].repeat(counts)
        ranks = np.concatenate(list(map(np.arange, counts)))
        # Padding attends to the first slot, so that its softmax is defined.
        ages = np.full((len(paths), max(counts), width), -1)
        ages[..., 0] = 0
        for row, rank, own in zip(rows, ranks, slots, strict=True):
            ages[row, rank, 0] = -1
            ages[row, rank, own] = np.arange(len(own))[::-1]
        tokens = np.zeros(ages.shape[:2], np.int64)
        tokens[rows, ranks] = np.arange(len(slots))
        inputs = {
            "embedded": embedded,
            "positions": positions,
            "ages": ages,
            "slots": np.dstack(np.broadcast_arrays(rows[:, None], heads, newest[:, None])),
            "padded": tokens[:, None] * len(heads) + heads[:, None],
            "packed": (rows[:, None] * len(heads) + heads) * max(counts) + ranks[:, None],
        }
        self._bind(inputs)
        states = np.empty_like(embedded)
        self._bind_output(self._states, states)
        self._session.run_with_iobinding(self._binding)
        return states

    def _assign_slots(self, document: int, paths: Sequence[Path]) -> list[list[int]]:
        """Give each new token the first slot that none of the paths uses."""
        before, now = self._slots[document], dict[Path, list[int]]()
        used = {slot for path in paths for slot in before.get(path[:-1], ())}
        free = (slot for slot in range(len(used) + len(paths)) if slot not in used)
        for path in paths:
            parent = (now.get(path[:-1]) or before[path[:-1]]) if path[:-1] else []
            now[path] = [*parent, next(free)]
        self._slots[document] = now
        return [now[path] for path in paths]

    def _resize(self, documents: Sequence[int], slots: int) -> int:
        """Drop all but `documents`, grow the cache to at least `slots`, and return its size."""
        sources, width = self._sources, self._cache["own_keys0"].shape[2]
        if slots <= width and len(documents) == self._active:
            return width
        # The last active row is swapped with a finished one, so that no other row moves.
        for row in np.flatnonzero(~np.isin(sources.order[: self._active], documents))[::-1]:
            self._active = last = self._active - 1
            for kept in (sources.order, *sources.inputs.values()) * (row != last).item():
                kept[row], kept[last] = kept[last], kept[row].copy()
            for kept in self._cache.values():
                kept[row] = kept[last]
        more = max(_round_up_to_lanes(slots) - width, 0)
        for (name, kept), output in zip(self._cache.items(), self._written, strict=False):
            kept = kept[: self._active]
            self._cache[name] = np.pad(kept, [(0, 0), (0, 0), (0, more), (0, 0)]) if more else kept
            # The output is bound to the input's memory, so the graph writes only the new slots.
            self._bind({name: self._cache[name]})
            self._bind_output(output, self._cache[name])
        self._bind({name: kept[: self._active] for name, kept in sources.inputs.items()})
        return width + more

    def _bind(self, inputs: Mapping[str, NDArray]) -> None:
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, np.ascontiguousarray(array))

    def _bind_output(self, name: str, array: NDArray) -> None:
        self._binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)


def _round_up_to_lanes(size: int) -> int:
    return -(-size // _LANES) * _LANES
