"""A `Drafter` that does what `generation/pretrained/network.py` does, on the int8 backbone."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8.backbone.runtime import Decoder, Sources, open_backbone
from ctrlsum_plugin.backends.int8.encoder import Unsupported
from ctrlsum_plugin.core.batching import batches_of
from ctrlsum_plugin.core.outputs import LABELS
from ctrlsum_plugin.generation.drafting import Drafts
from ctrlsum_plugin.generation.light.beam import beam_search
from ctrlsum_plugin.generation.pretrained.bag import bag_logits
from ctrlsum_plugin.generation.pretrained.codec import BackboneCodec, countdown_rows
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.search import Candidate, Hypothesis, SearchConfig

# What is decoded at once. A step reads all weights however few beams it has, but for BART-large
# each beam keeps some 5 MB of history, and each source token 25 kB.
_BATCH_TOKENS, _BATCH_BEAMS = 8192, 64


class Int8Drafter:
    """Raises `Unsupported` if only torch can run the model, and `KeyError` or `ValueError` if
    `weights`, those of its folder, do not fit it."""

    def __init__(
        self, config: PretrainedConfig, codec: BackboneCodec, weights: Mapping[str, NDArray]
    ) -> None:
        if config.train_backbone:
            raise Unsupported("its whole backbone was tuned")
        self._config, self._codec = config, codec
        # It reads the tokenizer, so a wrong one is refused before the long download and conversion.
        self._starts_word = codec.starts_word
        self._backbone = open_backbone(codec.backbone, codec.revision)
        self._adapters, self._countdowns, self._heads = {}, {}, {}
        for name in codec.outputs:
            if name in LABELS:
                parts = ["attention.weight", "output.weight", "output.bias"]
                parts += ["bag.idf", "bag.weight", "bag.bias"] if config.bag_share else []
                self._heads[name] = [weights[f"heads.{name}.{part}"] for part in parts]
                continue
            pairs = _adapter_pairs(weights, name, config.alpha / config.rank)
            self._adapters[name] = self._backbone.adapters(pairs)
            if name in config.tuned(codec.outputs):
                rows, scale = (weights[f"countdowns.{name}.{part}"] for part in ("weight", "scale"))
                self._countdowns[name] = rows * scale

    @property
    def limit(self) -> int:
        return self._codec.limits["text"]

    def count_tokens(self, text: str) -> int:
        return self._codec.count_tokens(text)

    def draft(
        self, texts: Sequence[str], searches: Mapping[str, SearchConfig], wholes: Sequence[str] = ()
    ) -> Drafts:
        sources = [self._codec.encode(text, {}).source for text in texts]
        bagged = list(map(self._codec.whole_ids, wholes)) if self._config.bag_share else []
        sizes = list(map(len, sources))
        beams = max((searches[name].beam for name in searches if name not in LABELS), default=1)
        order = sorted(range(len(texts)), key=lambda i: -sizes[i])
        drafts: Drafts = {name: [[] for _ in texts] for name in searches}
        for batch in batches_of(order, sizes, _BATCH_TOKENS, max(1, _BATCH_BEAMS // beams)):
            own = ([ids[i] for i in batch] for ids in (sources, bagged or sources))
            for name, found in self._search(searches, *own).items():
                for i, ranked in zip(batch, found, strict=True):
                    drafts[name][i] = self._candidates(name, ranked)
        return drafts

    def redraft(self, text: str, output: str, search: SearchConfig) -> list[Candidate]:
        ids = self._codec.encode(text, {}).source
        sources, banned = Sources(self._backbone, [ids]), self._codec.strangers(text)
        return self._candidates(output, self._write(output, sources, [len(ids)], search, banned)[0])

    def _candidates(self, name: str, ranked: Sequence[Hypothesis]) -> list[Candidate]:
        decode = self._codec.decode
        return [Candidate(decode(name, h.ids, ()), h.score, h.log_probabilities) for h in ranked]

    def _search(
        self,
        searches: Mapping[str, SearchConfig],
        ids: Sequence[Sequence[int]],
        wholes: Sequence[Sequence[int]],
    ) -> dict[str, list[list[Hypothesis]]]:
        sources, found = Sources(self._backbone, ids), {}
        for name, search in searches.items():
            if name in LABELS:
                documents = zip(wholes, sources.states, strict=True)
                found[name] = [self._classify(name, *each)[: search.nbest] for each in documents]
            else:
                found[name] = self._write(name, sources, list(map(len, ids)), search)
        return found

    def _classify(self, name: str, ids: Sequence[int], states: NDArray) -> list[Hypothesis]:
        attention, weight, bias, *bag = self._heads[name]
        states = states - states.mean(axis=1, keepdims=True)
        states /= np.sqrt(states.var(axis=1, keepdims=True) + 1e-5)
        # Not `@`, whose threads would go on spinning beside the decoder's.
        scores = np.einsum("sh,h->s", states, attention[0]) / states.shape[1] ** 0.5
        logits = weight @ np.einsum("s,sh->h", np.exp(_log_softmax(scores)), states) + bias
        if bag:
            logits += self._config.bag_share * (bag_logits(ids, *bag) - logits)
        ranked = sorted(enumerate(_log_softmax(logits).tolist()), key=lambda pair: -pair[1])
        return [Hypothesis([label], score, [score]) for label, score in ranked]

    def _write(
        self,
        name: str,
        sources: Sources,
        lengths: Sequence[int],
        search: SearchConfig,
        banned: Sequence[int] = (),
    ) -> list[list[Hypothesis]]:
        codec, embed = self._codec, self._backbone.embedded
        decoder = Decoder(self._backbone, sources, self._adapters[name], search.beam)
        countdown = self._countdowns.get(name) if search.words else None

        def step(documents: NDArray, parents: NDArray, tokens: NDArray) -> NDArray:
            if tokens.size:
                embedded = embed(tokens[..., -1])
                begun = 1 + self._starts_word[tokens[..., 1:]].sum(axis=2)
            else:
                *before, embedded = (embed(np.full_like(parents, i)) for i in codec.prompt)
                for earlier in before:
                    decoder.step(documents, parents, earlier)
                begun = np.zeros_like(parents)
            if countdown is not None:
                embedded += countdown[countdown_rows(search.words - begun)]
            return decoder.step(documents, parents, embedded)

        return beam_search(step, lengths, search, codec.end, [*codec.banned, *banned])


def _adapter_pairs(
    weights: Mapping[str, NDArray], output: str, scale: float
) -> dict[str, tuple[NDArray, NDArray]]:
    """An output's adapters, from peft's names to those of the layers."""
    pairs = {}
    for key in weights:
        if (layer := key.removesuffix(f".lora_A.{output}.weight")) != key:
            name = layer.removeprefix("backbone.").removeprefix("model.")
            pairs[name] = weights[key], weights[f"{layer}.lora_B.{output}.weight"] * scale
    return pairs


def _log_softmax(scores: NDArray) -> NDArray:
    logs: NDArray = scores - np.logaddexp.reduce(scores)
    return logs
