"""A linear classifier on the tf-idf of a bag of tokens. It needs no torch.

It learns from a corpus in seconds, so it can see far more documents than the encoder has time for.
"""

from collections.abc import Sequence

import numpy as np

# A margin times this is about a calibrated logit; chosen on news, by the validation loss.
_LOGIT_SCALE = 4.0


def tfidf_logits(
    ids: Sequence[int], idf: np.ndarray, weight: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    """[classes], from `idf` [V], `weight` [V, classes] and `bias` [classes]."""
    tokens, counts = np.unique(ids, return_counts=True)
    values = (1 + np.log(counts)) * idf[tokens]
    logits: np.ndarray = values / (np.linalg.norm(values) or 1) @ weight[tokens] + bias
    return logits.astype(np.float32)


def fit_tfidf(
    sources: Sequence[Sequence[int]], labels: Sequence[int], vocabulary: int
) -> dict[str, np.ndarray]:
    """The arguments of `tfidf_logits`: a linear SVM on tf-idf. Every class must be in `labels`."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.svm import LinearSVC

    ids, ends = np.concatenate(sources), np.cumsum([0, *map(len, sources)])
    counts = csr_matrix((np.ones(len(ids)), ids, ends), (len(sources), vocabulary))
    counts.sum_duplicates()
    tfidf = TfidfTransformer(sublinear_tf=True)
    svm = LinearSVC(random_state=0).fit(tfidf.fit_transform(counts), labels)
    # Of two classes, the SVM scores only the second.
    signs = np.array([-1, 1]) if len(svm.classes_) == 2 else 1
    scale = _LOGIT_SCALE * signs
    return {"idf": tfidf.idf_, "weight": svm.coef_.T * scale, "bias": svm.intercept_ * scale}
