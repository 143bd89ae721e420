"""Sampling, groups, prefixes and ensembles, over tables of P(word | previous word)."""

import math
from collections import Counter

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.generation.beam import PLAIN, Strategy
from ctrlsum_plugin.generation.beam.torch_step import beam_search
from ctrlsum_plugin.generation.ensemble import Ensemble
from ctrlsum_plugin.generation.generator import Decoding
from ctrlsum_plugin.generation.search import SearchConfig

# Not the ids of either generator.
FIRST, BANNED, END = 5, 5, 0
FLAT = [0.1, 0.4, 0.2, 0.15, 0.05, 0.1]


class Chain:
    """A generator whose document i has the table `tables[i]`, and looks at its previous word."""

    def __init__(self, tables):
        self.tables = torch.as_tensor(tables).expand(-1, 6, 6)

    def start(self, source, lengths, searches):
        def step(memory, state, previous):
            looks = torch.nn.functional.one_hot(previous, 6).float()
            return looks @ memory["tables"], looks, state

        return {"text": Decoding(step, {"tables": self.tables}, None, FIRST, END, [BANNED])}


def search(generator, size, config, strategy=PLAIN, prefixes=()):
    decoding = generator.start(None, None, {"text": config})["text"]
    return beam_search(decoding, [1] * size, config, torch.device("cpu"), strategy, prefixes)


def tables(seed, size=3):
    return torch.randn(size, 6, 6, generator=torch.Generator().manual_seed(seed)).softmax(dim=2)


def diverse_by_hand(table, groups, width, strength, longest):
    """Algorithm 1 of Vijayakumar et al. (2016), with fairseq's rule for ending."""
    alive, ended = [[(0.0, [FIRST])] for _ in range(groups)], [[] for _ in range(groups)]
    for length in range(longest + 1):
        taken = Counter()
        words = [END] * (length > 0) + [1, 2, 3, 4] * (length < longest)
        for group, done in enumerate(ended):
            options = [
                (total + math.log(table[ids[-1]][word]), [*ids, word])
                for total, ids in alive[group]
                for word in words
            ]
            options.sort(key=lambda item: strength * taken[item[1][-1]] - item[0])
            taken.update(ids[-1] for _, ids in options[:width])
            done += [item for item in options[:width] if item[1][-1] == END][: width - len(done)]
            going_on = [item for item in options if item[1][-1] != END]
            alive[group] = going_on[:width] if len(done) < width else []
    return sorted((-total / (len(ids) - 1), ids[1:-1]) for done in ended for total, ids in done)


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(1, 3), st.integers(1, 2), st.sampled_from([0.3, 2.1]))
def test_groups_equal_the_papers_algorithm(seed, groups, width, strength):
    config, chains = SearchConfig(groups * width, groups * width, max_len_b=2), tables(seed)
    found = search(Chain(chains), 3, config, Strategy(groups, strength))
    for table, ranked in zip(chains.tolist(), found, strict=True):
        wanted = diverse_by_hand(table, groups, width, strength, 2)
        assert [item.ids for item in ranked] == [ids for _, ids in wanted]
        assert [-item.score for item in ranked] == pytest.approx([s for s, _ in wanted], abs=1e-5)


@pytest.mark.fairseq
@pytest.mark.parametrize(
    ("top_k", "top_p", "temperature", "weights"),
    [
        # The end is barred at the first step, and the last word always.
        (-1, -1, 1, [8, 4, 3, 1]),
        (2, -1, 1, [8, 4, 0, 0]),
        (-1, 0.8, 1, [8, 4, 3, 0]),
        (2, 0.6, 1, [1, 0, 0, 0]),
        (99, -1, 0.5, [64, 16, 9, 1]),
    ],
)
def test_samples_follow_the_distribution(top_k, top_p, temperature, weights):
    from ctrlsum_plugin.tasks.searching import sampler

    generator = Ensemble([Chain([[FLAT]] * 40)], temperature)
    strategy = Strategy(draw=sampler(top_k, top_p))
    found = search(generator, 40, SearchConfig(100, 100, max_len_b=3), strategy)
    samples = [item for ranked in found for item in ranked]
    firsts = Counter(item.ids[0] for item in samples)
    assert len(samples) == 4000 and {len(item.ids) for item in samples} <= {1, 2, 3}
    assert set(firsts) == {word for word, weight in enumerate(weights, 1) if weight}
    shares = [firsts[word] / 4000 for word in range(1, 5)]
    assert shares == pytest.approx([weight / sum(weights) for weight in weights], abs=0.025)
    if temperature == 1:
        logs = [math.log(FLAT[word]) for word in [*samples[-1].ids, END]]
        assert samples[-1].log_probabilities == pytest.approx(logs, abs=1e-5)


def test_a_prefix_outranks_bans_and_limits():
    prefixes = [[], [4], [BANNED, 4, 4, 4], [3, END]]
    config = SearchConfig(2, min_len=2, max_len_b=2, no_repeat_ngram_size=1)
    found = search(Chain([[FLAT]] * 4), 4, config, prefixes=prefixes)
    assert sorted(found[0][0].ids) == [1, 2]
    assert [best.ids for (best,) in found[1:]] == [[4, 1], [BANNED, 4, 4, 4], [3]]
    assert found[3][0].score == pytest.approx(math.log(0.15 * 0.1) / 2)


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_an_ensemble_is_the_mean_and_alignments_follow_their_beams(seed):
    one, other, config = tables(seed), tables(seed + 1), SearchConfig(3, 3, max_len_b=2)
    found = search(Ensemble([Chain(one), Chain(other)]), 3, config, Strategy(aligned=True))
    for table, ranked in zip(((one + other) / 2).tolist(), found, strict=True):
        assert [item.ids for item in ranked] == [i for _, i in diverse_by_hand(table, 1, 3, 0, 2)]
        assert all(item.places == [FIRST, *item.ids[:-1]] for item in ranked)
