"""The pretrained generator's parts, against transformers and scikit-learn run in the plain way."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from transformers import AutoModelForSeq2SeqLM

import backbones
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.generate import generate_outputs
from ctrlsum_plugin.generation.generator import LossWeights
from ctrlsum_plugin.generation.preprocessor import default_limits
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.pretrained.network import MultitaskPretrained
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.generation.pretrained.tfidf import fit_tfidf, tfidf_logits
from ctrlsum_plugin.generation.search import SearchConfig

OUTPUTS = ["category", "headline", "summary"]
CLASSES = {"category": sorted(backbones.PLACES.values())}
DOCUMENTS = backbones.TRIPS["test"][:4]


@pytest.fixture(scope="module")
def preprocessors(tmp_path_factory):
    folders = {
        x: backbones.save_backbone(tmp_path_factory.mktemp(x), x) for x in backbones.FAMILIES
    }
    return {
        family: BackbonePreprocessor.of_backbone(str(folder), OUTPUTS, CLASSES, default_limits())
        for family, folder in folders.items()
    }


@pytest.fixture(params=backbones.FAMILIES)
def preprocessor(request, preprocessors):
    return preprocessors[request.param]


def disturbed(preprocessor, **config):
    """With random adapters and heads, where new ones would change nothing."""
    network = MultitaskPretrained(PretrainedConfig(**config), preprocessor).eval()
    for weight in network.parameters():
        if weight.requires_grad:
            weight.data.normal_(std=0.05)
    return network


def teach(network, examples):
    targets = {name: padded_ids([x.targets.get(name, ()) for x in examples]) for name in OUTPUTS}
    return network(*padded_ids([x.source for x in examples]), targets, False)


def merged(network, output):
    """The plain backbone, with one output's adapters added into its weights."""
    plain = AutoModelForSeq2SeqLM.from_pretrained(
        network.preprocessor.backbone, attn_implementation="eager"
    )
    stored = network.state_dict()
    for name, layer in plain.named_modules():
        a, b = (stored.get(f"backbone.{name}.lora_{part}.{output}.weight") for part in "AB")
        if a is not None:
            layer.weight.data += 16 / 8 * b @ a
    return plain


@pytest.mark.parametrize("output", ["headline", "summary"])
def test_a_batch_is_taught_as_transformers_teaches_each_document(preprocessor, output):
    network = disturbed(preprocessor, untuned="summary")
    examples = [preprocessor.encode(document["text"], document) for document in DOCUMENTS]
    taught, plain = teach(network, examples)[output], merged(network, output)
    for example, nll, scores in zip(examples, taught.nll, taught.scores, strict=True):
        source, target = example.source, example.targets[output]
        read = torch.tensor([[*preprocessor.prompt, *target[:-1]]])
        theirs = plain(torch.tensor([source]), decoder_input_ids=read, output_attentions=True)
        logits = theirs.logits[0, -len(target) :]
        wanted = torch.nn.functional.cross_entropy(logits, torch.tensor(target))
        assert nll.item() == pytest.approx(wanted.item(), rel=1e-4)
        # The mean of scores is the mean of their softmaxes' logarithms, but for a constant.
        attention = torch.cat(theirs.cross_attentions).log().mean(dim=(0, 1)).softmax(dim=-1)
        ours = scores[: len(target)].softmax(dim=-1)[:, : len(source)]
        torch.testing.assert_close(ours, attention[-len(target) :], atol=1e-4, rtol=1e-3)


def test_beams_score_what_they_write_as_transformers_does(preprocessor):
    network = disturbed(preprocessor)
    examples = [preprocessor.encode(document["text"], {}) for document in DOCUMENTS]
    searches = dict.fromkeys(["headline", "summary"], SearchConfig(beam=3, nbest=3, max_len_b=5))
    # As text, a random model's tokens would not be read back the same.
    raw = type("Raw", (), {"decode": staticmethod(lambda name, ids, unknown: ids)})
    for output, found in generate_outputs(network, raw, examples, searches).items():
        plain = merged(network, output)
        for example, candidates in zip(examples, found, strict=True):
            for candidate in candidates:
                ids = candidate.text
                assert ids and not set(ids) & set(preprocessor.banned)
                read = torch.tensor([[*preprocessor.prompt, *ids[:-1]]])
                logits = plain(torch.tensor([example.source]), decoder_input_ids=read).logits
                wanted = logits[0, -len(ids) :].log_softmax(dim=1)[range(len(ids)), ids].tolist()
                assert candidate.positional_scores[:-1] == pytest.approx(wanted, abs=2e-3)


