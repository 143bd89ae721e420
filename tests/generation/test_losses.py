import math

import pytest
import torch

from ctrlsum_plugin.generation.generator import MASKED, LossWeights, Taught
from ctrlsum_plugin.generation.losses import consistency_loss, coverage_loss, total_loss
from ctrlsum_plugin.generation.pointer.attention import Attention
from ctrlsum_plugin.generation.pointer.decoder import mixed_log_likelihood
from generation.tiny import BY_HAND, SOURCE_LENGTHS, losses, network, sigmoid


def taught(scores, steps):
    return Taught(None, torch.tensor([scores], dtype=torch.float32), torch.tensor([steps]).bool())


@pytest.mark.parametrize(
    ("word", "probability"),
    [(5, 0.75 * 0.2), (6, 0.25 * (0.1 + 0.6)), (4, 0.75 * 0.4 + 0.25 * 0.3), (7, 0.0)],
    ids=["in the vocabulary", "twice in the source", "in both", "in neither"],
)
def test_the_mixed_likelihood_by_hand(word, probability):
    generated = torch.tensor([{4: math.log(0.4), 5: math.log(0.2)}.get(word, MASKED)])
    scores = torch.tensor([[0.1, 0.3, 0.6]]).log().requires_grad_()
    gate = torch.tensor([math.log(3)])
    found = mixed_log_likelihood(
        generated.requires_grad_(), gate, scores, torch.tensor([[6, 4, 6]]), torch.tensor([word])
    )
    assert found.exp().item() == pytest.approx(probability)
    found.backward()
    assert all(value.isfinite().all() for value in (found, generated.grad, scores.grad))


def test_each_tasks_loss_by_hand_in_a_network_with_no_weights():
    model = network()
    for weight in model.parameters():
        weight.data.zero_()
    category, headline, summary = losses(model, [0, 1, 2])[:, :3].T.tolist()
    assert category == pytest.approx([math.log(2), math.log(2), 0])
    # Half of P(w) is spread over 6 words, and half over the source: 5 positions, then 1, then 8.
    likelihoods = [
        [2 / 10, 1 / 12 + 1 / 10],
        [1 / 12, 1 / 12, 1 / 12, 1 / 12 + 1 / 2],
        [1 / 16, 1 / 16, 1 / 12 + 1 / 16],
    ]
    assert headline == pytest.approx([-sum(map(math.log, row)) / len(row) for row in likelihoods])
    assert summary[1:] == pytest.approx([0, math.log(16)])


def test_the_coverage_loss_by_hand():
    attention = torch.tensor([[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.5, 0.5]]).log().tolist()
    # The second step meets [0.9, 0.1], the third [1.5, 0.5]; the fourth is padding.
    wanted = (0 + (0.6 + 0.1) + (0.2 + 0.5)) / 3
    assert coverage_loss(taught(attention, [1, 1, 1, 0])).item() == pytest.approx(wanted)


def test_coverage_enters_the_scores_by_hand():
    attention = Attention(1, 1, 1)
    attention.v.data.fill_(2)
    attention.coverage.data.fill_(-1)
    keys = torch.tensor([[[0.0], [1.0]]])
    scores = attention(keys, torch.zeros(1, 2, 1), torch.ones(1, 2).bool(), coverage=True)
    second_share = 1 / (1 + math.exp(-2 * math.tanh(1)))
    wanted = [0, 2 * math.tanh(1), 2 * math.tanh(second_share - 1), 2 * math.tanh(1 - second_share)]
    assert scores.flatten().tolist() == pytest.approx(wanted, abs=1e-6)


# Two source words and one of padding. Peaks: [3, 0], [2, 1] and [1, 4].
TASKS = [
    taught([[3, 0, MASKED]], [1]),
    taught([[2, -1, MASKED], [0, 1, MASKED], [9, 9, MASKED]], [1, 1, 0]),
    taught([[1, 4, MASKED]], [1]),
]
MASK = torch.tensor([[True, True, False]])


@pytest.mark.parametrize(
    ("form", "total"),
    [
        ("paper", (1 + 0) + (2 + 0) + (1 + 0)),
        ("absolute", (1 + 1) + (2 + 4) + (1 + 3)),
        # The first word's peaks are sigmoid(3), sigmoid(3) and sigmoid(-3); the second's only rise.
        ("normalized", 2 * (sigmoid(3) - sigmoid(-3))),
        ("log_softmax", 2 * 3),
        ("centered", 2 * (1.5 + 1.5)),
    ],
)
def test_the_consistency_loss_by_hand_with_padding(form, total):
    assert consistency_loss(TASKS, MASK, form).item() == pytest.approx(total / 2)


def test_a_pair_with_a_missing_output_costs_nothing():
    tasks = [TASKS[0], TASKS[1]._replace(steps=torch.zeros(1, 3).bool()), TASKS[2]]
    assert consistency_loss(tasks, MASK).item() == 2 / 2


@pytest.mark.parametrize("form", ["paper", "log_softmax", "centered"])
def test_only_the_papers_form_is_met_by_shifting_scores(form):
    shifted = [task._replace(scores=task.scores + 10 * i) for i, task in enumerate(TASKS)]
    assert consistency_loss(shifted, MASK, form).item() == pytest.approx(
        0 if form == "paper" else 3
    )


@pytest.mark.parametrize("order", [list, reversed])
def test_the_total_loss_by_hand_whatever_order_the_tasks_come_in(order):
    tasks = {"category": 0.1, "headline": 2.0, "summary": 3.0}
    loss_weights = LossWeights(
        dict(order(tasks.items())), {"headline": 0.2, "summary": 5.0}, consistency=7.0
    )
    total, terms = total_loss(dict(order(BY_HAND.items())), SOURCE_LENGTHS, loss_weights, "paper")
    # `tiny.BY_HAND` works each term out.
    wanted = {"category": 3, "headline": 4, "summary": 18}
    wanted |= {"headline_coverage": 0.25, "summary_coverage": 0.75, "consistency": 3}
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(wanted)
    assert total.item() == pytest.approx(0.1 * 3 + 2 * 4 + 3 * 18 + 0.2 * 0.25 + 5 * 0.75 + 7 * 3)


def test_every_term_of_the_total_loss_sends_back_a_gradient():
    nll, scores = (part.clone().requires_grad_() for part in BY_HAND["summary"][:2])
    taught = BY_HAND | {"summary": BY_HAND["summary"]._replace(nll=nll, scores=scores)}

    def gradients(coverage, consistency):
        loss_weights = LossWeights(dict.fromkeys(taught, 3.0), {"summary": coverage}, consistency)
        total, _ = total_loss(taught, SOURCE_LENGTHS, loss_weights, "paper")
        return torch.autograd.grad(total, [nll, scores])

    by_nll, by_scores = gradients(0.0, 0.0)
    assert by_nll.tolist() == [3, 3] and not by_scores.any()
    assert gradients(1.0, 0.0)[1].any() and gradients(0.0, 1.0)[1].any()
