"""ROUGE as `rouge-score` computes it, with stemming, over words of any script.

That library fills a table cell by cell for each pair of sentences, which is most of its time.
Here a column of the table is one integer. The tests hold the two equal.
"""

import logging
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, pairwise
from statistics import fmean
from typing import NamedTuple

from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.evaluation.inputs.picks import lines_of
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.stemming import stemmed_words

logger = logging.getLogger(__name__)


class Rouge(NamedTuple):
    """F-scores from 0 to 100."""

    rouge1: float
    rouge2: float
    rougeL: float


def rouge(output: Passage, reference: Passage) -> Rouge:
    """ROUGE-L is summary-level: a list holds a sentence an item, a string a sentence a line."""
    output_sentences, reference_sentences = _sentences(output), _sentences(reference)
    written, wanted = list(chain(*output_sentences)), list(chain(*reference_sentences))
    if not written or not wanted:
        return Rouge(0.0, 0.0, 0.0)
    in_order = chain(*(_union_lcs(sentence, output_sentences) for sentence in reference_sentences))
    total = len(written) + len(wanted)
    return Rouge(
        200 * _shared(written, wanted) / total,
        200 * _shared(pairwise(written), pairwise(wanted)) / max(total - 2, 1),
        200 * _shared(written, in_order) / total,
    )


def rouge_of_each(
    name: str, outputs: Sequence[Passage], references: Sequence[Passage | None], *, split: bool
) -> list[Rouge | None]:
    """Each document's ROUGE, or None where it has no reference.

    With `split`, a line may hold several sentences;

    without it, a warning tells when that would give another ROUGE-L."""
    by_line, by_sentence = {}, {}
    for n, (output, reference) in enumerate(zip(outputs, references, strict=True)):
        if reference:
            lines = lines_of(output), lines_of(reference)
            sentences = _split(output), _split(reference)
            by_line[n] = rouge(*lines)
            by_sentence[n] = by_line[n] if sentences == lines else rouge(*sentences)
    if by_line and not split:
        ours, other = (fmean(s.rougeL for s in found.values()) for found in (by_line, by_sentence))
        if abs(ours - other) >= 0.1:
            logger.warning(
                f"{name}: some lines hold several sentences, and ROUGE-L takes each line as one: "
                f"it is {ours:.2f}, but {other:.2f} with `ctrlsum evaluate --split-sentences`"
            )
    return list(map((by_sentence if split else by_line).get, range(len(outputs))))


def _split(passage: Passage) -> list[str]:
    if not isinstance(passage, str):
        return passage
    return [sentence for line in lines_of(passage) for sentence in split_sentences(line)]


def _sentences(passage: Passage) -> list[list[str]]:
    return [stemmed_words(line) for line in lines_of(passage)]


def _shared(first: Iterable[Hashable], second: Iterable[Hashable]) -> int:
    left, right = Counter(first), Counter(second)
    return sum(min(left[item], right[item]) for item in left.keys() & right.keys())


def _union_lcs(reference: Sequence[str], sentences: Iterable[Sequence[str]]) -> list[str]:
    """The reference's words that lie on a longest common subsequence with some sentence."""
    places: dict[str, int] = {}
    for index, word in enumerate(reference):
        places[word] = places.get(word, 0) | 1 << index
    union = 0
    for sentence in sentences:
        union |= _lcs([places.get(word, 0) for word in sentence], len(reference))
    return [word for index, word in enumerate(reference) if union >> index & 1]


def _lcs(matches: Sequence[int], length: int) -> int:
    """The positions of a longest common subsequence in a reference of `length` words, as bits.

    `matches` holds, for each word of the other sentence, its positions in the reference.
    """
    # The bit-vector recurrence: `flat` has a bit for each row where the column does not grow.
    flat = rows_left = (1 << length) - 1
    stops = []
    for match in matches:
        if carried := flat & match:
            flat = (flat + carried) | (flat - carried)
        stops.append(match | ~flat)
    # Walk back breaking ties as rouge-score does: up a column until it matches or would shrink.
    found = 0
    for match, stop in zip(reversed(matches), reversed(stops), strict=True):
        if not (row := (stop & rows_left).bit_length()):
            break
        rows_left = (1 << row) - 1
        if hit := match & 1 << row - 1:
            found |= hit
            rows_left >>= 1
    return found
