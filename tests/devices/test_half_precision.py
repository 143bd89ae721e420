"""fairseq's wrappers for --amp and --memory-efficient-fp16, around weights on a CPU."""

import argparse
import io
from functools import partial

import pytest
import torch

import ctrlsum_plugin

pytestmark = pytest.mark.fairseq


def wrapped(wrapper, name, weights, **settings):
    ctrlsum_plugin.register()
    from fairseq import optim
    from fairseq.dataclass.configs import CommonConfig, FairseqConfig, OptimizationConfig

    run = FairseqConfig(common=CommonConfig(), optimization=OptimizationConfig())
    run.optimizer = argparse.Namespace(optimizer=name, lr=[0.1], **settings)
    return getattr(optim, wrapper).build_optimizer(run, weights)


def step(optimizer, loss):
    optimizer.zero_grad()
    optimizer.backward(loss)
    optimizer.clip_grad_norm(0)
    optimizer.step()


def through_a_file(state):
    file = io.BytesIO()
    torch.save(state, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


@pytest.mark.parametrize(
    ("name", "plain", "settings"),
    [
        ("adam_l2", torch.optim.Adam, {}),
        ("adagrad_init", torch.optim.Adagrad, {"initial_accumulator": 0.0}),
    ],
)
def test_memory_efficient_fp16_steps_as_fp32_does_across_a_resume(name, plain, settings):
    half, idle = (torch.nn.Parameter(torch.ones(2).half()) for _ in range(2))
    full = torch.nn.Parameter(torch.ones(2))
    reference, state = plain([full], lr=0.1), None
    # In fp16, the square of 1e-4 is 0.
    for gradient in torch.tensor([[1e-4, 1], [-3e-4, 2], [2e-4, -1]]):
        optimizer = wrapped("MemoryEfficientFP16Optimizer", name, [half, idle], **settings)
        if state:
            optimizer.load_state_dict(state)
        step(optimizer, (half.float() * gradient).sum())
        state, full.grad = through_a_file(optimizer.state_dict()), gradient
        reference.step()
        torch.testing.assert_close(half.float(), full, atol=2e-3, rtol=0)
    assert idle.tolist() == [1, 1]


def test_amp_keeps_its_scale_across_a_resume(monkeypatch):
    monkeypatch.setattr(torch.cuda.amp, "GradScaler", partial(torch.amp.GradScaler, "cpu"))
    weight = torch.nn.Parameter(torch.ones(1))
    first, second = (wrapped("AMPOptimizer", "adam_l2", [weight]) for _ in range(2))
    # An overflow halves the scale, from 128.
    step(first, weight.sum() * torch.inf)
    second.load_state_dict(through_a_file(first.state_dict()), {})
    assert second.scaler.get_scale() == 64
