"""Which sentences belong to a sub-aspect beyond doubt.

Vectors from an encoder in int8 are only near the true ones, and a sentence at the edge of a
sub-aspect may lie outside it by those. So membership is worked out again under a few draws of
noise, and the search prefers summaries that meet the code in all of them.
"""

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.control.membership import LEAD_SENTENCES
from ctrlsum_plugin.extraction.store import EncodedDocument


def aspect_ranks(document: EncodedDocument, span: slice, places: NDArray | None) -> NDArray:
    """[draws, sentences, sub-aspects]: a sentence is a member in summaries of more sentences than
    its rank. The first draw has no noise. `places` replaces the sentences' own numbers."""
    centralities, hulls = document.draws
    count = len(document.rows[span])
    is_lead = (np.arange(count) if places is None else places[span]) < LEAD_SENTENCES
    others = [hulls[:, span], is_lead, *(members[span] for members in document.added.values())]
    ranks = np.argsort(np.argsort(-centralities[:, span], kind="stable"))
    return np.dstack([ranks, ranks_from(np.dstack(np.broadcast_arrays(*others)))])


def ranks_from(members: NDArray[np.bool_]) -> NDArray:
    """The ranks for a sub-aspect whose members are the same in summaries of any length."""
    return np.where(members, -np.inf, np.inf)
