"""Write a generator's outputs as text."""

from collections.abc import Mapping, Sequence

import torch

from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.beam import beam_search, best_classes
from ctrlsum_plugin.generation.codec import Codec, Example
from ctrlsum_plugin.generation.generator import Decoding, Generator
from ctrlsum_plugin.generation.search import Candidate, Hypothesis, SearchConfig

# Nothing is made up for a document with no text.
_NOTHING = [Hypothesis([], 0.0, [])]


@torch.no_grad()
def write_outputs(
    network: Generator,
    codec: Codec,
    examples: Sequence[Example],
    searches: Mapping[str, SearchConfig],
) -> dict[str, list[list[Candidate]]]:
    """For each output in `searches`, each document's candidates, best first."""
    source, lengths = padded_ids([example.source for example in examples])
    device, words = next(network.parameters()).device, (lengths - 1).tolist()
    wholes = [example.whole or example.source for example in examples]
    found = {
        name: beam_search(started, words, searches[name], device)
        if isinstance(started, Decoding)
        else best_classes(started, searches[name].nbest)
        for name, started in network.start(
            source.to(device), lengths.to(device), searches, wholes
        ).items()
    }
    return {
        name: [
            [
                Candidate(codec.decode(name, ids, example.unknown), score, by_token)
                for ids, score, by_token in (ranked if len(example.source) > 1 else _NOTHING)
            ]
            for example, ranked in zip(examples, found[name], strict=True)
        ]
        for name in searches
    }
