"""Each criterion against a hand calculation, given a model whose outputs are fixed."""

import math
from types import SimpleNamespace

import pytest
import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics

from ctrlsum_plugin.criterions.adversarial_mse import AdversarialMse, AdversarialMseConfig
from ctrlsum_plugin.criterions.consistency_coverage import (
    ConsistencyCoverage,
    ConsistencyCoverageConfig,
)
from ctrlsum_plugin.criterions.selection import (
    SelectionBce,
    SelectionSoftBce,
    SelectionSoftBceConfig,
)
from ctrlsum_plugin.extraction.relabelling.autoencoder import (
    AdversarialAutoencoder,
    AutoencoderConfig,
)
from ctrlsum_plugin.generation.schedule import EpochClock
from generation.tiny import BY_HAND, PREPROCESSOR, SOURCE_LENGTHS, network, sigmoid

pytestmark = pytest.mark.fairseq
# The logits of the probabilities 1/2, 3/4 and 1/4.
HALF, LIKELY, UNLIKELY = 0.0, math.log(3), -math.log(3)


class Model(torch.nn.Module):
    def __init__(self, forward, network=None, num_updates=0):
        super().__init__()
        self.forward, self.network, self.num_updates = forward, network, num_updates


def run(kind, config, model, sample, training=True):
    """The loss that is trained on, the size it is divided by, and the means that are logged."""
    task = SimpleNamespace(name=kind.task_name, preprocessor=PREPROCESSOR, clock=EpochClock(10))
    loss, size, log = kind(config, task).train(training)(model, sample)
    with metrics.aggregate(new_root=True) as meters:
        kind.reduce_metrics([log])
    return loss.item(), size, {name: meter.avg for name, meter in meters.items()}


def selector_sample(**labels):
    """Documents of two sentences, of one, and of two with no labels."""
    labelled = torch.tensor([True, True, False])
    counts = {"labelled": labelled, "nlabelled": 2, "nsentences": 3, "ntokens": 5}
    tensors = {name: torch.tensor(values) for name, values in labels.items()}
    return {"net_input": {"lengths": torch.tensor([2, 1, 2])}, **counts, **tensors}


def test_selection_bce():
    def forward(lengths, control):
        assert control.tolist() == [5, 1, 0]
        return torch.tensor([[LIKELY, HALF], [LIKELY, 50], [50, 50]])

    oracle = [[True, False], [False, False], [False, False]]
    sample = selector_sample(oracle=oracle, oracle_code=[5, 1, 0])
    loss, size, logged = run(SelectionBce, FairseqDataclass(), Model(forward), sample)
    wanted = -math.log(3 / 4 * 1 / 2) - math.log(1 / 4)
    assert (loss, size, logged["loss"]) == pytest.approx((wanted, 2, wanted / 2))


@pytest.mark.parametrize(("flags", "weight"), [({}, 1 / 8), ({"code_weight": 3}, 3)])
def test_selection_soft_bce(flags, weight):
    # By document, sentence and control: two codes, then no preference.
    logits = [
        [[LIKELY, 50, HALF], [HALF, 50, UNLIKELY]],
        [[UNLIKELY, HALF, LIKELY], [50, 50, 50]],
        [[50, 50, 50], [50, 50, 50]],
    ]
    # The first document cannot meet the second code.
    labels = [[[0.5, 0, 1], [0, 0, 0]], [[1, 1, 1], [0, 0, 0]], [[0.5] * 3] * 2]
    model, config = Model(lambda lengths: torch.tensor(logits)), SelectionSoftBceConfig(**flags)
    loss, size, _ = run(SelectionSoftBce, config, model, selector_sample(soft_labels=labels))
    codes = -math.log(3 / 4 * 1 / 4) / 2 - math.log(1 / 2) - math.log(1 / 4 * 1 / 2)
    no_preference = -math.log(1 / 2 * 3 / 4) - math.log(3 / 4)
    assert (loss, size) == pytest.approx((no_preference + weight * codes, 2))


