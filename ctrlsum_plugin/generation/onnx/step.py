"""Run a batch of searches with a backbone in int8, with speculative decoding if they are greedy."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.int8.backbone.decoder import Decoder, Path
from ctrlsum_plugin.backends.int8.backbone.runtime import Int8Backbone
from ctrlsum_plugin.generation.beam import Search, TopTokens
from ctrlsum_plugin.generation.onnx.lookup import SourceLookup
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor, length_rows

# A step reads all weights however few tokens it has, so the first dozen cost little. Beyond them,
# a drafted token pays only by sparing a pass over its own document's keys and values.
_CHEAP_TOKENS, _DRAFT_IN_A_BATCH = 12, 2


class Shortlist(NamedTuple):
    """The part of the vocabulary that is scored for one source."""

    ids: NDArray
    """In ascending order: the common ones, then the source's others."""
    weight: NDArray
    """[others, D]: with `bias`, it gives the logits of those others."""
    bias: NDArray


class SearchState(NamedTuple):
    """The search for one document's output, with what it takes from the source."""

    search: Search
    lookup: SourceLookup
    shortlist: Shortlist | None


class Stepper(NamedTuple):
    backbone: Int8Backbone
    preprocessor: BackbonePreprocessor
    banned: NDArray
    length_embedding: NDArray | None
    """[rows, D]: the embedding of the number of words that are left."""

    def finish(self, decoder: Decoder, documents: Sequence[SearchState]) -> None:
        """A draft changes no result: a search advances over it only as far as it would have
        written the same, and by the same scores."""
        prompt = tuple(self.preprocessor.prompt)
        while live := {
            i: document for i, document in enumerate(documents) if document.search.beams
        }:
            most = _CHEAP_TOKENS // len(live) + _DRAFT_IN_A_BATCH
            paths = {i: self._paths(document, most) for i, document in live.items()}
            every = [path for own in paths.values() for path in own]
            states = decoder.step(paths, self._embedded(every, documents[0].search.config.words))
            logits = self.backbone.logits(states, common_only=documents[0].shortlist is not None)
            rows = zip(states, logits, strict=True)
            for i, document in live.items():
                read = dict(zip(paths[i], islice(rows, len(paths[i])), strict=True))
                search = document.search
                while search.beams and all(prompt + beam.ids in read for beam in search.beams):
                    search.advance(
                        [
                            self._options(document, b.ids, *read[prompt + b.ids])
                            for b in search.beams
                        ]
                    )

    def _paths(self, document: SearchState, most: int) -> list[Path]:
        """The tokens that a step reads: each beam's last one and, in a greedy search, a draft."""
        search, prompt = document.search, tuple(self.preprocessor.prompt)
        if not (ids := search.beams[0].ids):
            return [prompt[: end + 1] for end in range(len(prompt))]
        paths = [*dict.fromkeys(prompt + beam.ids for beam in search.beams)]
        if search.config.beam == 1:
            room = min(search.max_len, (self.backbone.positions or np.inf) - len(prompt)) - len(ids)
            for token in document.lookup.draft(ids, int(max(min(most, room), 0))):
                if token == search.end or token in search.blocked(ids):
                    break
                ids += (token,)
                paths.append(prompt + ids)
        return paths

    def _embedded(self, paths: Sequence[Path], words: int) -> NDArray:
        embedded = self.backbone.embedded(np.array([path[-1] for path in paths]))
        if self.length_embedding is not None and words:
            start = len(self.preprocessor.prompt)
            for row, path in enumerate(paths):
                if len(path) >= start:
                    # The first token begins a word, though no space stands before it.
                    begun = (len(path) > start) + self.preprocessor.words_begun(path[start + 1 :])
                    embedded[row] += self.length_embedding[length_rows(np.int64(words - begun))]
        return embedded

    def _options(
        self, document: SearchState, written: Path, state: NDArray, logits: NDArray
    ) -> TopTokens:
        search, shortlist = document.search, document.shortlist
        unwanted = np.concatenate([self.banned, np.array(search.blocked(written), int)])
        ids = shortlist.ids if shortlist else np.arange(len(logits))
        if shortlist:
            # Not `@`, whose threads would go on spinning beside the decoder's.
            rare = np.einsum("vd,d->v", shortlist.weight, state) + shortlist.bias
            logits = np.concatenate([logits, rare])
            places = ids.searchsorted(unwanted).clip(max=len(ids) - 1)
            unwanted = places[ids[places] == unwanted]
        logs = logits - logits.max()
        logs -= np.log(np.exp(logs).sum())
        forced = float(logs[ids.searchsorted(search.forced_id)])
        logs[unwanted] = -np.inf
        best, best_logs = [], []
        # For a beam of any usual size, this is several times as fast as a partition.
        for _ in range(search.config.beam + 1):
            best.append(place := logs.argmax())
            best_logs.append(float(logs[place]))
            logs[place] = -np.inf
        return TopTokens(ids[best].tolist(), best_logs, forced)
