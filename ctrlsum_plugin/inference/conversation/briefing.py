"""What a generator reads of a conversation.

From one long brief it would tell only of the opening, and mix up who said what. So it writes a
sentence or two from each of several short ones.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, groupby

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.inference.conversation.condensing import as_text, weightiest
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.text.words import count_words

_WRITTEN_A_PART = 25
_SHORT = 1.25
"""A conversation of up to so many briefs is read whole."""
_USUAL_PARTS, _MOST_PARTS, _SAID_A_FURTHER_PART = 3, 6, 2000
# A thread has a few long turns.
_MOST_MESSAGES, _WORDS_A_MESSAGE = 30, 25


def parts_of(document: Document, words: int | None, about: str, brief_words: int) -> list[str]:
    """Briefs of about `brief_words` each, in order, for a summary of `words` if that is set."""
    said = utterances_of(document)
    size = sum(count_words(one.text) for one in said)
    if size <= _SHORT * brief_words:
        return [as_text(said, about)] if said else []
    unasked = _USUAL_PARTS + (0 if about else size // _SAID_A_FURTHER_PART)
    count = math.ceil(words / _WRITTEN_A_PART) if words else min(unasked, _MOST_PARTS)
    count = min(count, math.ceil(size / brief_words))
    turns = [list(turn) for _, turn in groupby(said, lambda one: one.speaker)]
    if about:
        runs = _even_runs(weightiest(said, count * brief_words, about), count)
        return [as_text(run, about) for run in runs]
    if 1 < count <= len(turns) <= min(_MOST_MESSAGES, size / _WORDS_A_MESSAGE):
        # The first message asks, those that follow answer, and the last ones tell how it ended.
        first, *replies = turns
        shares = groupby(enumerate(replies), lambda pair: pair[0] * (count - 1) // len(replies))
        runs = [first, *([one for _, turn in share for one in turn] for _, share in shares)]
    else:
        runs = _even_runs(said, count)
    return [as_text(weightiest(run, brief_words)) for run in runs]


def _even_runs(said: Sequence[Utterance], count: int) -> list[list[Utterance]]:
    *starts, size = accumulate((count_words(one.text) for one in said), initial=0)
    runs = groupby(zip(starts, said, strict=True), lambda pair: pair[0] * count // (size + 1))
    return [[one for _, one in run] for _, run in runs]
