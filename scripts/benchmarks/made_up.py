"""A corpus of made-up words, of CNN/DailyMail's sizes, for a machine that has no corpus."""

from collections.abc import Iterator
from itertools import count, product
from typing import Any

import numpy as np

# An article has about 770 words, and its highlights about 55.
_SENTENCES, _WORDS, _HIGHLIGHTS, _HIGHLIGHT_WORDS = 35, 22, 4, 14


def made_up_records(split: str) -> Iterator[dict[str, Any]]:
    """An endless stream. Words follow Zipf's law, and a highlight is the start of a sentence."""
    rng = np.random.default_rng(list(split.encode()))
    syllables = list(map("".join, product("bdfgklmnprst", "aeio")))
    words = np.array([*map("".join, product(syllables, repeat=3))])
    np.random.default_rng(0).shuffle(words)
    ranks = np.cumsum(1 / np.arange(1, len(words) + 1))

    def written(sentences: list[Any]) -> str:
        return " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)

    for number in count():
        sizes = 3 + rng.gamma(3, (_WORDS - 3) / 3, 5 + int(rng.gamma(3, (_SENTENCES - 4) / 3)))
        ends = sizes.round().astype(int).cumsum()
        drawn = words[ranks.searchsorted(rng.uniform(0, ranks[-1], ends[-1]))]
        text = np.split(drawn, ends[:-1])
        picks = sorted(rng.choice(min(len(text), 12), _HIGHLIGHTS, replace=False))
        summary = written([text[i][:_HIGHLIGHT_WORDS] for i in picks])
        yield {"id": f"{split}-{number}", "text": written(text), "summary": summary}
