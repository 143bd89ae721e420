"""What a generator reads of a conversation."""

import math
from itertools import accumulate, groupby

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.inference.conversation.condensing import condensed
from ctrlsum_plugin.inference.conversation.utterances import utterances_of
from ctrlsum_plugin.text.words import count_words

# The adapters write about three sentences from a brief. So a long summary, or one of a whole
# meeting, is written in parts, each from a stretch of the conversation.
_WRITTEN_A_PART = 80
_SAID_A_PART, _MOST_PARTS = 2000, 3


def parts_of(document: Document, words: int | None, about: str, brief_words: int) -> list[str]:
    """Briefs of at most `brief_words` each, in order, for a summary of `words` if that is set."""
    said = utterances_of(document)
    starts = list(accumulate((count_words(one.text) for one in said), initial=0))
    if about:
        count = 1
    elif words:
        count = min(math.ceil(words / _WRITTEN_A_PART), math.ceil(starts[-1] / brief_words))
    else:
        count = min(1 + starts[-1] // _SAID_A_PART, _MOST_PARTS)
    runs = groupby(
        zip(starts, said, strict=False), lambda pair: pair[0] * count // (starts[-1] + 1)
    )
    return [condensed([one for _, one in run], brief_words, about) for _, run in runs]
