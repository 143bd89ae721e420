"""The hierarchy of Nishino et al. (2019), applied in the search. It needs no torch.

A source word that matters to a shorter output should matter to a longer one too. In training
each decoder is shown its target, so the loss never sees two decoders choose different parts of a
source. Here each writes several candidates, and the set that keeps the hierarchy is taken.

Words are compared, not attention, because a pretrained decoder's attention rests on </s>.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations, product

import numpy as np

from ctrlsum_plugin.backends.layers import log_softmax
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.core.outputs import TEXTS
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.text.words import words

# These five were chosen on validation documents of two stories. A cost is in the unit of a
# candidate's score, the log-probability of a token.
DIVERSITY = 2.0
"""The strength of the diverse beam search. A plain beam's candidates all tell one story."""
_DISAGREEMENT_COST = 0.4
"""The cost of a longer text that has none of a shorter one's source words."""
_ENOUGH_SHARED = 0.3
"""With this share of them it costs nothing, so that a summary need not repeat its headline."""
_FIRST_TOKEN_WEIGHT = 0.2
"""The extra weight of the longest text's first token. That token chooses what the text is about,
and a mean over all tokens would hide how unlikely the choice was."""
_TEXTS_WEIGHT = 3.0
"""The weight of a class's log-probability given the chosen texts. Given the source, it is 1."""


def agreeing_texts(
    candidates: Mapping[str, Sequence[Candidate]], source: str
) -> dict[str, Candidate]:
    """The likeliest set of one document's texts, less the cost of each pair's disagreement."""
    names = [name for name in TEXTS if name in candidates]
    counts = Counter(words(source))
    # With a word that the source repeats, two texts may agree by chance, so it weighs less.
    taken = {
        name: [
            {word: 1 / counts[word] for word in words(joined(one.text)) if word in counts}
            for one in candidates[name]
        ]
        for name in names
    }

    def score(ranks: Sequence[int]) -> float:
        chosen = [candidates[name][rank] for name, rank in zip(names, ranks, strict=True)]
        own = (taken[name][rank] for name, rank in zip(names, ranks, strict=True))
        cost = sum(_disagreement(shorter, longer) for shorter, longer in combinations(own, 2))
        opening = sum(chosen[-1].positional_scores[:1])
        return (
            sum(one.score for one in chosen)
            + _FIRST_TOKEN_WEIGHT * opening
            - _DISAGREEMENT_COST * cost
        )

    best = max(product(*(range(len(candidates[name])) for name in names)), key=score)
    return {name: candidates[name][rank] for name, rank in zip(names, best, strict=True)}


def _disagreement(shorter: Mapping[str, float], longer: Mapping[str, float]) -> float:
    """From 0 to 1. A text that takes no word from the source gets no credit for agreeing."""
    shared = sum(weight for word, weight in shorter.items() if word in longer)
    return max(0.0, 1 - shared / (sum(shorter.values()) or 1) / _ENOUGH_SHARED)


def agreeing_classes(
    of_source: Sequence[Candidate], of_texts: Sequence[Candidate]
) -> list[Candidate]:
    """Rank a label's classes by two predictions: from the source, and from the chosen texts.
    Each lists every class, with its log-probability."""
    second = {joined(one.text): _TEXTS_WEIGHT * one.score for one in of_texts}
    logs = np.array([one.score + second.get(joined(one.text), 0.0) for one in of_source])
    scores = log_softmax(logs).tolist()
    ranked = sorted(zip(scores, of_source, strict=True), key=lambda pair: -pair[0])
    return [Candidate(one.text, score, [score]) for score, one in ranked]
