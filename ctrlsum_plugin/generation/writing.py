"""Write a multi-task model's outputs, all from one pass of its encoder."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import torch

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.beam import Hypothesis, SearchConfig, beam_search
from ctrlsum_plugin.generation.codec import Codec, Example
from ctrlsum_plugin.generation.pointer.decoder import Encoded, PointerDecoder
from ctrlsum_plugin.generation.pointer.network import MultitaskPointerGenerator


class Candidate(NamedTuple):
    text: Passage
    score: float
    positional_scores: Sequence[float]


@torch.no_grad()
def write_outputs(
    network: MultitaskPointerGenerator,
    codec: Codec,
    examples: Sequence[Example],
    searches: Mapping[str, SearchConfig],
) -> dict[str, list[list[Candidate]]]:
    """For each field of `searches`, each document's outputs, best first."""
    source, lengths = padded_ids([example.source for example in examples])
    device = network.embedding.weight.device
    encoded = network.encode(source.to(device), lengths.to(device))
    words = (lengths - 1).tolist()
    outputs = {}
    for field, search in searches.items():
        found = _search(network, field, encoded, words, search)
        outputs[field] = [
            [
                Candidate(codec.decode(field, ids, example.unknown), score, by_token)
                for ids, score, by_token in ranked
            ]
            # Nothing is made up for a document with no text.
            if size
            else [Candidate(codec.decode(field, [], ()), 0.0, [])]
            for example, size, ranked in zip(examples, words, found, strict=True)
        ]
    return outputs


def _search(
    network: MultitaskPointerGenerator,
    field: str,
    encoded: Encoded,
    source_lengths: Sequence[int],
    search: SearchConfig,
) -> list[list[Hypothesis]]:
    head = network.heads[field]
    if isinstance(head, PointerDecoder):
        memory, beams = head.start(encoded, search.beam)
        step = partial(head.step, network.embedding)
        return beam_search(step, memory, beams, source_lengths, search)
    logits, _ = head(encoded)
    scores, labels = logits.log_softmax(dim=1).topk(min(search.nbest, logits.size(1)))
    return [
        [Hypothesis([label], score, [score]) for label, score in zip(*ranked, strict=True)]
        for ranked in zip(labels.tolist(), scores.tolist(), strict=True)
    ]
