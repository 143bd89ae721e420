"""The state of each document while it is written, and the batching of its searches."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ctrlsum_plugin.core.batching import batches_of
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.generation.backend import GenerationBackend
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writing.briefs import Brief
from ctrlsum_plugin.inference.writing.verification import Verifier

STANDS_IN = "what was written for {} {}, so the text's own words stand in its place"
LEFT_OUT = "what was written for {} {}, so it is left out"


class Claim(NamedTuple):
    text: str
    is_stand_in: bool = False
    is_complete_copy: bool = False
    """Whether it is copied with all of its context, such as a whole list, and so needs no score."""


@dataclass
class Job:
    """One document, with the outputs that have been chosen for it so far."""

    document: Document
    brief: Brief
    notes: list[str]
    verifier: Verifier | None = None
    sentences: list[Claim] = field(default_factory=list)
    lines: dict[str, Claim] = field(default_factory=dict)
    """The headline, and any other output of one line."""
    category_probability: float | None = None

    @property
    def written(self) -> list[str]:
        return [claim.text for claim in self.sentences]

    def result(self, outputs: Sequence[str], has_evidence: bool) -> Summary:
        lines = {
            name: self.lines.get(name, Claim("")).text for name in outputs if name != "summary"
        }
        sentences = self.written if "summary" in outputs else None
        fields: dict[str, Any] = {key: lines.pop(key) for key in [*lines] if key in vars(Summary)}
        fields["speakers"] = self.brief.speakers if sentences else None
        fields["category_probability"] = self.category_probability if has_evidence else None
        if self.verifier:
            source, headline = self.verifier.source, self.lines.get("headline")
            fields["support"] = support = source.supports(fields.get("headline"), sentences)
            pairs = [*zip(self.sentences, support.get("summary", ()), strict=False)]
            pairs += [(headline, support["headline"])] if headline and headline.text else []
            for claim, record in pairs:
                if claim.is_stand_in:
                    record["stand_in"] = True
                if claim.is_complete_copy:
                    record |= {"score": 1.0, "missing": []}
                    record.pop("unjudged", None)
            self.notes += source.notes
        notes = list(dict.fromkeys(self.notes))
        return Summary(sentences, **fields, notes=notes, other_outputs=lines)


@dataclass
class Chunk:
    """One text that the generator reads, with the search and the candidates of each output."""

    job: Job
    text: str
    tokens: int
    searches: dict[str, SearchConfig]
    candidates: dict[str, list[Candidate]] = field(default_factory=dict)

    def longest(self, output: str) -> int:
        """The number of tokens at which that search stops."""
        search = self.searches[output]
        return int(search.max_len_a * self.tokens + search.max_len_b)


def generate_chunks(
    backend: GenerationBackend, chunks: Sequence[Chunk], batch_size: int, has_wholes: bool
) -> None:
    """Fill in each chunk's candidates, in batches of equal searches and similar lengths."""
    sizes = [min(chunk.tokens, backend.limit) for chunk in chunks]
    alike = defaultdict(list)
    for number in sorted(range(len(chunks)), key=sizes.__getitem__):
        alike[tuple(chunks[number].searches.items())].append(number)
    alike.pop((), None)
    for searches, numbers in alike.items():
        for batch in batches_of(numbers, sizes, max_documents=batch_size):
            texts = [chunks[number].text for number in batch]
            wholes = [chunks[number].job.brief.document_text for number in batch if has_wholes]
            nbest = backend.generate(texts, dict(searches), wholes)
            for row, number in enumerate(batch):
                chunks[number].candidates.update({name: nbest[name][row] for name in nbest})
