"""Guess a summary's next tokens from its source, so that one step can verify several.

Most of a summary is copied. So where its last tokens stand in the source, those that follow there
are a good draft (Yang et al., 2023, "Inference with Reference").
"""

from collections import defaultdict
from collections.abc import Sequence

_LONGEST_MATCH = 8


class SourceLookup:
    def __init__(self, source: Sequence[int]) -> None:
        self._source = tuple(source)
        self._places = defaultdict(list)
        for place, token in enumerate(source):
            self._places[token].append(place)

    def draft(self, written: Sequence[int], most: int) -> tuple[int, ...]:
        """What follows the longest match of the end of `written`, or the first of several.

        A short match is often chance, so it earns a shorter draft.
        """
        if not written:
            return ()
        matches = [(self._match(written, place), -place) for place in self._places[written[-1]]]
        length, place = max(matches, default=(0, 0))
        return self._source[1 - place :][: min(most, 3 * length)]

    def _match(self, written: Sequence[int], place: int) -> int:
        most = min(len(written), place + 1, _LONGEST_MATCH)
        return next((n for n in range(most) if written[-1 - n] != self._source[place - n]), most)
