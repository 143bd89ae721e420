"""Choosing a card, and the limits of cuDNN."""

import pytest
import torch
from devices.pretence import pretend

from ctrlsum_plugin.backends.hardware import pick_device
from ctrlsum_plugin.backends.lstm import Lstm
from ctrlsum_plugin.core.errors import exit_cleanly


@pytest.mark.parametrize(
    ("card", "device"),
    [((6, 1), "cpu"), ((7, 0), "cpu"), ((7, 5), "cuda"), ((8, 9), "cuda"), ((13, 0), "cuda")],
)
def test_a_card_with_no_kernels_is_passed_over_with_a_note(monkeypatch, caplog, card, device):
    pretend(monkeypatch.setattr, 1, card)
    assert pick_device().type == device
    assert ("so the CPU is used" in caplog.text) == (device == "cpu")


@pytest.mark.parametrize(
    "message",
    ["CUDA error: out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling", "other"],
)
def test_only_a_full_gpu_is_called_so(message):
    ending = pytest.raises(RuntimeError if message == "other" else SystemExit)
    with ending, exit_cleanly("ctrlsum"):
        raise RuntimeError(message)


@torch.no_grad()
def test_an_lstm_takes_more_steps_than_cudnn_and_not_in_tf32(monkeypatch):
    lstm, inputs = Lstm(2, 2), torch.randn(1, 65_540, 2)
    wanted, plain, precisions = lstm(inputs), torch.nn.LSTM.forward, []

    def like_cudnn(lstm, inputs, state=None):
        assert inputs.size(1) <= 65_535, "CUDNN_STATUS_NOT_SUPPORTED"
        precisions.append(torch.backends.cudnn.rnn.fp32_precision)
        return plain(lstm, inputs, state)

    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    monkeypatch.setattr(torch.nn.LSTM, "forward", like_cudnn)
    torch.testing.assert_close(lstm(inputs), wanted)
    assert len(precisions) == 2 and "tf32" not in precisions
    # The caller's program keeps its own setting.
    assert torch.backends.cudnn.allow_tf32
