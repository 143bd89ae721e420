"""The hand-written backward passes give what autograd gives for the plain formulas."""

import pytest
import torch
from torch import nn

from ctrlsum_plugin.generation.pointer import blocked_scores
from ctrlsum_plugin.generation.pointer.attention import Attention
from ctrlsum_plugin.generation.pointer.word_likelihood import word_log_likelihood


def assert_same_with_gradients(found, wanted, inputs):
    torch.testing.assert_close(found, wanted, atol=1e-5, rtol=1e-5)
    upstream = torch.randn_like(wanted)
    gradients = (torch.autograd.grad(result, inputs, upstream) for result in (found, wanted))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("coverage", [False, True])
@pytest.mark.parametrize("block", [1, 1 << 20], ids=["several blocks", "one block"])
def test_blocked_attention(monkeypatch, seed, coverage, block):
    monkeypatch.setattr(blocked_scores, "_NUMBERS_PER_THREAD", block)
    torch.manual_seed(seed)
    batch, steps, width = 2 * torch.get_num_threads() + 1, 1 + 2 * seed, 6
    attention = Attention(4, 4, 4)
    nn.init.normal_(attention.coverage)
    keys, queries = (torch.randn(batch, n, 4, requires_grad=True) for n in (width, steps))
    mask = torch.arange(width) < torch.randint(1, width + 1, (batch, 1))
    assert_same_with_gradients(
        attention._blocked(keys, queries, mask, coverage),
        attention._at_once(keys, queries, mask, coverage),
        [keys, queries, attention.v, *([attention.coverage] if coverage else [])],
    )


@pytest.mark.parametrize("block", [1, 1 << 20], ids=["several blocks", "one block"])
def test_blocked_attention_of_beams(monkeypatch, block):
    monkeypatch.setattr(blocked_scores, "_NUMBERS_PER_THREAD", block)
    torch.manual_seed(0)
    batch, attention = 2 * torch.get_num_threads() + 1, Attention(4, 4, 4)
    nn.init.normal_(attention.coverage)
    keys, states, covered = (torch.randn(batch, *shape) for shape in ((6, 4), (3, 4), (3, 6)))
    mask = torch.arange(6) < torch.randint(1, 7, (batch, 1))
    plain = attention.scores(keys, attention.queries(states), mask, covered)
    torch.testing.assert_close(attention.step(keys, states, mask, covered), plain)


@pytest.mark.parametrize("spread", [1, 100], ids=["mild", "probabilities that underflow"])
def test_the_vocabularys_likelihood(spread):
    torch.manual_seed(0)
    projection, words = nn.Linear(5, 300), torch.randint(300, (9,))
    features = (spread * torch.randn(9, 5)).requires_grad_()
    assert_same_with_gradients(
        word_log_likelihood(projection, features, words),
        projection(features).log_softmax(dim=1)[range(9), words],
        [features, *projection.parameters()],
    )


def test_a_batch_with_no_target_words():
    projection = nn.Linear(5, 7)
    word_log_likelihood(projection, torch.zeros(0, 5), torch.zeros(0).long()).sum().backward()
    assert not projection.weight.grad.any()
