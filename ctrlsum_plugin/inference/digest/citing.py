"""Name the sources of a written digest."""

from dataclasses import replace

import numpy as np

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.extraction.preparation.unencoded import NoEncoder
from ctrlsum_plugin.extraction.query.words import WordIndex
from ctrlsum_plugin.inference.digest.comparing import SourceComparison, Statement
from ctrlsum_plugin.inference.digest.labels import part_at
from ctrlsum_plugin.text.sentences import split_document

# Each written sentence is compared with this many source sentences: those that share most of its
# words.
_COMPARED = 500


def with_sources(digest: Document, summary: Summary) -> Summary:
    """The summary with each sentence's source: the document that has the most similar of its
    evidence. An unchecked sentence has no evidence, so all source sentences are considered."""
    written, (texts, spans, _) = summary.sentences or [], split_document(digest)
    if not (written and texts):
        return replace(summary, sources=[], dates=[], also_in=[], conflicts=[])
    index = WordIndex([*texts, *written], ["en"] * (len(texts) + len(written)))
    starts, supports = [start for start, _ in spans], (summary.support or {}).get("summary")
    claims, compared = [], set[int]()
    for number, text in enumerate(written):
        similarity = index.cosines(len(texts) + number)[: len(texts)]
        compared.update(np.argsort(-similarity, kind="stable")[:_COMPARED].tolist())
        cited = [start for start, _ in supports[number]["offsets"]] if supports else []
        best = int(np.argmax(similarity + np.isin(starts, cited)))
        claims.append(Statement(text, spans[best], part_at(digest, starts[best]).value))
    others = [
        Statement(texts[n], spans[n], part_at(digest, starts[n]).value) for n in sorted(compared)
    ]
    return SourceComparison(claims + others, NoEncoder()).attributed(summary, range(len(claims)))
