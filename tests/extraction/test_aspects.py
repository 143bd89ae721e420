from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from scipy.spatial import ConvexHull
from sklearn.decomposition import PCA

from ctrlsum_plugin.backends.encoder import Encoding
from ctrlsum_plugin.extraction.codes import ALL_CODES, Code, code_of, parse_control
from ctrlsum_plugin.extraction.control.membership import centrality, hull_vertices, membership
from ctrlsum_plugin.extraction.labels.oracles import rouge_oracle
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.labels.semantic import recalls, semantic_oracle

seeds = st.integers(0, 10_000)
sentences = st.lists(st.sampled_from("abcdef"), min_size=1, max_size=6)


@pytest.mark.parametrize(
    "text", ["importance,position", " Position , IMPORTANCE", "1,0,1", "[1, 0, 1]"]
)
def test_names_and_bits_are_the_same_code(text):
    assert parse_control(text) == Code(True, False, True)


def test_none_is_a_code_and_any_is_not():
    assert parse_control("none") == Code(False, False, False)
    assert parse_control("any") is None
    assert all(parse_control(code.bits) == parse_control(code.names) == code for code in ALL_CODES)


def test_a_bit_needs_two_sentences_of_three_but_one_of_two():
    picked = np.array([[1, 0, 1], [0, 1, 1], [0, 0, 0]], dtype=bool)
    assert code_of(picked) == Code(position=True)
    assert code_of(picked[:2]) == Code(True, True, True)


def test_membership_by_hand():
    members = membership(np.array([0.1, 0.5, 0.2, 0.0, 0.9]), np.array([1, 0, 0, 1, 0]), k=2)
    assert members.T.astype(int).tolist() == [[0, 1, 0, 0, 1], [1, 0, 0, 1, 0], [1, 1, 1, 1, 0]]


@given(seeds, st.integers(2, 12))
def test_centrality_is_the_mean_pearson_correlation_with_the_others(seed, count):
    vectors = np.random.default_rng(seed).normal(size=(count, 7))
    wanted = (np.corrcoef(vectors).sum(axis=1) - 1) / (count - 1)
    assert centrality(vectors) == pytest.approx(wanted, abs=1e-6)


@given(seeds, st.integers(3, 20))
def test_the_hull_is_that_of_scikit_learns_projection(seed, count):
    vectors = np.random.default_rng(seed).normal(size=(count, 7))
    wanted = ConvexHull(PCA(2).fit_transform(vectors)).vertices
    assert np.flatnonzero(hull_vertices(vectors)).tolist() == sorted(wanted)


@pytest.mark.parametrize(
    ("places", "vertices"),
    [([], []), ([1], [0]), ([1, 2], [0, 1]), ([2, 2, 2], [0]), ([2, 5, 3, 1], [1, 3])],
)
def test_degenerate_hulls(places, vertices):
    vectors = np.outer(places, [1, 2, -1]).astype(np.float16)
    assert np.flatnonzero(hull_vertices(vectors)).tolist() == vertices
    assert np.isfinite(centrality(vectors)).all()


@given(st.lists(sentences, min_size=2, max_size=5), sentences)
def test_overlap_is_rouge_score_without_bigrams_across_sentences(document, reference):
    scorer = RougeScorer(["rouge1", "rouge2"])
    for pair in combinations(range(len(document)), 2):
        first, second = (" ".join(document[i]) for i in pair)
        unigrams = scorer.score(" ".join(reference), f"{first} {second}")["rouge1"].fmeasure
        # A stranger between the two spoils the bigram across, and adds two that we take off.
        recall = scorer.score(" ".join(reference), f"{first} z {second}")["rouge2"].recall
        sizes = sum(len(document[i]) - 1 for i in pair) + len(reference) - 1
        bigrams = 2 * recall * (len(reference) - 1) / max(sizes, 1)
        assert Overlap(document, reference).rouge(np.array([pair]))[0] == pytest.approx(
            unigrams + bigrams
        )


def test_the_greedy_oracle_passes_over_repeats_and_stops_when_nothing_helps():
    document = [text.split() for text in ("x y z", "c d", "a b e", "a b e")]
    assert rouge_oracle(Overlap(document, list("abecd")), 4) == [1, 2]
    assert rouge_oracle(Overlap(document, ["q"]), 4) == []


def test_the_semantic_oracle_by_hand():
    x, y, z = np.eye(3)
    half = 0.5**0.5
    states = np.stack([x, y, half * (x + y), x, y, z, z, x])
    encoding = Encoding(np.zeros((5, 3)), states, np.array([2, 0, 1, 2, 3]))
    found = list(recalls(encoding, slice(0, 3), slice(3, 5)))
    np.testing.assert_allclose(found, [[1, -1, half], [1 / 3, -1, half / 3]], atol=1e-6)
    assert semantic_oracle(encoding, slice(0, 3), slice(3, 5)) == [0]
    assert semantic_oracle(encoding, slice(0, 3), slice(4, 5)) == []
