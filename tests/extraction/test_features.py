from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlsum_plugin.extraction.codes import ALL_CODES, code_of
from ctrlsum_plugin.extraction.features import FEATURE_COUNT, sentence_features
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.labels.soft_labels import soft_labels


def meets(members, picked, code):
    found = code_of(members[list(picked)])
    return set(code.turned_on) <= set(found.turned_on) if any(code) else not any(found)


@given(st.integers(0, 9999), st.integers(1, 9))
def test_soft_labels_equal_a_plain_sum_over_extracts(seed, count):
    rng = np.random.default_rng(seed)
    *document, reference = (list(rng.choice(list("abcdefgh"), 5)) for _ in range(count + 1))
    overlap, members = Overlap(document, reference), rng.random((count, 3)) < 0.4
    wanted = np.zeros((count, 9))
    for extract in combinations(range(count), min(3, count)):
        weight = np.exp(overlap.rouge(np.array([extract]))[0] / 0.04)
        allowed = [*(meets(members, extract, code) for code in ALL_CODES), True]
        wanted[list(extract)] += weight * np.array(allowed)
    wanted *= min(3, count) / wanted.sum(axis=0).clip(min=1e-9)
    assert soft_labels(overlap, members) == pytest.approx(wanted, abs=1e-3)


def test_some_features_by_hand():
    sentences = [["river", "floods"], ["river", "floods", "in", "2020"], ["calm"]]
    vectors = np.array([[1, 0], [1, 1], [0, 1]], np.float16)
    second = sentence_features(sentences, vectors, np.array([0.1, 0.3, 0.2]))[1]
    assert second[[0, 2, 8]] == pytest.approx([1 / 2, 1 / 3, 1], abs=1e-3), "place and rank"
    assert second[[9, 11, 12]] == pytest.approx([2 * 0.5**0.5] * 3, abs=1e-3), "cosines"
    assert second[[15, 16, 19]] == pytest.approx([2 * 2 / 3, 2 / 3, 3 / 3], abs=1e-3), "reuse"


@pytest.mark.parametrize("count", [0, 1, 600])
def test_features_stay_finite_and_small(count):
    features = sentence_features([[]] * count, np.zeros((count, 4), np.float16), np.zeros(count))
    assert features.shape == (count, FEATURE_COUNT) and (abs(features) < 5).all()