def test_the_source_is_read_once_and_each_output_learns_apart(preprocessor):
    network, calls = disturbed(preprocessor).train(), []
    names = ("encoder", "0.encoder_attn.k_proj", "0.layer.1.EncDecAttention.k")
    for name, module in network.named_modules():
        if name.endswith(names):
            module.register_forward_hook(lambda *_: calls.append(1))
    # The second document has no references at all.
    examples = [
        preprocessor.encode(x["text"], {} if i == 1 else x) for i, x in enumerate(DOCUMENTS)
    ]
    taught = teach(network, examples)
    assert len(calls) == 2
    assert all(own.nll[1] == 0 and own.nll[0] > 0 for own in taught.values())
    (taught["category"].nll + taught["headline"].nll).sum().backward()
    loss_weights = LossWeights({"category": 1, "headline": 1}, {})
    for name, weight in network.named_parameters():
        is_active = weight.requires_grad and network.group_of(name, loss_weights) is not None
        assert (weight.grad is not None) == is_active, name


def test_frozen_weights_in_bf16_give_nearly_the_same_loss(preprocessor):
    network = disturbed(preprocessor)
    examples = [preprocessor.encode(document["text"], document) for document in DOCUMENTS]
    exact = teach(network, examples)["summary"].nll
    network.keep_frozen_in_bf16(torch.device("cpu"))
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(
            teach(network, examples)["summary"].nll, exact, rtol=0.03, atol=0
        )


def test_each_family_has_its_own_special_ids(preprocessors):
    bart, t5 = preprocessors.values()
    assert (bart.opening, bart.prompt, bart.end, bart.banned[:3]) == ([0], [2, 0], 2, [0, 1, 3])
    assert (t5.tokenizer.decode(t5.opening), t5.prompt, t5.end) == ("summarize:", [0], 1)
    size = t5.tokenizer.get_vocab_size()
    assert t5.banned == [0, 2, size, size + 1, size + 2]


@given(st.lists(st.sampled_from(["Ada", "</s>", "<pad>", "x'y", " ", "\n", "9."]), max_size=9))
def test_any_text_comes_back_with_its_words_counted(preprocessors, parts):
    text = "".join(parts)
    for preprocessor in preprocessors.values():
        source = preprocessor.encode(text, {}).source
        assert source.index(preprocessor.end) == len(source) - 1
        assert preprocessor.decode("text", source, ()) == " ".join(text.split())
        later = source[len(preprocessor.opening) + 1 :]
        assert preprocessor.starts_word[later].sum() == max(len(text.split()) - 1, 0)
        assert preprocessor.words_begun(later) == max(len(text.split()) - 1, 0)


def test_a_long_source_is_cut_and_said_to_be(preprocessor):
    example = replace(preprocessor, limits={"text": 3}).encode(
        "Then Mayor Ada went to the bank", {}
    )
    assert preprocessor.decode("text", example.source, ()) == "Then Mayor Ada"
    assert example.truncated == ["text"]


def test_an_unfit_backbone_is_refused(preprocessors, tmp_path):
    folder = shutil.copytree(preprocessors["bart"].backbone, tmp_path / "copy")
    with pytest.raises(InputError, match=r"--max-text-tokens: .* at most 509"):
        BackbonePreprocessor.of_backbone(str(folder), OUTPUTS, CLASSES, {"text": 510})
    with pytest.raises(InputError, match="another tokenizer"):
        replace(preprocessors["t5"], backbone=str(folder)).count_tokens("Ada")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"decoder_layers": 3}))
    with pytest.raises(InputError, match="lacks the weight"):
        MultitaskPretrained(
            PretrainedConfig(), replace(preprocessors["bart"], backbone=str(folder))
        )
    (folder / "config.json").write_text(json.dumps(config | {"is_encoder_decoder": False}))
    with pytest.raises(InputError, match="use a BART or a T5"):
        BackbonePreprocessor.of_backbone(str(folder), OUTPUTS, CLASSES, default_limits())


def test_an_output_longer_than_the_backbones_positions_is_refused(preprocessors):
    preprocessor = preprocessors["bart"]
    network, example = disturbed(preprocessor), preprocessor.encode("Ada", {})
    network.backbone.config.max_position_embeddings = 6
    search = SearchConfig(beam=1, min_len=8, max_len_b=8)
    with pytest.raises(InputError, match="room for 6 tokens"):
        generate_outputs(network, preprocessor, [example], {"summary": search})


@pytest.mark.parametrize("classes", [2, 3])
def test_the_bag_ranks_classes_as_a_plain_svm_does(classes):
    rng = np.random.default_rng(0)
    sources, labels = rng.integers(0, 12, (40, 9)).tolist(), np.arange(40) % classes
    tfidf = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    margins = LinearSVC().fit(x := tfidf.fit_transform(sources), labels).decision_function(x)
    margins = np.stack([-margins, margins], axis=1) if classes == 2 else margins
    fitted = fit_tfidf(sources, labels, 15)
    ours = np.stack([tfidf_logits(ids, **fitted) for ids in sources])
    np.testing.assert_allclose(ours / ours.std(), margins / margins.std(), atol=1e-2)
