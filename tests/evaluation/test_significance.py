import tracemalloc
from itertools import product

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ctrlsum_plugin.evaluation.metrics.base import mean
from ctrlsum_plugin.evaluation.metrics.bleu import Bleu
from ctrlsum_plugin.evaluation.significance import bootstrap_intervals, randomization_p_values

SCORE = st.sampled_from([0.0, 0.1, 0.2, 0.3, 0.7])


def p_value(first, second, seed=1):
    return randomization_p_values({"m": first}, {"m": second}, 10_000, seed)["m"]


def exact_p_value(pairs, score):
    """Try every way to swap the two systems' outputs."""
    gaps = []
    for swapped in product(*[(pair, pair[::-1]) for pair in pairs]):
        first, second = zip(*swapped, strict=True)
        gaps.append(round(abs(score(first) - score(second)), 9))
    return np.mean(np.array(gaps) >= gaps[0])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(SCORE, SCORE), min_size=1, max_size=7))
def test_randomization_approaches_the_exact_test(pairs):
    first, second = map(mean, zip(*pairs, strict=True))
    assert p_value(first, second) == pytest.approx(exact_p_value(pairs, np.mean), abs=0.02)


def test_a_corpus_level_metric_is_computed_again_for_each_sample():
    references = ["a b c d e", "f g h i j k", "l m n o", "p q r s t"]
    pairs = [("a b c d e", "a b"), ("f g h i", "f g x i j k"), ("l", "l m n o"), ("p q r s", "t")]
    expected = exact_p_value(pairs, lambda texts: sacrebleu.corpus_bleu(texts, [references]).score)
    bleu = Bleu(None, None).of_text
    measured = p_value(*(bleu("", texts, references)["bleu"] for texts in zip(*pairs, strict=True)))
    assert measured == pytest.approx(expected, abs=0.02)


def test_p_is_one_for_equal_systems_and_never_zero():
    assert p_value(mean([1, 2, 3]), mean([1, 2, 3])) == 1
    assert p_value(mean([1] * 500), mean([0] * 500)) == 1 / 10_001


def test_intervals_agree_with_scipy():
    values = np.random.default_rng(0).exponential(size=600)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    interval = bootstrap_intervals({"m": mean(values)}, 10_000, seed=1)["m"]
    assert interval == pytest.approx(list(expected), abs=0.005)


def test_figures_follow_the_seed_and_not_the_other_metrics():
    first, second, other = map(mean, np.random.default_rng(0).random((3, 50)))
    alone = bootstrap_intervals({"m": first}, 200, seed=1)["m"]
    assert bootstrap_intervals({"x": other, "m": first}, 200, seed=1)["m"] == pytest.approx(alone)
    assert bootstrap_intervals({"m": first}, 200, seed=2)["m"] != pytest.approx(alone)
    together = randomization_p_values(
        {"x": other, "m": first}, {"m": second, "x": first}, 10_000, 1
    )
    assert together["m"] == p_value(first, second) != p_value(first, second, seed=2)


def test_memory_does_not_grow_with_samples_times_documents():
    first, second = map(mean, np.random.default_rng(0).random((2, 5_000)))
    tracemalloc.start()
    p_value(first, second)
    bootstrap_intervals({"m": first}, 5_000, seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # All the randomization's weights at once would be 400 MB.
    assert peak < 100e6
