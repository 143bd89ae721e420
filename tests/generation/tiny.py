"""A tiny multi-task network, and a batch for it."""

import torch

from ctrlsum_plugin.backends.bilstm import present_mask
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.codec import Codec
from ctrlsum_plugin.generation.losses import consistency_loss, coverage_loss
from ctrlsum_plugin.generation.pointer.network import MultitaskConfig, MultitaskPointerGenerator
from ctrlsum_plugin.text.tokenizers import TokenizerSpec
from ctrlsum_plugin.text.vocabulary import EOS, UNK

OUTPUTS = ["category", "headline", "summary"]
# The vocabulary's words are 4 and 5; from 6 on they are a source's own.
CODEC = Codec(OUTPUTS, TokenizerSpec("space"), ["four", "five"], {"category": ["a", "b"]}, {})
SOURCES = [[6, 4, 6, 5, EOS], [EOS], [5, 6, 7, 8, 4, 4, 9, EOS]]
TARGETS = {
    "category": [[1], [0], []],
    "headline": [[6, EOS], [UNK, 5, 4, EOS], [9, 8, EOS]],
    "summary": [[4, 6, 6, 5, EOS], [], [7]],
}


def network(seed=0):
    torch.manual_seed(seed)
    model = MultitaskPointerGenerator(MultitaskConfig(8, 8, 8, 0.0), CODEC).eval()
    for weight in model.parameters():
        weight.data.normal_(std=0.7)
    return model


def losses(model, rows, device="cpu"):
    """[documents, losses], with coverage on."""

    def batch(lists):
        return [part.to(device) for part in padded_ids([lists[row] for row in rows])]

    source, lengths = batch(SOURCES)
    taught = model(source, lengths, {name: batch(ids) for name, ids in TARGETS.items()}, True)
    mask = present_mask(lengths, source.size(1))
    parts = [task.nll for task in taught.values()] + [coverage_loss(taught["summary"])]
    return torch.stack([*parts, consistency_loss(list(taught.values()), mask)], dim=1)
