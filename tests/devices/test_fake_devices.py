"""With no GPU, a tensor on the wrong device is still caught.

torch's fake tensors have a device and a shape but no values, and refuse to mix devices as real
ones do. Autograd needs a real CUDA device, so the backward pass runs on a fake `meta`.
"""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map_only

import backbones
import toys
from ctrlsum_plugin.backends import torch_encoder
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.backends.pooling import PoolingConfig
from ctrlsum_plugin.extraction.batches import network_input
from ctrlsum_plugin.extraction.networks.losses import selection_bce, soft_selection_bce, term_bce
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.relabelling import autoencoder
from ctrlsum_plugin.extraction.terms.batches import term_network_input
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.generation import beam
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.beam.torch_step import beam_search
from ctrlsum_plugin.generation.generator import LossWeights
from ctrlsum_plugin.generation.losses import total_loss
from ctrlsum_plugin.generation.preprocessor import default_limits
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.pretrained.network import MultitaskPretrained
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.inference.architectures import ARCHITECTURES, SELECTOR_TASK
from generation import tiny

GENERATORS = ["multitask_pointer_generator", *backbones.FAMILIES]
SELECTORS = {name: kind for name, kind in ARCHITECTURES.items() if kind.task == SELECTOR_TASK}
MODELS = [*SELECTORS, "autoencoder", *GENERATORS]
LOSS_WEIGHTS = LossWeights(dict.fromkeys(tiny.OUTPUTS, 1.0), {"summary": 1.0}, 1.0)
# A build of torch without CUDA cannot index a fake cuda tensor. Our code asks only for `is_cpu`.
GPU = torch.device("cuda:0" if torch.backends.cuda.is_built() else "meta")


@pytest.fixture(autouse=True)
def without_values(monkeypatch):
    """A mask that picks rows is taken to pick them all. And `meta` knows no autocast."""
    plain = torch.Tensor.__getitem__

    def index(tensor, key):
        if isinstance(key, FakeTensor) and key.dtype == torch.bool:
            assert key.device == tensor.device
            return tensor.flatten(0, key.dim() - 1)
        return plain(tensor, key)

    monkeypatch.setattr(FakeTensor, "__getitem__", index, raising=False)
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)


@contextmanager
def faked(gradients=False):
    mode = FakeTensorMode(allow_non_fake_inputs=True)
    with torch.backends.cudnn.flags(enabled=False), mode, torch.set_grad_enabled(gradients):
        yield


def placed(network, device):
    """As `network.to(device)`, which cannot put fake weights in the place of real ones."""
    for module in network.modules():
        for name, weight in [*module.named_parameters(recurse=False)]:
            setattr(
                module, name, torch.nn.Parameter(weight.detach().to(device), weight.requires_grad)
            )
        for name, buffer in [*module.named_buffers(recurse=False)]:
            setattr(module, name, buffer.to(device))
    return network


def moved(nest, device):
    return tree_map_only(torch.Tensor, lambda tensor: tensor.to(device), nest)


def selector(name):
    kind, texts = SELECTORS[name], [toys.STORIES["test"][0]["text"][:size] for size in (3, 2)]
    documents = [
        replace(annotate(text, np.eye(len(text), 4, dtype=np.float16)), sentences=text)
        for text in texts
    ]
    network = kind.resolve(kind.network)(kind.resolve(kind.config)(hidden_size=4), 4)
    if name == "term_selector":
        return network, term_network_input(documents, list(map(TermIndex, texts)), 3), term_loss
    return network, network_input(documents, 3) | {"control": torch.tensor([0, 1])}, selector_loss


def selector_loss(network, batch):
    return selection_bce(network(**batch), batch["members"][..., 0], batch["lengths"]).sum()


def term_loss(network, batch):
    found = network(**batch)
    sentences = soft_selection_bce(found.sentences, found.sentences > 0, batch["lengths"])
    rest = term_bce(found.terms, batch["term_hashes"]) + found.pairs.sum() + found.captions.sum()
    return sentences.sum() + rest + found.openers.sum() + found.set_weights.sum()


