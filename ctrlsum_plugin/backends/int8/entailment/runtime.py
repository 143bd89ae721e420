"""Run a converted entailment model, one pair of texts to a call, on every core."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.deberta import LINEARS, DebertaConfig, distance_buckets, layer_norm
from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.cache import cached_conversion
from ctrlsum_plugin.backends.int8.encoder import TOKENIZER
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import BackgroundJob
from ctrlsum_plugin.core.errors import InputError

CONFIG, WORDS, OUTER_WEIGHTS, LAYER = "shape.json", "words.npy", "ends.npz", "layer{}.onnx"
_CACHED_VECTORS = 1 << 13

Adapters = Mapping[str, NDArray]
"""One layer's LoRA weights: `{linear}.down` [inputs, rank] and `{linear}.up` [rank, outputs]."""


class Pair(NamedTuple):
    ids: list[int]
    """The tokens of a premise and then of a claim."""
    claim_start: int

    @property
    def rows(self) -> list[int]:
        """The positions of [CLS] and of the claim's tokens. The last layer computes no others."""
        return [0, *range(self.claim_start, len(self.ids))]


def open_entailment(source: Path, name: str) -> "EntailmentModel":
    """Open the model in the folder `source`, called `name` in messages. Its first use converts
    it."""
    try:
        return EntailmentModel(
            cached_conversion(str(source.resolve()), "entailment.conversion", name)
        )
    except UnsupportedModel as reason:
        raise InputError(f"cannot run the entailment model '{name}': {reason}") from reason


def pooler_fingerprint(pooler: NDArray) -> str:
    """Identify a model by its pooler's weights, which differ between any two training runs."""
    return hashlib.sha256(pooler.tobytes()).hexdigest()[:16]


class EntailmentModel:
    """Each pair has a call of its own, so its result does not depend on the other pairs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.shape = DebertaConfig(**json.loads((folder / CONFIG).read_bytes()))
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A literal "[SEP]" is text.
        self._tokenizer.encode_special_tokens = True
        self._words = np.load(folder / WORDS, mmap_mode="r")
        self._outer = dict(np.load(folder / OUTER_WEIGHTS))
        self.fingerprint = pooler_fingerprint(self._outer["pooler.weight"])
        self._vector = lru_cache(maxsize=_CACHED_VECTORS)(self._word_vector)

    def encode(self, premise: str, claim: str) -> Pair:
        encoding = self._tokenizer.encode(premise, claim)
        sides = encoding.sequence_ids
        return Pair(encoding.ids, sides.index(1) if 1 in sides else len(sides) - 1)

    def word_vectors(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors [N, D]: the mean embedding of each word's subwords. No layer is run."""
        return np.array(list(map(self._vector, words)), np.float32).reshape(-1, self.shape.width)

    def embedded(self, ids: Sequence[int]) -> NDArray[np.float32]:
        words = self._words[np.array([ids])].astype(np.float32)
        return layer_norm(words, self._outer["weight"], self._outer["bias"], self.shape.epsilon)

    def lower_states(self, pairs: Sequence[Pair], depth: int) -> list[NDArray]:
        """[T, D] for each pair, after the first `depth` layers."""
        return self._map_pairs(pairs, lambda pair: self._forward(pair, [{}] * depth))

    def layer_states(self, pairs: Sequence[Pair], depths: Sequence[int]) -> list[NDArray]:
        """[T, len(depths) * D] for each pair: its states at each of these depths, concatenated."""

        def work(pair: Pair) -> NDArray:
            states, inputs = [self.embedded(pair.ids)], self.layer_inputs(len(pair.ids))
            for layer in self._layers[: max(depths)]:
                states += layer.run(None, {"states": states[-1], **inputs})[:1]
            return np.concatenate([states[depth][0] for depth in depths], axis=1)

        return self._map_pairs(pairs, work)

    def final_states(self, pairs: Sequence[Pair], adapters: Sequence[Adapters]) -> list[NDArray]:
        """The final states [R, D] of each pair's `rows`. `adapters` belong to the last layers."""
        every = [*[dict[str, NDArray]()] * (self.shape.depth - len(adapters)), *adapters]
        return self._map_pairs(pairs, lambda pair: self._forward(pair, every))

    def verdicts(self, first: NDArray) -> NDArray:
        """The backbone's own logits of `NLI_LABELS`, from the first token's final state."""
        inner = self._outer["pooler.weight"] @ first + self._outer["pooler.bias"]
        inner = inner * (1 + np.array([math.erf(x) for x in inner / math.sqrt(2)], np.float32)) / 2
        return self._outer["verdicts.weight"] @ inner + self._outer["verdicts.bias"]

    def layer_inputs(self, length: int, rows: Sequence[int] = ()) -> dict[str, NDArray]:
        """A layer's inputs other than the states, with no adapter. Empty `rows` selects all."""
        picked = np.array(rows or range(length), np.int64)
        buckets = distance_buckets(self.shape, length)[picked].astype(np.int32)
        first, heads = buckets.min(), (self.shape.heads, 1, 1)
        inputs = {"rows": picked, "span": np.array([first, buckets.max() + 1], np.int64)}
        inputs["to_keys"] = np.tile(buckets - first, heads)
        inputs["to_rows"] = np.tile(np.ascontiguousarray(buckets.T) - first, heads)
        for linear in LINEARS:
            # An adapter of rank 0 adds nothing, and costs almost nothing.
            size_in, size_out = self.shape.sizes(linear)
            inputs[f"{linear}.down"] = np.zeros((size_in, 0), np.float32)
            inputs[f"{linear}.up"] = np.zeros((0, size_out), np.float32)
        return inputs

    @cached_property
    def _layers(self) -> list[Any]:
        paths = (self._folder / LAYER.format(number) for number in range(self.shape.depth))
        return [open_session(str(path)) for path in paths]

    def _word_vector(self, word: str) -> NDArray:
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        # A word with an unknown character must not be similar to any other.
        if not ids or self._tokenizer.token_to_id("[UNK]") in ids:
            return np.zeros(self.shape.width, np.float32)
        vector = self._words[ids].astype(np.float32).mean(0) - self._outer["mean_word"]
        return vector / max(np.linalg.norm(vector), np.float32(1e-12))

    def _forward(self, pair: Pair, adapters: Sequence[Adapters]) -> NDArray:
        states, inputs = self.embedded(pair.ids), self.layer_inputs(len(pair.ids))
        for layer, own in zip(self._layers, adapters, strict=False):
            if layer is self._layers[-1]:
                inputs = self.layer_inputs(len(pair.ids), pair.rows)
            states = layer.run(None, {"states": states, **inputs, **own})[0]
        return states[0].copy()

    def _map_pairs(self, pairs: Sequence[Pair], work: Callable[[Pair], NDArray]) -> list[NDArray]:
        results: dict[int, NDArray] = {}
        # The layers are loaded before the threads start, so that each does not load its own.
        if pairs and self._layers:
            longest_first = sorted(range(len(pairs)), key=lambda at: -len(pairs[at].ids))
            BackgroundJob(lambda at: results.update({at: work(pairs[at])}), longest_first).wait()
        return [results[at] for at in range(len(pairs))]
