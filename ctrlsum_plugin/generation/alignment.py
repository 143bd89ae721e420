"""Word alignments for --print-alignment, from the attention between tokens."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.generator import Decoding
from ctrlsum_plugin.generation.preprocessor import Preprocessor

_NO_WORD = -1


def word_numbers(
    preprocessor: Preprocessor, name: str, ids: Sequence[int], unknown: Sequence[str]
) -> list[int]:
    """For each token, the index of its word in the decoded text, or -1 if it adds no text."""
    texts = [
        joined(preprocessor.decode(name, ids[:end], unknown)).split() for end in range(len(ids) + 1)
    ]
    return [len(after) - 1 if after != before else _NO_WORD for before, after in pairwise(texts)]


def attending_to_words(
    decoding: Decoding, sources: Sequence[Sequence[int]], device: torch.device
) -> Decoding:
    """Mask the special tokens, because much of the attention falls on <s> and </s>."""
    numbers = [torch.tensor(source) for source in sources]
    hidden = torch.nn.utils.rnn.pad_sequence(numbers, True, _NO_WORD).to(device) == _NO_WORD

    def step(memory: Any, state: Any, previous: Tensor) -> tuple[Tensor, Tensor, Any]:
        probabilities, attention, state = decoding.step(memory[0], state, previous)
        if attention is None:
            raise InputError("--print-alignment: the decoder gives no attention; leave it out")
        return probabilities, attention.masked_fill(memory[1], -1), state

    return decoding._replace(step=step, memory=(decoding.memory, hidden[:, None]))


def word_pairs(
    source: Sequence[int], written: Sequence[int], places: Sequence[int]
) -> list[tuple[int, int]]:
    """(source word, written word) for each written word, by its first token."""
    pairs: dict[int, int] = {}
    for word, place in zip(written, places, strict=True):
        if _NO_WORD not in (word, source[place]):
            pairs.setdefault(word, source[place])
    return [(origin, word) for word, origin in pairs.items()]
