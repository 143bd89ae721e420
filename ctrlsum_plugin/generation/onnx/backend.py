"""The forward pass of `generation/pretrained/network.py`, on the int8 backbone."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.backbone.decoder import CrossAttentionCache, Decoder
from ctrlsum_plugin.backends.int8.backbone.runtime import open_backbone
from ctrlsum_plugin.backends.layers import log_softmax
from ctrlsum_plugin.core.batching import batches_of
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.backend import NBestLists
from ctrlsum_plugin.generation.beam import Search
from ctrlsum_plugin.generation.onnx.lookup import SourceLookup
from ctrlsum_plugin.generation.onnx.step import SearchState, Shortlist, Stepper
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.generation.pretrained.tfidf import tfidf_logits
from ctrlsum_plugin.generation.search import Candidate, Hypothesis, SearchConfig

# These limit a batch. A step reads all weights however few beams it has, but for BART-large
# each beam keeps some 5 MB of history, and each source token 25 kB.
_BATCH_TOKENS, _BATCH_BEAMS = 8192, 64
# The encoder's states of a text take up to 2 MB.
_TEXTS_KEPT = 64


class OnnxBackend:
    """Raises `UnsupportedModel` if only torch can run the model, and `KeyError` or `ValueError` if
    `weights`, those of its folder, do not fit it."""

    def __init__(
        self,
        config: PretrainedConfig,
        preprocessor: BackbonePreprocessor,
        weights: Mapping[str, NDArray],
    ) -> None:
        if config.train_backbone:
            raise UnsupportedModel("its whole backbone was tuned")
        self._config, self._preprocessor = config, preprocessor
        # It reads the tokenizer, so a wrong one is refused before the long download and conversion.
        preprocessor.count_tokens("")
        self._backbone = open_backbone(preprocessor.backbone, preprocessor.revision)
        self._backbone.preload()
        self._encoded: Callable[[tuple[int, ...]], NDArray] = self._backbone.encode
        self._adapters, self._length_embeddings, self._heads = {}, {}, {}
        for name in preprocessor.outputs:
            if name in LABELS:
                parts = ["attention.weight", "output.weight", "output.bias"]
                parts += ["bag.idf", "bag.weight", "bag.bias"] if config.bag_share else []
                self._heads[name] = [weights[f"heads.{name}.{part}"] for part in parts]
                continue
            pairs = _adapter_pairs(weights, name, config.alpha / config.rank)
            self._adapters[name] = self._backbone.adapters(pairs)
            if name in config.tuned(preprocessor.outputs):
                rows, scale = (weights[f"countdowns.{name}.{part}"] for part in ("weight", "scale"))
                self._length_embeddings[name] = rows * scale

    @property
    def limit(self) -> int:
        return self._preprocessor.limits["text"]

    def count_tokens(self, text: str) -> int:
        return self._preprocessor.count_tokens(text)

    def generate(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> NBestLists:
        sources = [self._preprocessor.encode(text, {}).source for text in texts]
        whole_ids = (
            list(map(self._preprocessor.whole_ids, wholes)) if self._config.bag_share else []
        )
        sizes = list(map(len, sources))
        beams = max((searches[name].beam for name in searches if name not in LABELS), default=1)
        order = sorted(range(len(texts)), key=lambda i: -sizes[i])
        nbest: NBestLists = {name: [[] for _ in texts] for name in searches}
        for batch in batches_of(order, sizes, _BATCH_TOKENS, max(1, _BATCH_BEAMS // beams)):
            own = ([ids[i] for i in batch] for ids in (sources, whole_ids or sources))
            for name, found in self._search(searches, *own).items():
                for i, ranked in zip(batch, found, strict=True):
                    nbest[name][i] = self._candidates(name, ranked)
        return nbest

    def generate_constrained(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        ids, banned = (
            self._preprocessor.encode(text, {}).source,
            self._preprocessor.bad_token_ids(text),
        )
        sources = CrossAttentionCache(self._backbone, [self._encoded(tuple(ids))])
        return self._candidates(output, self._decode(output, sources, [ids], search, banned)[0])

    def with_cache(self) -> "OnnxBackend":
        cached = copy(self)
        cached._encoded = lru_cache(_TEXTS_KEPT)(self._backbone.encode)
        return cached

    def _candidates(self, name: str, ranked: Sequence[Hypothesis]) -> list[Candidate]:
        decode = self._preprocessor.decode
        return [Candidate(decode(name, h.ids, ()), h.score, h.log_probabilities) for h in ranked]

    def _search(
        self,
        searches: Mapping[str, SearchConfig],
        ids: Sequence[Sequence[int]],
        wholes: Sequence[Sequence[int]],
    ) -> dict[str, list[list[Hypothesis]]]:
        states, sources, found = [self._encoded(tuple(own)) for own in ids], None, {}
        for name, search in searches.items():
            if name in LABELS:
                documents = zip(wholes, states, strict=True)
                found[name] = [self._classify(name, *each)[: search.nbest] for each in documents]
            else:
                sources = sources or CrossAttentionCache(self._backbone, states)
                found[name] = self._decode(name, sources, ids, search)
        return found

    def _classify(self, name: str, ids: Sequence[int], states: NDArray) -> list[Hypothesis]:
        attention, weight, bias, *tfidf = self._heads[name]
        states = states - states.mean(axis=1, keepdims=True)
        states /= np.sqrt(states.var(axis=1, keepdims=True) + 1e-5)
        # Not `@`, whose threads would go on spinning beside the decoder's.
        scores = np.einsum("sh,h->s", states, attention[0]) / states.shape[1] ** 0.5
        logits = weight @ np.einsum("s,sh->h", np.exp(log_softmax(scores)), states) + bias
        if tfidf:
            logits += self._config.bag_share * (tfidf_logits(ids, *tfidf) - logits)
        ranked = sorted(enumerate(log_softmax(logits).tolist()), key=lambda pair: -pair[1])
        return [Hypothesis([label], score, [score]) for label, score in ranked]

    def _decode(
        self,
        name: str,
        sources: CrossAttentionCache,
        texts: Sequence[Sequence[int]],
        search: SearchConfig,
        banned: Sequence[int] = (),
    ) -> list[list[Hypothesis]]:
        preprocessor, backbone = self._preprocessor, self._backbone
        documents = [
            SearchState(
                Search(search, len(ids), preprocessor.end),
                SourceLookup(ids),
                self._shortlist(ids) if search.shortlist else None,
            )
            for ids in texts
        ]
        never_written = np.array([*preprocessor.banned, *banned], int)
        stepper = Stepper(backbone, preprocessor, never_written, self._length_embeddings.get(name))
        stepper.finish(Decoder(backbone, sources, self._adapters[name]), documents)
        return [document.search.best() for document in documents]

    def _shortlist(self, source: Sequence[int]) -> Shortlist:
        """The common tokens, and those of each source word in any case, with or without a space."""
        tokenizer = self._preprocessor.tokenizer
        words = set(tokenizer.decode(list(source)).split())
        words |= {bare for word in words for bare in re.findall(r"\w+", word)}
        forms = {form for word in words for form in (word, word.lower(), word.capitalize())}
        spelt = " ".join(f"{form}\n{form}" for form in sorted(forms))
        ids = np.unique([*source, *tokenizer.encode(f" {spelt}", add_special_tokens=False).ids])
        rare = ids[ids >= (common := self._backbone.common)]
        return Shortlist(np.r_[:common, rare], *self._backbone.rare_rows(rare))


def _adapter_pairs(
    weights: Mapping[str, NDArray], output: str, scale: float
) -> dict[str, tuple[NDArray, NDArray]]:
    """An output's LoRA matrices A and B, keyed by the name of the layer that they add to."""
    pairs = {}
    for key in weights:
        if (layer := key.removesuffix(f".lora_A.{output}.weight")) != key:
            name = layer.removeprefix("backbone.").removeprefix("model.")
            pairs[name] = weights[key], weights[f"{layer}.lora_B.{output}.weight"] * scale
    return pairs
