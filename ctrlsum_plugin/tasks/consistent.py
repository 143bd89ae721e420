"""`fairseq-generate --consistent`: search for every output, and choose them together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.generation.backend import NBestLists
from ctrlsum_plugin.generation.preprocessor import Example, Preprocessor
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writing.reranking import choose

Write = Callable[[Sequence[Example], Mapping[str, SearchConfig]], NBestLists]

_checker = cache(Checker)


def consistent_nbest(
    write: Write,
    preprocessor: Preprocessor,
    examples: Sequence[Example],
    field: str,
    search: SearchConfig,
) -> list[list[Candidate]]:
    """Each document's n best for one output, with the jointly chosen hypothesis first.

    All outputs use the same search, so runs that differ only in `field` print parts of one set.
    """
    whole_beam = replace(search, nbest=search.beam)
    nbest = write(examples, dict.fromkeys(preprocessor.outputs, whole_beam))

    def classify(label: str, text: str) -> list[Candidate]:
        return write([preprocessor.encode(text, {})], {label: whole_beam})[label][0]

    ranked = []
    for row, example in enumerate(examples):
        candidates = {name: found[row] for name, found in nbest.items()}
        source = _checker().source(preprocessor.decode("text", example.source, example.unknown))
        chosen = choose(candidates, source, classify).get(field)
        ranked.append(sorted(candidates[field], key=lambda one: one is not chosen)[: search.nbest])
    return ranked