def generator_loss(network, batch):
    taught = network(**batch, coverage=True, smoothing=0.1)
    return total_loss(taught, batch["lengths"], LOSS_WEIGHTS, "paper")[0]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """From a name to its network, a batch, and the function that gives their loss."""
    preprocessors = {
        family: BackbonePreprocessor.of_backbone(
            str(backbones.save_backbone(tmp_path_factory.mktemp(family), family)),
            tiny.OUTPUTS,
            {"category": ["a", "b"]},
            default_limits(),
        )
        for family in backbones.FAMILIES
    }

    def built(name, whole_prompt=False):
        if name in SELECTORS:
            return selector(name)
        if name == "autoencoder":
            network = autoencoder.AdversarialAutoencoder(autoencoder.AutoencoderConfig(), 4)
            return network, [torch.ones(2, 4)] * 2, lambda model, batch: sum(model(*batch)).sum()
        source, lengths = padded_ids(tiny.SOURCES)
        targets = {output: padded_ids(ids) for output, ids in tiny.TARGETS.items()}
        batch = {"source": source, "lengths": lengths, "targets": targets}
        if name in preprocessors:
            # Teaching leaves out the steps of a longer prompt, by a mask.
            preprocessor = replace(
                preprocessors[name],
                prompt=preprocessors[name].prompt[: None if whole_prompt else 1],
            )
            return MultitaskPretrained(PretrainedConfig(), preprocessor), batch, generator_loss
        return tiny.network(), batch, generator_loss

    return built


def test_every_architecture_is_here():
    """The first is here by its backbones. Once exported, the others run only on a CPU."""
    absent = {"multitask_pretrained", "support_classifier", "minutes_tagger"}
    assert ARCHITECTURES.keys() - set(MODELS) == absent


# In fp16 a backbone looks at its values, to clamp them.
@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, torch.float32 if name in backbones.FAMILIES else torch.float16) for name in MODELS],
)
def test_the_forward_pass_stays_on_a_fake_gpu(build, name, dtype):
    network, batch, loss = build(name)
    network.train().to(dtype)
    if name == "autoencoder":
        batch = moved(batch, dtype)
    with faked():
        found = loss(placed(network, GPU), moved(batch, GPU))
        assert (found.device, found.dtype) == (GPU, torch.float32)


@pytest.mark.parametrize("name", MODELS)
def test_the_backward_pass_reaches_every_weight_on_meta(build, name):
    network, batch, loss = build(name)
    with faked(gradients=True):
        loss(placed(network.train(), "meta"), moved(batch, "meta")).backward()
    gradients = [weight.grad for weight in network.parameters() if weight.requires_grad]
    assert {getattr(gradient, "is_meta", None) for gradient in gradients} == {True}


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_the_encoder_stays_on_a_fake_gpu(encoder, pooling, monkeypatch):
    model = open_encoder(str(encoder), cpu=True, precision="fp32")
    model.set_pooling(PoolingConfig(pooling))
    monkeypatch.setitem(torch_encoder._BATCH_TOKENS, GPU, 100)
    with faked():
        model.device, model.model = GPU, placed(model.model, GPU)
        found = model._on_device(model.tokenize(["bar bas", "dar"]), keep_states=True)
    assert [(part.device, len(part)) for part in found] == [(GPU, 2), (GPU, 3)]


@pytest.mark.parametrize(
    ("name", "strategy", "prefixes"),
    [
        *((name, beam.PLAIN, ()) for name in GENERATORS),
        (GENERATORS[0], beam.Strategy(groups=2, diversity=0.5, aligned=True), [[4], [], [5]]),
        (GENERATORS[0], beam.Strategy(draw=lambda probabilities: probabilities.argmax(2)), ()),
    ],
)
def test_search_stays_on_a_fake_gpu_as_documents_leave(
    build, name, strategy, prefixes, monkeypatch
):
    network, batch, _ = build(name, whole_prompt=True)
    config, sizes = SearchConfig(2, max_len_b=2, no_repeat_ngram_size=2), []

    def values(tensor):
        """There are none, so say that all but one document end at the second step."""
        assert tensor.device == GPU
        found = np.full(tensor.shape, -1.0 if tensor.is_floating_point() else 4)
        if len(sizes) == 2 and not tensor.is_floating_point():
            found[1:] = decoding.end
        return found.tolist()

    monkeypatch.setattr(FakeTensor, "tolist", values)

    def step(*arguments):
        found = decoding.step(*arguments)
        sizes.append(len(found[0]))
        assert {x.device for x in tree_leaves(found) if x is not None} == {GPU}
        return found

    with faked():
        source, lengths = moved([batch["source"], batch["lengths"]], GPU)
        decoding = placed(network.eval(), GPU).start(source, lengths, {"summary": config})[
            "summary"
        ]
        beam_search(decoding._replace(step=step), [4, 0, 7], config, GPU, strategy, prefixes)
    assert sizes == [3, 3, 1]


@pytest.mark.parametrize("name", ["bilstm_selector", "multitask_pointer_generator", "t5"])
def test_a_planted_fault_is_caught(build, name, monkeypatch):
    network, batch, loss = build(name)
    plain = torch.arange
    monkeypatch.setattr(torch, "arange", lambda *sizes, device=None, **rest: plain(*sizes, **rest))
    with faked(), pytest.raises(RuntimeError, match=r"two different devices|same device"):
        loss(placed(network, GPU), moved(batch, GPU))
