"""A tiny multi-task network and a batch for it, and a batch whose losses are worked by hand."""

import math

import torch

from ctrlsum_plugin.backends.bilstm import lengths_to_mask
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.generator import MASKED, Taught
from ctrlsum_plugin.generation.losses import consistency_loss, coverage_loss
from ctrlsum_plugin.generation.pointer.network import MultitaskConfig, MultitaskPointerGenerator
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.text.tokenizers import TokenizerSpec
from ctrlsum_plugin.text.vocabulary import EOS, UNK

OUTPUTS = ["category", "headline", "summary"]
# The vocabulary's words are 4 and 5; from 6 on they are a source's own.
PREPROCESSOR = WordPreprocessor(
    OUTPUTS, {"category": ["a", "b"]}, {}, TokenizerSpec("space"), ["four", "five"]
)
SOURCES = [[6, 4, 6, 5, EOS], [EOS], [5, 6, 7, 8, 4, 4, 9, EOS]]
TARGETS = {
    "category": [[1], [0], []],
    "headline": [[6, EOS], [UNK, 5, 4, EOS], [9, 8, EOS]],
    "summary": [[4, 6, 6, 5, EOS], [], [7]],
}


def _taught(nll, scores, steps):
    return Taught(torch.tensor(nll), torch.tensor(scores).float(), torch.tensor(steps).bool())


# Two sources, of two words and of one. The second has no headline.
SOURCE_LENGTHS = torch.tensor([2, 1])
_LN3 = math.log(3)
BY_HAND = {
    "category": _taught([1.0, 2.0], [[[2 + _LN3, 0]], [[1, MASKED]]], [[1], [1]]),
    # Attention [3/4, 1/4], then [1/4, 3/4]: coverage costs (1/4 + 1/4) over 2 steps.
    "headline": _taught([4.0, 0.0], [[[_LN3, 0], [0, _LN3]], [[-9, MASKED]] * 2], [[1, 1], [0, 0]]),
    # The first attends as its headline does. The second's one word costs 1 over 2 steps.
    "summary": _taught(
        [8.0, 10.0],
        [[[_LN3 + 1, 1], [2 - _LN3, 2], [9, 9]], [[-0.5, MASKED], [-0.5, MASKED], [9, MASKED]]],
        [[1, 1, 0], [1, 1, 0]],
    ),
}
# Consistency. The first source's peaks are [2 + ln 3, 0], [ln 3, ln 3] and [1 + ln 3, 2], so its
# three pairs cost 2, 1 and 0, over 2 words. The second's one pair costs 1 + 0.5.


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def network(seed=0):
    torch.manual_seed(seed)
    model = MultitaskPointerGenerator(MultitaskConfig(8, 8, 8, 0.0), PREPROCESSOR).eval()
    for weight in model.parameters():
        weight.data.normal_(std=0.7)
    return model


def losses(model, rows, device="cpu"):
    """[documents, losses], with coverage on."""

    def batch(lists):
        return [part.to(device) for part in padded_ids([lists[row] for row in rows])]

    source, lengths = batch(SOURCES)
    taught = model(source, lengths, {name: batch(ids) for name, ids in TARGETS.items()}, True)
    mask = lengths_to_mask(lengths, source.size(1))
    parts = [task.nll for task in taught.values()] + [coverage_loss(taught["summary"])]
    return torch.stack([*parts, consistency_loss(list(taught.values()), mask)], dim=1)
