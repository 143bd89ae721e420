"""`--sub-aspects numbers`: a fourth bit of the control code, for summaries that give figures."""

from collections.abc import Sequence

from numpy.typing import NDArray

import ctrlsum_plugin


@ctrlsum_plugin.register_sub_aspect("numbers")
def has_a_number(sentences: Sequence[str], vectors: NDArray) -> list[bool]:
    """Whether each sentence belongs. A rule may also use their vectors [N, D]."""
    return [any(map(str.isdigit, sentence)) for sentence in sentences]
