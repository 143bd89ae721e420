from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.extraction.choosing import _within_words
from ctrlsum_plugin.extraction.codes import ALL_CODES, code_of
from ctrlsum_plugin.extraction.features import FEATURE_COUNT, sentence_features
from ctrlsum_plugin.extraction.labels.overlap import Overlap
from ctrlsum_plugin.extraction.labels.soft_labels import soft_labels
from ctrlsum_plugin.extraction.picking import REDUNDANCY, Picker
from ctrlsum_plugin.extraction.store import SENTENCE_ROW, EncodedDocument

TEXTS = ["The dam broke at noon.", "Later the dam broke again.", "Fields flooded.", "All fled."]


def pick(redundancy, scores, texts, k):
    return Picker(redundancy).pick(np.array(scores), texts, np.zeros((len(texts), 3), bool), k)


def meets(members, picked, code):
    found = code_of(members[list(picked)])
    return all(found[i] for i in range(3) if code[i]) if any(code) else not any(found)


def test_trigram_blocking_passes_over_a_sentence_unless_it_is_needed():
    scores = [-0.2, -0.1, -0.3, -0.4]
    assert pick("none", scores, TEXTS, 2) == [0, 1]
    assert pick("trigram", scores, TEXTS, 2) == [1, 2]
    assert pick("trigram", scores[:3], [*TEXTS[:2], "Yes, the dam broke."], 2) == [0, 1]


@pytest.mark.parametrize(("third", "picked"), [(-0.9, [1, 2]), (-1.1, [0, 1])])
def test_overlap_costs_by_hand(third, picked):
    # The first two share 2 bigrams and have 5 words: 2 * 2 / 5 = 0.8, on top of -0.2.
    assert pick("overlap", [-0.2, -0.1, third, -9.0], TEXTS, 2) == picked


@pytest.mark.parametrize("redundancy", ["trigram", "overlap"])
def test_repeats_and_blanks_are_not_picked(redundancy):
    assert pick(redundancy, [-2.0, -1.0, 0.0, -3.0], ["Go.", "Go.", " ", "Go."], 3) == [1]


@settings(max_examples=400)
@given(
    st.integers(0, 9999),
    st.integers(1, 13),
    st.integers(1, 7),
    st.sampled_from(ALL_CODES),
    st.sampled_from(REDUNDANCY),
)
def test_a_code_is_met_whenever_any_summary_meets_it(seed, count, k, code, redundancy):
    rng = np.random.default_rng(seed)
    members, scores = rng.random((count, 3)) < 0.3, -rng.random(count)
    texts = [f"{i} " + " ".join(rng.choice(list("abc"), 4)) for i in range(count)]
    picked = Picker(redundancy, code).pick(scores, texts, members, k)
    assert picked == sorted(set(picked)) and len(picked) == min(k, count)
    allowed = [s for s in combinations(range(count), len(picked)) if meets(members, s, code)]
    assert meets(members, picked, code) == bool(allowed)
    if allowed and redundancy == "none" and k <= 3:
        assert scores[picked].sum() == pytest.approx(max(scores[list(s)].sum() for s in allowed))


@settings(max_examples=300)
@given(st.integers(0, 9999), st.integers(1, 9), st.integers(1, 40), st.sampled_from(ALL_CODES))
def test_a_code_is_met_whenever_any_summary_within_the_words_meets_it(seed, count, budget, code):
    rng = np.random.default_rng(seed)
    rows = np.zeros(count, SENTENCE_ROW)
    rows["centrality"], rows["on_hull"] = rng.random(count), rng.random(count) < 0.3
    document, sizes = EncodedDocument(None, rows), rng.integers(1, 20, count)
    texts = [" ".join([f"w{i}"] * size) for i, size in enumerate(sizes)]
    picked = _within_words(Picker("overlap", code), -5 * rng.random(count), document, texts, budget)
    allowed = [
        chosen
        for k in range(1, count + 1)
        for chosen in map(list, combinations(range(count), k))
        if sizes[chosen].sum() <= budget and meets(document.membership(k), chosen, code)
    ]
    assert picked in allowed or not allowed
    assert 0 < sizes[picked].sum() <= max(budget, sizes.min())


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
