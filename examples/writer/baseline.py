"""The writer's backbone as its makers use it: on the whole article, under transformers."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from ctrlsum_plugin.backends.hardware import pack_frozen_weights, pick_device, pick_dtype

BASELINE = "facebook/bart-large-cnn"


def opened(kind: Any, name: str) -> tuple[Any, Any]:
    """In bf16 where the hardware has it."""
    device = pick_device()
    model = kind.from_pretrained(
        name, dtype=pick_dtype("auto", device), attn_implementation="eager"
    )
    model.to(device).eval()
    pack_frozen_weights(model)
    return AutoTokenizer.from_pretrained(name), model


def share_source(attention: Any, beams: int) -> None:
    """The same arithmetic, but an article's beams read one copy of its keys and values.
    transformers copies each beam's own at every step, which is most of its time."""
    memory: list[Tensor] = []

    def by_head(states: Tensor) -> Tensor:
        return states.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2).contiguous()

    def forward(
        states: Tensor, key_value_states: Tensor, attention_mask: Tensor | None, **_: Any
    ) -> tuple[Tensor, None]:
        if not memory:
            source = key_value_states[::beams].contiguous()
            memory.extend((by_head(attention.k_proj(source)), by_head(attention.v_proj(source))))
        queries = by_head(attention.q_proj(states).view(-1, beams, attention.embed_dim))
        scores = queries @ memory[0].mT * attention.scaling
        if attention_mask is not None:
            scores += attention_mask[::beams]
        read = (scores.softmax(dim=-1) @ memory[1]).transpose(1, 2)
        return attention.out_proj(read.reshape(states.shape)), None

    attention.forward = forward


@torch.inference_mode()
def baseline_summaries(texts: Sequence[str], batch: int = 7) -> Iterator[tuple[int, str]]:
    """Each text's number and summary, by the model's own search, from all that it can read."""
    tokenizer, model = opened(AutoModelForSeq2SeqLM, BASELINE)
    order = sorted(range(len(texts)), key=lambda n: len(texts[n]))
    for start in range(0, len(order), batch):
        numbers = order[start : start + batch]
        inputs = tokenizer(
            [texts[n] for n in numbers],
            truncation=True,
            max_length=model.config.max_position_embeddings,
            padding=True,
            return_tensors="pt",
        )
        for layer in model.model.decoder.layers:
            share_source(layer.encoder_attn, model.generation_config.num_beams)
        written = model.generate(**inputs.to(model.device))
        yield from zip(
            numbers, tokenizer.batch_decode(written, skip_special_tokens=True), strict=True
        )
