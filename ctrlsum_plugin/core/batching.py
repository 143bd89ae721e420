"""Group examples into batches, dropping none and padding little."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

# The padding that any batch may have, however few tokens it holds.
_FREE_PADDING = 4096


def batches_of(
    indices: Iterable[int],
    sizes: Sequence[int] | np.ndarray,
    max_tokens: int | None = None,
    max_documents: int | None = None,
) -> Iterator[list[int]]:
    """Keep the order of `indices`. A document longer than `max_tokens` is a batch of its own.

    A batch also ends before it is mostly padding, or one book would pad 63 articles to its length.
    """
    batch: list[int] = []
    longest = total = 0
    for index in indices:
        size = int(sizes[index])
        padded = (len(batch) + 1) * max(longest, size)
        too_long = max_tokens and padded > max_tokens
        wasteful = padded > 2 * (total + size) + _FREE_PADDING
        if batch and (too_long or wasteful or len(batch) == max_documents):
            yield batch
            batch, longest, total = [], 0, 0
        batch.append(index)
        longest, total = max(longest, size), total + size
    if batch:
        yield batch
