"""Which kinds of text a summary is picked from: the body, and others where that is too short."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.text.words import count_words

_ORDER = get_args(Kind)
# These often repeat what matters most, which the network has learnt to notice.
_CONTEXT = ("caption", "footnote")
_RANK_COST = 0.3
"""Under a topic, what a sentence pays for each kind of text that comes before its own."""


def ranks_of(kinds: Sequence[str], sentences: Sequence[str]) -> NDArray[np.int64]:
    """[N]: 0 for the main text, more for what comes after it, and -1 for boilerplate."""
    ranks = np.array([_ORDER.index(kind) for kind in kinds] or [0] * len(sentences), np.int64)
    if not ranks.any():
        return ranks
    sizes = np.bincount(ranks, list(map(len, sentences)), len(_ORDER))
    # A newsletter may be set in boxes from end to end.
    if sizes[_ORDER.index("sidebar")] > sizes[0]:
        ranks[ranks == _ORDER.index("sidebar")] = 0
    main = ranks.min()
    return np.where(ranks == main, 0, np.where(ranks == _ORDER.index("boilerplate"), -1, ranks))


def worth_reading(
    kinds: Sequence[str], sentences: Sequence[str], request: Request, has_topic: bool
) -> list[int]:
    """The sentences that the network is given. A menu or a table must not push the lead down."""
    ranks = ranks_of(kinds, sentences)
    main = [sentences[index] for index in np.flatnonzero(ranks == 0).tolist()]
    if has_topic:
        return [n for n, text in enumerate(sentences) if ranks[n] >= 0 or _is_statement(text)]
    if request.per_section or all_fit(main, request):
        return np.flatnonzero(ranks >= 0).tolist()
    return np.flatnonzero((ranks == 0) | np.isin(kinds, _CONTEXT)).tolist()


def on_topic_values(values: NDArray, ranks: NDArray, sentences: Sequence[str]) -> NDArray:
    """A topic's scores, less the cost of each kind.

    What was taken for boilerplate may be the one sentence on the topic. It is picked only then.
    """
    values = values - _RANK_COST * np.where(ranks < 0, _ORDER.index("boilerplate"), ranks)
    is_best = (values > values[ranks >= 0].max()) & list(map(_is_statement, sentences))
    return np.where((ranks >= 0) | is_best, values, -np.inf)


def _is_statement(text: str) -> bool:
    """A menu's entry may be the very word that a topic names."""
    return count_words(text) > 2


def filled_up(
    values: NDArray, ranks: NDArray, sentences: Sequence[str], count: int, words: int | None
) -> NDArray:
    """The scores, with minus infinity for all but the main text and the best of the rest that a
    summary of `count` sentences, or of `words`, has room for beside it."""
    usable = np.flatnonzero(np.isfinite(values))
    others = usable[ranks[usable] > 0]
    if not len(others):
        return values
    sizes = np.array([1 if words is None else count_words(text) for text in sentences])
    room = (count if words is None else words) - sizes[usable[ranks[usable] == 0]].sum()
    values = values.copy()
    for index in others[np.lexsort((-values[others], ranks[others]))]:
        if sizes[index] <= room:
            room -= sizes[index]
        else:
            values[index] = -np.inf
    return values


def all_fit(sentences: Sequence[str], request: Request) -> bool:
    if request.words is not None:
        return request.words >= sum(map(count_words, sentences))
    return request.sentences >= len(sentences) if request.ratio is None else request.ratio == 1
