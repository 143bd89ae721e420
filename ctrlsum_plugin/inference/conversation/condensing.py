"""Cut a conversation down to its most salient sentences, for training and for inference."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.text.words import count_words

_SPEECH_STOP_TERMS = frozenset(
    Sentence(
        """yeah yes yep okay ok right well oh like just know mean think thing things kind sort
        really actually maybe gonna wanna going go get got something good great sure not very one
        bit lot now here see say guess stuff mm hmm huh cause anyway basically quite probably
        thanks thank regards hi hello""",
        "en",
    ).terms
)
# These values were tuned for the share of a reference summary's terms that its brief holds.
_QUERY_BONUS = 2.0
"""The largest relative bonus of a sentence for being near the terms of `--about`."""
_REPEAT_DECAY = 0.3
"""A term's weight is multiplied by this each time a sentence that holds it is chosen."""
_LONG_TURN = 150
"""Once this many words of a turn are chosen, its other sentences score half."""
_SENTENCE_COST = 6
"""This many words are added to each sentence's length, or fragments would score highest."""
_QUESTION_BONUS = 0.3
"""The relative bonus of a question, and of a turn's first sentence, which is often the answer."""
_WINDOW = np.hanning(11)


def as_text(utterances: Sequence[Utterance], about: str = "") -> str:
    """Format each turn as `Name: words`, after the question if there is one."""
    turns = groupby(utterances, lambda one: one.speaker)
    lines = [
        (f"{speaker}: " if speaker else "") + " ".join(_with_stop(one.text) for one in turn)
        for speaker, turn in turns
    ]
    return " ".join([f"Question: {_with_stop(about)}", *lines] if about and lines else lines)


def topic_terms(text: str) -> set[str]:
    """Return the stems of the content words, without the fillers of speech."""
    return {term for term in Sentence(text, "en").content if len(term) > 1} - _SPEECH_STOP_TERMS


def most_salient(utterances: Sequence[Utterance], words: int, about: str = "") -> list[Utterance]:
    """Choose the sentences with the most frequent terms for their length, as SumBasic does."""
    sizes = np.array([count_words(one.text) + 1 for one in utterances])
    if sizes.sum() <= words:
        return list(utterances)
    terms = [sorted(topic_terms(one.text)) for one in utterances]
    postings = defaultdict(list)
    for number, own in enumerate(terms):
        for term in own:
            postings[term].append(number)
    weights = {term: math.log1p(len(numbers)) for term, numbers in postings.items()}
    hits = np.zeros(len(terms))
    for term in sorted(topic_terms(about) & postings.keys()):
        hits[postings[term]] += len(postings[term]) ** -0.5
        weights[term] = math.log1p(len(terms))
    values = np.array([sum(map(weights.__getitem__, own)) for own in terms], float)
    near = np.convolve(hits, _WINDOW)[len(_WINDOW) // 2 :][: len(hits)]
    priors = (1 + _QUERY_BONUS * near / (near.max() or 1)) / (sizes + _SENTENCE_COST)
    turns = np.cumsum([0, *(one.speaker != other.speaker for one, other in pairwise(utterances))])
    opens_turn = np.diff(turns, prepend=-1) > 0
    asks = np.array([one.text.endswith("?") for one in utterances])
    priors *= 1 + _QUESTION_BONUS * (opens_turn | asks)
    taken, kept = np.zeros(turns[-1] + 1), []
    while (gains := values * priors * (sizes <= words) / (_LONG_TURN + taken[turns])).max() > 0:
        kept.append(best := int(gains.argmax()))
        priors[best], words = 0, words - sizes[best]
        taken[turns[best]] += sizes[best]
        for term in terms[best]:
            values[postings[term]] -= weights[term] * (1 - _REPEAT_DECAY)
            weights[term] *= _REPEAT_DECAY
    return [utterances[number] for number in sorted(kept) or [0]]


def _with_stop(text: str) -> str:
    """Without a stop, a chat's line would run into the next speaker's name."""
    return f"{text}." if text[-1].isalnum() else text
