"""A Hugging Face model's decoder, run so that all outputs and beams share what it reads."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from transformers import DynamicCache, EncoderDecoderCache

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.generator import MASKED

KeysAndValues = list[tuple[Tensor, Tensor]]
"""Each layer's keys and values."""


class _AttributeNames(NamedTuple):
    """What one family of models calls the parts of a cross-attention module."""

    query: str
    key: str
    value: str
    head_size: str


# By the name that a layer gives its cross-attention: BART's, and T5's.
_FAMILIES = {
    "encoder_attn": _AttributeNames("q_proj", "k_proj", "v_proj", "head_dim"),
    "EncDecAttention": _AttributeNames("q", "k", "v", "key_value_proj_dim"),
}


class Encoded(NamedTuple):
    states: Tensor
    """[B, S, H]"""
    mask: Tensor
    """[B, S]: false at padding."""
    pairs: KeysAndValues
    """The cross-attention's keys and values, [B, S, heads * head size]. No adapter changes them."""


class Decoded(NamedTuple):
    logits: Tensor
    """[wanted steps, V]"""
    scores: Tensor
    """[B, K * T, S]: the cross-attention before its softmax, averaged over layers and heads."""
    past: KeysAndValues
    """The self-attention's keys and values, [B, K, heads, steps so far, head size]."""


class AdaptedDecoder:
    """Gives `model` a set of low-rank adapters for each of `outputs`. It owns no weight itself."""

    def __init__(self, model: Any, outputs: Sequence[str], rank: int, alpha: float) -> None:
        self._model, self._decoder, self._outputs = model, model.get_decoder(), outputs
        found = [
            (_FAMILIES[name], module)
            for path, module in self._decoder.named_modules()
            if (name := path.rpartition(".")[2]) in _FAMILIES
        ]
        if not found:
            raise InputError(f"a {model.config.model_type} is no --backbone; use a BART or a T5")
        self._family, self._attentions = found[0][0], [module for _, module in found]
        self._head_size = getattr(self._attentions[0], self._family.head_size)
        shared = {*self._projections(self._family.key), *self._projections(self._family.value)}
        own = {layer for layer in self._decoder.modules() if isinstance(layer, nn.Linear)} - shared
        adapted = [path for path, layer in model.named_modules() if layer in own]
        for name in outputs:
            config = LoraConfig(r=rank, lora_alpha=alpha, target_modules=adapted)  # type: ignore[arg-type]
            inject_adapter_in_model(config, model, name)
            # Or peft would warn that the model has adapters already.
            del model.peft_config
        self._adapters = [layer for layer in model.modules() if isinstance(layer, LoraLayer)]
        for layer in self._adapters:
            # Under autocast it would copy each input to fp32, only for it to be cast back.
            layer.cast_input_dtype_enabled = False
        self._active: str | None = None
        # The name of this argument depends on the version of transformers.
        takes = inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if "cache" in takes else "past_key_values"

    def read(self, states: Tensor, mask: Tensor) -> Encoded:
        keys, values = map(self._projections, (self._family.key, self._family.value))
        pairs = [(key(states), value(states)) for key, value in zip(keys, values, strict=True)]
        return Encoded(states, mask, pairs)

    def __call__(
        self,
        output: str,
        encoded: Encoded,
        ids: Tensor,
        past: KeysAndValues,
        added: Tensor | None,
        wanted: Tensor,
    ) -> Decoded:
        """Read `ids` [B, K, T] after `past`, with `added` [B, K, T, H] on their embeddings.

        `wanted` [B, K, T] is true at the steps whose logits are worth their cost.
        """
        self._activate(output)
        documents, beams, steps = ids.shape
        room = getattr(self._model.config, "max_position_embeddings", None)
        if room and past and past[0][0].size(3) + steps > room:
            raise InputError(f"this backbone has room for {room} tokens; ask for a shorter output")
        own = _cache([(key.flatten(0, 1), value.flatten(0, 1)) for key, value in past])
        cross = _cache([(self._heads(key), self._heads(value)) for key, value in encoded.pairs])
        padding = (~encoded.mask[:, None, None] * MASKED).to(encoded.states.dtype)
        queries: list[Tensor] = []

        # To the cross-attention a document's beams are so many more steps, which all read one
        # copy of its keys and values.
        def fold(_: Any, args: Any, kwargs: Any) -> Any:
            hidden = args[0] if args else kwargs.pop("hidden_states")
            return (hidden.reshape(documents, beams * steps, -1), *args[1:]), kwargs

        def unfold(_: Any, args: Any, result: Any) -> Any:
            return result[0].reshape(documents * beams, steps, -1), *result[1:]

        with ExitStack() as hooks:
            during = hooks.enter_context
            for attention in self._attentions:
                during(attention.register_forward_pre_hook(fold, with_kwargs=True))
                during(attention.register_forward_hook(unfold))
            for query in self._projections(self._family.query):
                during(query.register_forward_hook(lambda _, __, result: queries.append(result)))
            if added is not None:
                offset = added.flatten(0, 1)
                embedding = self._decoder.embed_tokens
                during(embedding.register_forward_hook(lambda _, __, x: x + offset.to(x.dtype)))
            head = self._model.get_output_embeddings()
            during(head.register_forward_pre_hook(lambda _, x: x[0][wanted.flatten(0, 1)]))
            logits = self._model(
                encoder_outputs=(encoded.states,),
                attention_mask=padding,
                decoder_input_ids=ids.flatten(0, 1),
                use_cache=True,
                **{self._cache_argument: EncoderDecoderCache(own, cross)},
            ).logits
        by_beam = (documents, beams)
        past = [(x.keys.unflatten(0, by_beam), x.values.unflatten(0, by_beam)) for x in own.layers]
        return Decoded(logits.float(), self._scores(queries, encoded), past)

    def _scores(self, queries: Sequence[Tensor], encoded: Encoded) -> Tensor:
        heads = len(queries) * queries[0].size(2) // self._head_size
        scale = getattr(self._attentions[0], "scaling", 1.0) / heads
        layers = zip(queries, encoded.pairs, strict=True)
        scores: Any = sum(((query * scale) @ key.mT).float() for query, (key, _) in layers)
        return scores.masked_fill(~encoded.mask[:, None], MASKED)  # type: ignore[no-any-return]

    def _activate(self, output: str) -> None:
        if output != self._active:
            for layer in self._adapters:
                layer.set_adapter([output] if output in self._outputs else [])
                # peft has just frozen the other outputs' adapters, which share our backward pass.
                layer.lora_A.requires_grad_()
                layer.lora_B.requires_grad_()
            self._active = output

    def _projections(self, name: str) -> Iterator[nn.Module]:
        return (getattr(attention, name) for attention in self._attentions)

    def _heads(self, joined: Tensor) -> Tensor:
        return joined.unflatten(2, (-1, self._head_size)).transpose(1, 2)  # type: ignore[no-any-return]


def _cache(pairs: KeysAndValues) -> Any:
    """A cache that holds these very tensors. Its constructor would copy them."""
    cache: Any = DynamicCache([(key[:, :, :0], value[:, :, :0]) for key, value in pairs])
    for layer, pair in zip(cache.layers, pairs, strict=True):
        layer.keys, layer.values = pair
    return cache
