"""The branches that only a GPU takes, run on a CPU whose tensors deny being on one."""

from collections import Counter

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from generation.tiny import losses, network


@pytest.fixture
def leave_the_cpu(monkeypatch):
    return lambda: monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)


def losses_and_gradients():
    model = network()
    found = losses(model, [0, 1, 2])
    return found, torch.autograd.grad(found.sum(), list(model.parameters()))


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.names[operation.overloadpacket.__name__] += 1
        return operation(*args, **kwargs or {})


def test_they_give_the_same_losses_and_gradients(leave_the_cpu):
    wanted = losses_and_gradients()
    leave_the_cpu()
    torch.testing.assert_close(losses_and_gradients(), wanted, atol=1e-4, rtol=1e-4)


def test_training_reads_nothing_back_from_the_device(leave_the_cpu):
    def waits():
        with Operations() as seen:
            losses_and_gradients()
        return seen.names.keys() & {"nonzero", "masked_select", "_local_scalar_dense"}

    assert waits() == {"nonzero"}
    leave_the_cpu()
    assert not waits()


def test_lstms_stay_in_fp32_under_a_bf16_autocast(leave_the_cpu):
    model, seen = network(), []
    wanted = losses(model, [0, 1, 2])
    for lstm in (model.encoder.forwards[0], model.heads["summary"].lstm):
        lstm.register_forward_hook(lambda module, inputs, outputs: seen.append(outputs[0].dtype))
    leave_the_cpu()
    with torch.autocast("cpu", torch.bfloat16):
        found = losses(model, [0, 1, 2])
    assert seen == [torch.float32] * 2
    torch.testing.assert_close(found, wanted, atol=0.1, rtol=0.05)
