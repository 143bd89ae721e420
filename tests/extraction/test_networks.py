import math

import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ctrlsum_plugin.backends.bilstm import BiLstm, lengths_to_mask
from ctrlsum_plugin.extraction.networks.bilstm_selector import BiLstmSelector, BiLstmSelectorConfig
from ctrlsum_plugin.extraction.networks.losses import selection_bce


def test_our_bilstm_equals_torchs_on_a_packed_sequence():
    ours, theirs = BiLstm(5, 4, layers=2), torch.nn.LSTM(5, 4, 2, bidirectional=True)
    for layer in range(2):
        for lstm, suffix in ((ours.forwards[layer], ""), (ours.backwards[layer], "_reverse")):
            for name, weight in lstm.named_parameters():
                getattr(theirs, f"{name[:-1]}{layer}{suffix}").data = weight.data
    inputs, lengths = torch.randn(3, 6, 5), torch.tensor([6, 3, 1])
    wanted, _ = pad_packed_sequence(theirs(pack_padded_sequence(inputs, lengths, True))[0], True)
    torch.testing.assert_close(
        ours(inputs, lengths) * lengths_to_mask(lengths, 6)[..., None], wanted
    )


def test_the_defaults_are_the_papers_sizes():
    network = BiLstmSelector(BiLstmSelectorConfig(), 768)
    layers = sum(2 * 4 * 384 * (inputs + 384 + 2) for inputs in (768 + 3, 2 * 384))
    assert sum(weight.numel() for weight in network.parameters()) == layers + 2 * 384 + 1


@pytest.mark.parametrize("ignored", [False, True])
def test_the_code_matters_unless_it_is_ignored(ignored):
    network = BiLstmSelector(BiLstmSelectorConfig(4, ignore_control=ignored), 3).eval()
    logits = network(
        torch.randn(1, 2, 3).expand(2, 2, 3), torch.tensor([2, 2]), torch.tensor([0, 5])
    )
    assert torch.allclose(*logits) == ignored


def test_bce_is_summed_over_sentences_and_skips_padding():
    logits = torch.tensor([[0.0, math.log(3), 50.0]])
    loss = selection_bce(logits, torch.tensor([[True, False, False]]), torch.tensor([2]))
    assert loss.item() == pytest.approx(-math.log(1 / 2) - math.log(1 / 4))
