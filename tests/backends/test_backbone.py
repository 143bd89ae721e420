"""The int8 backbone beside transformers, on tiny random models."""

import json
import os
import sys

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.backbone import runtime
from ctrlsum_plugin.backends.int8.backbone.decoder import CrossAttentionCache, Decoder
from ctrlsum_plugin.backends.int8.backbone.families import T5
from ctrlsum_plugin.backends.int8.backbone.runtime import open_backbone
from ctrlsum_plugin.backends.int8.graph import GraphBuilder
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.core.errors import InputError

WORDS, BEAMS = 40, 3
_SIZES = {"layers": 2, "attention_heads": 2, "ffn_dim": 48}
BART = {f"{stack}_{key}": _SIZES[key] for stack in ("encoder", "decoder") for key in _SIZES}
T5_SIZES = {"d_kv": 12, "num_heads": 4, "d_ff": 48, "num_layers": 2, "num_decoder_layers": 3}
KINDS = {
    "bart": ("bart", BART | {"init_std": 0.12, "scale_embedding": True}),
    "t5": ("t5", T5_SIZES),
    "flan": ("t5", T5_SIZES | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
}


def saved(folder, kind, dtype=torch.float32, shard="1GB", **settings):
    family, own = KINDS[kind]
    config = transformers.AutoConfig.for_model(
        family, vocab_size=WORDS, d_model=32, **own | settings
    )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    for name, weight in model.state_dict().items():
        if "norm" in name or "bias" in name:
            weight += 0.3 * torch.randn_like(weight)
    if kind == "flan":
        model.lm_head.weight = torch.nn.Parameter(torch.randn(WORDS, 32) / 5)
    model.to(dtype).save_pretrained(folder, max_shard_size=shard)
    letters = {chr(ord("a") + i): i for i in range(26)}
    tokenizer = Tokenizer(models.BPE(letters, []))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return model.float()


def wander(backbone, pairs, lengths, beams=BEAMS, steps=24):
    """Beams that branch at random, for documents that are done at different steps. A document,
    known by its length, always gets the same ids. Gives its source, and its last step's paths
    [K, T] and log-probabilities [K, V]."""
    draws = [np.random.default_rng(length) for length in lengths]
    sources = [rng.integers(3, WORDS, length) for rng, length in zip(draws, lengths, strict=True)]
    ends = np.array([steps - length % 7 for length in lengths])
    encoded = CrossAttentionCache(backbone, list(map(backbone.encode, sources)))
    decoder = Decoder(backbone, encoded, backbone.adapters(pairs))
    paths, logs = [[()] * beams for _ in lengths], {}
    for step in range(ends.max()):
        live = np.flatnonzero(ends > step).tolist()
        for i in live:
            parents, ids = draws[i].integers(0, beams, beams), draws[i].permutation(WORDS)[:beams]
            paths[i] = [(*paths[i][p], token) for p, token in zip(parents, ids, strict=True)]
        embedded = backbone.embedded(np.array([path[-1] for i in live for path in paths[i]]))
        logits = backbone.logits(decoder.step({i: paths[i] for i in live}, embedded))
        found = torch.tensor(logits).log_softmax(dim=1).split(beams)
        logs |= {i: own.numpy() for i, own in zip(live, found, strict=True)}
    return [(sources[i], np.array(paths[i]), logs[i]) for i in range(len(lengths))]


def adapters_for(model):
    """Random ones for the first layer of the decoder, which are also merged into `model`."""
    pairs = {}
    for name, layer in model.named_modules():
        is_shared = name.endswith(("encoder_attn.k_proj", "encoder_attn.v_proj")) or name.endswith(
            ("EncDecAttention.k", "EncDecAttention.v")
        )
        is_first = "decoder.layers.0." in name or "decoder.block.0." in name
        if isinstance(layer, torch.nn.Linear) and is_first and not is_shared:
            rows, columns = layer.weight.shape
            down, up = torch.randn(2, columns), torch.randn(rows, 2) * layer.weight.data.std() / 2
            layer.weight.data += up @ down
            pairs[name.removeprefix("model.")] = down.numpy(), up.numpy()
    return pairs


@torch.no_grad()
def error(model, wandered):
    """Of the log-probabilities, as a share of their spread."""
    true, found = [], []
    for source, paths, logs in wandered:
        inputs = torch.tensor(source).expand(len(paths), -1)
        logits = model(input_ids=inputs, decoder_input_ids=torch.tensor(paths)).logits
        true.append(logits[:, -1].log_softmax(dim=1).numpy())
        found.append(logs)
    return np.std(np.subtract(true, found)) / np.std(true)


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_what_transformers_gives(tmp_path, kind):
    model = saved(tmp_path, kind)
    backbone, lengths = open_backbone(str(tmp_path)), [20, 150, 1, 33]
    plain = wander(backbone, {}, lengths)
    assert error(model, plain) < 0.06
    pairs = adapters_for(model)
    assert error(model, wander(backbone, pairs, lengths)) < 0.06 < error(model, plain) / 3


@pytest.mark.parametrize(("kind", "beams"), [("bart", 1), ("bart", 4), ("flan", 2)])
def test_neighbours_change_no_bit_of_a_result(tmp_path, kind, beams):
    pairs, lengths = adapters_for(saved(tmp_path, kind)), [5, 300, 16, 41, 17]
    backbone = open_backbone(str(tmp_path))
    for length, (_, _, logs) in zip(lengths, wander(backbone, pairs, lengths, beams), strict=True):
        np.testing.assert_array_equal(wander(backbone, pairs, [length], beams)[0][2], logs)


@pytest.mark.parametrize("kind", ["bart", "flan"])
def test_tokens_read_in_one_step_or_in_many_give_the_same_bits(tmp_path, kind):
    pairs, rng = adapters_for(saved(tmp_path, kind)), np.random.default_rng(0)
    backbone, ids = open_backbone(str(tmp_path)), rng.integers(3, WORDS, 40).tolist()
    sources = CrossAttentionCache(backbone, [backbone.encode(ids)])

    def logits(most):
        """Each step also reads a wrong draft, whose slots the next step takes back."""
        decoder, found = Decoder(backbone, sources, backbone.adapters(pairs)), []
        while len(found) < len(ids):
            end = min(len(found) + rng.integers(1, most + 1), len(ids))
            right = [tuple(ids[: last + 1]) for last in range(len(found), end)]
            paths = right + [right[-1] + (0,) * n for n in range(1, rng.integers(1, most + 1))]
            states = decoder.step({0: paths}, backbone.embedded(np.array([p[-1] for p in paths])))
            found += list(backbone.logits(states)[: len(right)])
        return found

    for most in (3, 9, 40):
        np.testing.assert_array_equal(logits(most), logits(1))


def test_it_reads_shards_in_bf16(tmp_path):
    model = saved(tmp_path, "bart", torch.bfloat16, shard="20kB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    assert error(model, wander(open_backbone(str(tmp_path)), {}, [9])) < 0.03


@pytest.mark.parametrize("stack", ["encoder", "decoder"])
def test_distances_fall_in_the_buckets_of_transformers(tmp_path, stack):
    model = saved(tmp_path, "t5")
    weights = {name: weight.numpy() for name, weight in model.state_dict().items()}
    bias = T5(model.config.to_dict(), weights, tmp_path / "graph", None).relative_position_bias(
        stack
    )
    true = getattr(model, stack).block[0].layer[0].SelfAttention.compute_bias(257, 257)[0, :, 128]
    seen = 257 if stack == "encoder" else 129
    np.testing.assert_array_equal(bias[:, :seen], true.detach()[:, :seen])


def test_no_product_can_saturate_without_vnni():
    """AVX2 adds two products of a level and a byte in 16 bits."""
    graph = GraphBuilder()
    levels, _ = graph.as_weights("x")
    results = [levels, graph.linear_by_row("x", np.ones((4, 64), np.float32), None)]
    session = open_session(graph.serialized({"x": (np.float32, 2)}, results))
    levels, product = session.run(None, {"x": np.float32([[1] * 64, [-3] * 64, [0] * 64])})
    assert 2 * 255 * int(np.abs(levels.astype(int)).max()) < 2**15
    np.testing.assert_allclose(product[:, 0], [64, -192, 0], rtol=1e-5)


def test_an_outlier_leaves_the_other_inputs_their_precision():
    inputs, weight = np.random.default_rng(0).normal(size=(2, 64, 64)).astype(np.float32)
    inputs[:, 0] *= 100
    weight[:, 0] /= 100
    graph = GraphBuilder()
    results = [graph.linear_by_row("x", weight, None, p) for p in (None, abs(inputs).max(axis=0))]
    found = open_session(graph.serialized({"x": (np.float32, 2)}, results)).run(None, {"x": inputs})
    plain, smoothed = np.abs(found - inputs @ weight.T).mean(axis=(1, 2))
    assert smoothed < plain / 4


def test_an_output_past_the_last_position_is_refused(tmp_path):
    saved(tmp_path, "bart", max_position_embeddings=12)
    with pytest.raises(InputError, match="has room for 12 tokens"):
        wander(open_backbone(str(tmp_path)), {}, [7])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"model_type": "pegasus"}, "of type pegasus"),
        ({"activation_function": "silu"}, "activation is silu"),
        ({"decoder_layers": 3}, "lacks 'decoder.layers.2"),
    ],
)
def test_other_kinds_are_left_to_torch(tmp_path, cache, settings, reason):
    config = saved(tmp_path, "bart").config.to_dict() | settings
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UnsupportedModel, match=reason):
        open_backbone(str(tmp_path))
    assert not list(cache.glob("*/*"))