@pytest.mark.parametrize(("flags", "weight"), [({}, 0.2), ({"adversary_weight": 3}, 3)])
def test_adversarial_mse(flags, weight):
    autoencoder = AdversarialAutoencoder(AutoencoderConfig(dropout=0), dimension=2)
    # With no weights, the decoder always guesses [1, 1] and the adversary [0, 4].
    for layer, guess in ((autoencoder.decoder[-1], [1, 1]), (autoencoder.adversary, [0, 4])):
        layer[1].weight.data.zero_()
        layer[1].bias.data = torch.tensor(guess).float()
    inputs = {"document": torch.ones(2, 2), "sentence": torch.tensor([[1.0, 3.0], [2.0, 0.0]])}
    model, sample = Model(autoencoder.forward, autoencoder), {"net_input": inputs, "nsentences": 2}
    loss, size, logged = run(AdversarialMse, AdversarialMseConfig(**flags), model, sample)
    decoder, adversary = (0 + 4) / 2 + (1 + 1) / 2, (1 + 1) / 2 + (4 + 16) / 2
    assert (loss, size) == (adversary, 2)
    sums = {"decoder_loss": decoder, "adversary_loss": adversary}
    sums["loss"] = decoder - weight * adversary
    assert logged == pytest.approx({name: total / 2 for name, total in sums.items()})


def multitask(update, training=True, **flags):
    """`run` on `tiny.BY_HAND`, at 10 updates an epoch; and whether the model used coverage."""
    asked = []

    def forward(lengths, targets, coverage, smoothing):
        asked.append(coverage)
        return {name: BY_HAND[name] for name in targets}

    sample = {"net_input": {"lengths": SOURCE_LENGTHS}, "targets": BY_HAND, "nsentences": 2}
    config = ConsistencyCoverageConfig(**{"consistency": "paper", "paper_coverage": True, **flags})
    model = Model(forward, network(), update)
    return *run(ConsistencyCoverage, config, model, sample, training), *asked


def test_consistency_coverage_after_one_epoch_with_the_papers_weights():
    loss, size, logged, has_coverage = multitask(update=10)
    weights = {"category": 0.1 * sigmoid(2), "headline": 0.5, "summary": sigmoid(-2)}
    wanted = weights["category"] * 3 + 0.5 * 4 + weights["summary"] * 18 + 3
    assert (loss, size, has_coverage) == pytest.approx((wanted, 2, False))
    # Only one document has a headline.
    means = {"category_loss": 3 / 2, "headline_loss": 4 / 1, "summary_loss": 18 / 2}
    means |= {"loss": wanted / 2, "consistency_loss": 3 / 2}
    assert logged == pytest.approx(means | {f"{name}_weight": w for name, w in weights.items()})


@pytest.mark.parametrize(
    ("update", "flags", "wanted"),
    [
        (20, {}, 0.1 * 3 + 4 + 0.2 * 0.25),
        (21, {}, 0.1 * 3 + 18 + 0.75),
        (21, {"task_weights": "summary=2", "coverage_weights": "summary=4"}, 0.3 + 36 + 3),
        (20, {"joint_coverage": True, "consistency_weight": 5}, 22.3 + 0.2 * 0.25 + 0.75 + 5 * 3),
    ],
)
def test_consistency_coverage_in_the_coverage_phase(update, flags, wanted):
    loss, _, _, has_coverage = multitask(update, coverage_start=2, no_schedule=True, **flags)
    assert (loss, has_coverage) == pytest.approx((wanted, True))


def test_consistency_coverage_uses_the_form_that_is_named():
    _, _, logged, _ = multitask(0, consistency="absolute")
    # The first source's gaps that the ramp passes over: ln 3, 2, and 1 + (2 - ln 3).
    assert logged["consistency_loss"] == pytest.approx((3 + 5 / 2) / 2)


@pytest.mark.parametrize("update", [1, 20, 21, 22])
def test_the_validation_loss_is_the_same_sum_all_through_training(update):
    loss, _, logged, has_coverage = multitask(update, training=False, coverage_start=2)
    assert (loss, has_coverage) == pytest.approx((0.1 * 3 + 4 + 18, update > 20))
    assert ("summary_coverage_loss" in logged) == has_coverage and "summary_weight" not in logged
