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
_MOST_MESSAGES, _WORDS_A_MESSAGE, _ANSWERS_A_PART = 30, 20, 3


def parts_of(document: Document, words: int | None, about: str, brief_words: int) -> list[str]:
    """Briefs of about `brief_words` each, in order, for a summary of `words` if that is set."""
    said = utterances_of(document)
    size = sum(count_words(one.text) for one in said)
    turns = [list(turn) for _, turn in groupby(said, lambda one: one.speaker)]
    asked = math.ceil(words / _WRITTEN_A_PART) if words else None
    is_thread = _USUAL_PARTS <= len(turns) <= min(_MOST_MESSAGES, size / _WORDS_A_MESSAGE)
    if is_thread and not about and size > brief_words and (asked or _MOST_PARTS) >= _USUAL_PARTS:
        runs = _thread_runs(turns, asked or _MOST_PARTS)
        return [as_text(weightiest(run, brief_words)) for run in runs]
    if size <= _SHORT * brief_words:
        return [as_text(said, about)] if said else []
    unasked = _USUAL_PARTS + (0 if about else size // _SAID_A_FURTHER_PART)
    count = min(asked or min(unasked, _MOST_PARTS), math.ceil(size / brief_words))
    if about:
        runs = _even_runs(weightiest(said, count * brief_words, about), count)
        return [as_text(run, about) for run in runs]
    return [as_text(weightiest(run, brief_words)) for run in _even_runs(said, count)]


def _thread_runs(messages: list[list[Utterance]], most: int) -> list[list[Utterance]]:
    """The first message asks, those that follow answer, and the last tells how it ended."""
    first, *answers, last = messages
    count = min(math.ceil(len(answers) / _ANSWERS_A_PART), most - 2)
    shares = groupby(enumerate(answers), lambda pair: pair[0] * count // len(answers))
    return [first, *([one for _, answer in own for one in answer] for _, own in shares), last]


def _even_runs(said: Sequence[Utterance], count: int) -> list[list[Utterance]]:
    *starts, size = accumulate((count_words(one.text) for one in said), initial=0)
    runs = groupby(zip(starts, said, strict=True), lambda pair: pair[0] * count // (size + 1))
    return [[one for _, one in run] for _, run in runs]
