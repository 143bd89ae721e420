"""Which kinds of text a summary is picked from: the body, and others where that is too short."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.extraction.query.question import parse_question
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.terms.index import stems
from ctrlsum_plugin.text.words import count_words

_ORDER = get_args(Kind)
# The network reads these beside the body: they often repeat what matters most, which it has learnt
# to notice.
_CONTEXT = ("caption", "footnote")


def kind_ranks(kinds: Sequence[str], sentences: Sequence[str]) -> NDArray[np.int64]:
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


def admit_boilerplate(ranks: NDArray, sentences: Sequence[str], about: str) -> NDArray:
    """Boilerplate that has more of a topic's words than any other text may be picked too."""
    if not (about and (ranks < 0).any()):
        return ranks
    asked = set(stems(parse_question(about).subject))
    shared = np.array([len(asked.intersection(stems(text))) for text in sentences])
    # A menu's entry may be the very word that a topic names.
    is_statement = [count_words(text) > 2 for text in sentences]
    return np.where((shared > shared[ranks >= 0].max()) & is_statement, 1, ranks)


def sentences_to_encode(
    kinds: Sequence[str], sentences: Sequence[str], request: Request, about: str
) -> list[int]:
    """The indices of the sentences that the network is given. A menu or a table is left out where
    it can be, since it would push the lead down."""
    ranks = kind_ranks(kinds, sentences)
    main = [sentences[index] for index in np.flatnonzero(ranks == 0).tolist()]
    if about or request.per_section or all_fit(main, request):
        return np.flatnonzero(admit_boilerplate(ranks, sentences, about) >= 0).tolist()
    return np.flatnonzero((ranks == 0) | np.isin(kinds, _CONTEXT)).tolist()


def fill_with_other_kinds(
    values: NDArray, ranks: NDArray, sentences: Sequence[str], count: int, words: int | None
) -> NDArray:
    """The scores, with minus infinity for what may not be picked. Other kinds of text may be picked
    only to fill what the main text leaves of `count` sentences, or of `words`."""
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
