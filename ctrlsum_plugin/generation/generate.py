"""Run the searches for a batch with a torch generator, and decode what they find."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.outputs import LABELS, TEXTS
from ctrlsum_plugin.generation.alignment import attending_to_words, word_numbers, word_pairs
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.beam import EVERY_BEAM, PLAIN, Strategy
from ctrlsum_plugin.generation.beam.torch_step import beam_search
from ctrlsum_plugin.generation.ensemble import Ensemble
from ctrlsum_plugin.generation.generator import Decoding, Generator
from ctrlsum_plugin.generation.hierarchy import DIVERSITY, agreeing_classes, agreeing_texts
from ctrlsum_plugin.generation.preprocessor import Example, Preprocessor, target_text
from ctrlsum_plugin.generation.search import Candidate, Hypothesis, SearchConfig

_NOTHING = [Hypothesis([], 0.0, [])]


class DecodingConstraints(NamedTuple):
    """The options of `fairseq-generate` that go beyond the search that a model folder stores."""

    strategy: Strategy = PLAIN
    prefix_size: int = 0
    """How many tokens of its reference each output is forced to start with."""
    score_reference: bool = False
    banned: Sequence[int] = ()
    """Ids that are not to be written, beside those that the model never writes."""


_UNCONSTRAINED = DecodingConstraints()


@torch.no_grad()
def generate_outputs(
    network: Generator | Ensemble,
    preprocessor: Preprocessor,
    examples: Sequence[Example],
    searches: Mapping[str, SearchConfig],
    constraints: DecodingConstraints = _UNCONSTRAINED,
) -> dict[str, list[list[Candidate]]]:
    """For each output in `searches`, each document's candidates, best first."""
    if any(search.hierarchical for search in searches.values()) and TEXTS.keys() & searches:
        return _generate_hierarchically(network, preprocessor, examples, searches, constraints)
    if constraints.score_reference:
        bare: dict[str, Any] = {"beam": 1, "nbest": 1, "min_len": 0, "max_len_a": 0, "max_len_b": 0}
        searches = {name: replace(search, **bare) for name, search in searches.items()}
    device = next(network.parameters()).device
    source, lengths = padded_ids([example.source for example in examples])
    sources = [
        word_numbers(preprocessor, "text", example.source, example.unknown)
        for example in examples
        if constraints.strategy.aligned
    ]
    wholes = [example.whole or example.source for example in examples]
    starts = network.start(source.to(device), lengths.to(device), searches, wholes=wholes)
    outputs = {}
    for name, started in starts.items():
        search, references = searches[name], [item.targets.get(name, ()) for item in examples]
        size = None if constraints.score_reference else constraints.prefix_size
        given = [reference[:size] for reference in references]
        if isinstance(started, Decoding):
            decoding = attending_to_words(started, sources, device) if sources else started
            decoding = decoding._replace(banned=[*decoding.banned, *constraints.banned])
            words = (lengths - 1).tolist()
            found = beam_search(decoding, words, search, device, constraints.strategy, given)
        else:
            found = _best_classes(started, search.nbest, given)
        if constraints.score_reference:
            found = [_scored(best, ids) for (best,), ids in zip(found, references, strict=True)]
        outputs[name] = [
            # Nothing is made up for a document with no text.
            [
                _candidate(preprocessor, name, example, hypothesis, sources[row] if sources else ())
                for hypothesis in (found[row] if len(example.source) > 1 else _NOTHING)
            ]
            for row, example in enumerate(examples)
        ]
    return outputs


def _generate_hierarchically(
    network: Generator | Ensemble,
    preprocessor: Preprocessor,
    examples: Sequence[Example],
    searches: Mapping[str, SearchConfig],
    constraints: DecodingConstraints,
) -> dict[str, list[list[Candidate]]]:
    """Put first the candidates that agree with each other, as `hierarchy.py` describes."""
    whole = {}
    for name, search in searches.items():
        beam = len(preprocessor.classes[name]) if name in LABELS else search.beam
        whole[name] = replace(search, beam=beam, nbest=beam, hierarchical=False)
    if constraints.strategy._replace(aligned=False) == PLAIN:
        diverse = constraints.strategy._replace(groups=EVERY_BEAM, diversity=DIVERSITY)
        constraints = constraints._replace(strategy=diverse)
    outputs = generate_outputs(network, preprocessor, examples, whole, constraints)
    written = []
    for row, example in enumerate(examples):
        source = joined(preprocessor.decode("text", example.source, example.unknown))
        chosen = agreeing_texts({name: found[row] for name, found in outputs.items()}, source)
        for name, best in chosen.items():
            outputs[name][row].sort(key=lambda one, best=best: one is not best)  # type: ignore[misc]
        written.append(target_text([joined(one.text) for one in chosen.values()]))
    if labels := {name: whole[name] for name in whole if name in LABELS}:
        texts = [preprocessor.encode(text, {}) for text in written]
        for name, second in generate_outputs(network, preprocessor, texts, labels).items():
            outputs[name] = list(map(agreeing_classes, outputs[name], second))
    return {name: [own[: searches[name].nbest] for own in outputs[name]] for name in outputs}


def _best_classes(
    logits: Tensor, nbest: int, given: Sequence[Sequence[int]]
) -> list[list[Hypothesis]]:
    """Each document's likeliest classes, or else the one that it is given."""
    logs = logits.float().log_softmax(dim=1).cpu()
    likeliest = logs.topk(min(nbest, logs.size(1))).indices.tolist()
    return [
        [Hypothesis([label], scores[label], [scores[label]]) for label in forced or labels]
        for scores, labels, forced in zip(logs.tolist(), likeliest, given, strict=True)
    ]


def _scored(forced: Hypothesis, reference: Sequence[int]) -> list[Hypothesis]:
    """Score a reference as fairseq does, by the mean over its tokens. A cut one has no EOS."""
    logs = forced.log_probabilities[: len(reference)]
    return (
        [forced._replace(score=sum(logs) / len(logs), log_probabilities=logs)] if logs else _NOTHING
    )


def _candidate(
    preprocessor: Preprocessor,
    name: str,
    example: Example,
    found: Hypothesis,
    source: Sequence[int],
) -> Candidate:
    text = preprocessor.decode(name, found.ids, example.unknown)
    written = word_numbers(preprocessor, name, found.ids, example.unknown) if found.places else ()
    pairs = word_pairs(source, written, found.places)
    return Candidate(text, found.score, found.log_probabilities, pairs)