def test_damaged_weights_are_named(tmp_path):
    saved(tmp_path, "bart")
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="is damaged"):
        open_backbone(str(tmp_path))


def test_it_is_converted_once_and_mended(tmp_path, cache, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    saved(tmp_path, "bart", decoder_ffn_dim=2048)
    first = wander(open_backbone(str(tmp_path)), {}, [7])[0][2]
    assert "to int8, once: 100%" in capsys.readouterr().err
    open_backbone(str(tmp_path))
    assert capsys.readouterr().err == ""
    (large,) = cache.glob("*/decoder.weights")
    large.write_bytes(large.read_bytes()[::-1])
    np.testing.assert_array_equal(wander(open_backbone(str(tmp_path)), {}, [7])[0][2], first)


def test_all_who_open_it_share_one(tmp_path):
    saved(tmp_path, "bart")
    first = open_backbone(str(tmp_path))
    assert open_backbone(str(tmp_path)) is first
    saved(tmp_path, "bart")
    assert open_backbone(str(tmp_path)) is not first


def test_the_conversion_of_another_release_is_not_read(tmp_path, cache, monkeypatch):
    saved(tmp_path, "bart")
    with monkeypatch.context() as older:
        older.setattr(runtime, "_VERSION", runtime._VERSION - 1)
        old = open_backbone(str(tmp_path))
    assert open_backbone(str(tmp_path)) is not old
    assert len(list(cache.glob("*/decoder.onnx"))) == 2


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_process_that_forks_while_it_loads_has_the_graphs(tmp_path):
    saved(tmp_path, "bart")
    backbone = open_backbone(str(tmp_path))
    backbone.preload()
    if not (child := os.fork()):
        os._exit(len(backbone.sessions))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4
