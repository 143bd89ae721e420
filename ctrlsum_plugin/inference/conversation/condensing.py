"""Cut a conversation down to what a generator can read. Training reads the same text."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.text.words import count_words

_CHATTER = frozenset(
    Sentence(
        """yeah yes yep okay ok right well oh like just know mean think thing things kind sort
        really actually maybe gonna wanna going go get got something good great sure not very one
        bit lot now here see say guess stuff mm hmm huh cause anyway basically quite probably
        thanks thank regards hi hello""",
        "en",
    ).terms
)
# These were chosen by the share of a reference's terms that its brief holds.
_NEAR_QUESTION = 2.0
"""What a sentence gains, at most, by standing among the question's terms."""
_REPEATED = 0.3
"""A term's weight is multiplied by this each time that it is taken."""
_LONG_TURN = 150
"""After so many words of a turn its others count half, so that every message has its say."""
_SENTENCE_COST = 6
"""In words. Without it, scraps would win."""
_ASKS_OR_ANSWERS = 0.3
"""What a question gains, and a turn's first sentence, which is often the answer."""
_WINDOW = np.hanning(11)


def as_text(utterances: Sequence[Utterance], about: str = "") -> str:
    """Each turn as `Name: words`, after the question if there is one."""
    turns = groupby(utterances, lambda one: one.speaker)
    lines = [
        (f"{speaker}: " if speaker else "") + " ".join(_ended(one.text) for one in turn)
        for speaker, turn in turns
    ]
    return " ".join([f"Question: {_ended(about)}", *lines] if about and lines else lines)


def topic_terms(text: str) -> set[str]:
    """The stems that tell what is talked about."""
    return {term for term in Sentence(text, "en").content if len(term) > 1} - _CHATTER


def weightiest(utterances: Sequence[Utterance], words: int, about: str = "") -> list[Utterance]:
    """Greedily, those with most of the common terms for their length, as in SumBasic."""
    sizes = np.array([count_words(one.text) + 1 for one in utterances])
    if sizes.sum() <= words:
        return list(utterances)
    terms = [sorted(topic_terms(one.text)) for one in utterances]
    holders = defaultdict(list)
    for number, own in enumerate(terms):
        for term in own:
            holders[term].append(number)
    weights = {term: math.log1p(len(numbers)) for term, numbers in holders.items()}
    hits = np.zeros(len(terms))
    for term in sorted(topic_terms(about) & holders.keys()):
        hits[holders[term]] += len(holders[term]) ** -0.5
        weights[term] = math.log1p(len(terms))
    values = np.array([sum(map(weights.__getitem__, own)) for own in terms], float)
    near = np.convolve(hits, _WINDOW)[len(_WINDOW) // 2 :][: len(hits)]
    priors = (1 + _NEAR_QUESTION * near / (near.max() or 1)) / (sizes + _SENTENCE_COST)
    turns = np.cumsum([0, *(one.speaker != other.speaker for one, other in pairwise(utterances))])
    opens_turn = np.diff(turns, prepend=-1) > 0
    asks = np.array([one.text.endswith("?") for one in utterances])
    priors *= 1 + _ASKS_OR_ANSWERS * (opens_turn | asks)
    taken, kept = np.zeros(turns[-1] + 1), []
    while (gains := values * priors * (sizes <= words) / (_LONG_TURN + taken[turns])).max() > 0:
        kept.append(best := int(gains.argmax()))
        priors[best], words = 0, words - sizes[best]
        taken[turns[best]] += sizes[best]
        for term in terms[best]:
            values[holders[term]] -= weights[term] * (1 - _REPEATED)
            weights[term] *= _REPEATED
    return [utterances[number] for number in sorted(kept) or [0]]


def _ended(text: str) -> str:
    """Without a stop, a chat's line would run into the next speaker's name."""
    return f"{text}." if text[-1].isalnum() else text
