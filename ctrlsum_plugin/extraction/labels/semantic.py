"""The semantic oracle: each reference sentence's best match by BERTScore recall."""

from torch import Tensor
from torch.nn.functional import normalize, pad

MIN_RECALL = 0.5


def recall_matrix(
    source: Tensor, owners: Tensor, reference: Tensor, sizes: Tensor, n: int
) -> Tensor:
    """[R, N]: the BERTScore recall of each reference sentence by each of `n` source sentences.

    `source` and `reference` are token states. `owners` gives each source token's sentence,
    and `sizes` each reference sentence's number of tokens.
    """
    cosines = normalize(source.float(), dim=1) @ normalize(reference.float(), dim=1).T
    best = cosines.new_full((n, len(reference)), -1.0)
    best.scatter_reduce_(0, owners[:, None].expand_as(cosines), cosines, "amax")
    totals = pad(best.cumsum(dim=1), (1, 0))
    ends = sizes.cumsum(dim=0)
    return ((totals[:, ends] - totals[:, ends - sizes]) / sizes.clamp(min=1)).T


def semantic_oracle(recalls: Tensor) -> list[int]:
    """The best source sentence for each reference sentence, unless the match is weak."""
    if not recalls.numel():
        return []
    best, sentences = recalls.max(dim=1)
    return sorted(set(sentences[best >= MIN_RECALL].tolist()))
