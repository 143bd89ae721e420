import math

import pytest
import torch

from ctrlsum_plugin.generation.losses import consistency_loss, coverage_loss
from ctrlsum_plugin.generation.pointer.attention import MASKED, Attention
from ctrlsum_plugin.generation.pointer.decoder import Taught, mixed_log_likelihood
from ctrlsum_plugin.generation.schedule import Schedule, ScheduleConfig

OUTPUTS = ["category", "headline", "summary"]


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


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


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


def test_the_schedule_by_hand():
    plan = Schedule(ScheduleConfig(), OUTPUTS).training(update=100, updates_per_epoch=100)
    wanted = {"category": 0.1 * sigmoid(2), "headline": 0.5, "summary": sigmoid(-2)}
    assert plan.tasks == pytest.approx(wanted)
    assert (plan.coverage, plan.consistency) == ({}, 1.0)


def test_the_coverage_phase_takes_one_decoder_an_update():
    schedule = Schedule(ScheduleConfig(coverage_start=2, no_schedule=True), OUTPUTS)
    before, even, odd = (schedule.training(update, 10) for update in (19, 20, 21))
    assert (list(before.tasks), before.coverage, before.consistency) == (OUTPUTS, {}, 1)
    assert (even.tasks, even.coverage) == ({"category": 0.1, "headline": 1}, {"headline": 0.2})
    assert (odd.tasks, odd.coverage) == ({"category": 0.1, "summary": 1}, {"summary": 1})
    assert even.consistency == odd.consistency == 0


def test_joint_coverage_keeps_everything_on():
    plan = Schedule(ScheduleConfig(coverage_start=0, joint_coverage=True), OUTPUTS).training(0, 10)
    assert (list(plan.tasks), plan.consistency) == (OUTPUTS, 1)
    assert plan.coverage == {"headline": 0.2, "summary": 1}
