"""Divide a conversation into briefs, the short texts that the generator reads.

From one long brief it would summarize only the opening, and mix up who said what. So it writes a
sentence or two from each of several short ones.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, groupby

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.inference.conversation.condensing import as_text, most_salient
from ctrlsum_plugin.inference.conversation.dialogue_acts import turns_of
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.text.words import count_words

_SUMMARY_WORDS_PER_BRIEF = 25
_SHORT = 1.25
"""A conversation of up to this many times the length of a brief is read whole."""
_DEFAULT_BRIEFS, _MAX_BRIEFS, _WORDS_PER_EXTRA_BRIEF = 3, 6, 2000
MAX_MESSAGES, _MIN_MESSAGE_WORDS, _REPLIES_PER_BRIEF = 30, 20, 3


def is_thread(said: Sequence[Utterance]) -> bool:
    """Whether it has a few long turns, as a thread of e-mail does."""
    size = sum(count_words(one.text) for one in said)
    return _DEFAULT_BRIEFS <= len(turns_of(said)) <= min(MAX_MESSAGES, size / _MIN_MESSAGE_WORDS)


def conversation_briefs(
    document: Document, words: int | None, about: str, brief_words: int
) -> list[str]:
    """Return briefs of about `brief_words` words, in order. `words` is the summary's length."""
    said = utterances_of(document)
    size = sum(count_words(one.text) for one in said)
    turns = [list(turn) for _, turn in groupby(said, lambda one: one.speaker)]
    asked = math.ceil(words / _SUMMARY_WORDS_PER_BRIEF) if words else None
    most = asked or _MAX_BRIEFS
    if is_thread(said) and not about and size > brief_words and most >= _DEFAULT_BRIEFS:
        runs = _thread_runs(turns, most)
        return [as_text(most_salient(run, brief_words)) for run in runs]
    if size <= _SHORT * brief_words:
        return [as_text(said, about)] if said else []
    default = _DEFAULT_BRIEFS + (0 if about else size // _WORDS_PER_EXTRA_BRIEF)
    count = min(asked or min(default, _MAX_BRIEFS), math.ceil(size / brief_words))
    if about:
        runs = _even_runs(most_salient(said, count * brief_words, about), count)
        return [as_text(run, about) for run in runs]
    return [as_text(most_salient(run, brief_words)) for run in _even_runs(said, count)]


def _thread_runs(messages: list[list[Utterance]], most: int) -> list[list[Utterance]]:
    """Group a thread into its first message, runs of replies, and its last message."""
    first, *answers, last = messages
    count = min(math.ceil(len(answers) / _REPLIES_PER_BRIEF), most - 2)
    shares = groupby(enumerate(answers), lambda pair: pair[0] * count // len(answers))
    return [first, *([one for _, answer in own for one in answer] for _, own in shares), last]


def _even_runs(said: Sequence[Utterance], count: int) -> list[list[Utterance]]:
    *starts, size = accumulate((count_words(one.text) for one in said), initial=0)
    runs = groupby(zip(starts, said, strict=True), lambda pair: pair[0] * count // (size + 1))
    return [[one for _, one in run] for _, run in runs]
