"""Name the sources of a written digest."""

from dataclasses import replace

import numpy as np

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.extraction.preparation.unencoded import NoEncoder
from ctrlsum_plugin.extraction.query.words import WordIndex
from ctrlsum_plugin.inference.digest.comparing import Comparison, Statement
from ctrlsum_plugin.inference.digest.labels import part_at
from ctrlsum_plugin.text.sentences import split_document

# Each written sentence is compared with so many: those that share most of its words.
_COMPARED = 500


def with_sources(digest: Document, summary: Summary) -> Summary:
    """A written sentence's source is the one that has the likest of its evidence. Unchecked, it
    has no evidence, and all the sentences are looked at."""
    written, (texts, spans, _) = summary.sentences or [], split_document(digest)
    if not (written and texts):
        return replace(summary, sources=[], dates=[], also_in=[], conflicts=[])
    index = WordIndex([*texts, *written], ["en"] * (len(texts) + len(written)))
    starts, supports = [start for start, _ in spans], (summary.support or {}).get("summary")
    claims, compared = [], set[int]()
    for number, text in enumerate(written):
        likeness = index.cosines(len(texts) + number)[: len(texts)]
        compared.update(np.argsort(-likeness, kind="stable")[:_COMPARED].tolist())
        cited = [start for start, _ in supports[number]["offsets"]] if supports else []
        best = int(np.argmax(likeness + np.isin(starts, cited)))
        claims.append(Statement(text, spans[best], part_at(digest, starts[best]).value))
    others = [
        Statement(texts[n], spans[n], part_at(digest, starts[n]).value) for n in sorted(compared)
    ]
    return Comparison(claims + others, NoEncoder()).attributed(summary, range(len(claims)))
