"""The int8 encoder is held to transformers, on small random models."""

import json
import threading
import time

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import toys
from commands import run, write_jsonl
from ctrlsum_plugin import InputError
from ctrlsum_plugin.backends import engines
from ctrlsum_plugin.backends.engines import open_encoder, precision_for
from ctrlsum_plugin.backends.int8 import conversion, threads
from ctrlsum_plugin.backends.int8.graph import GraphBuilder
from ctrlsum_plugin.backends.int8.session import open_session

# The toy window holds 14 words, so the longest is encoded in pieces.
SENTENCES = [" ".join(toys.WORDS[size : 2 * size]) for size in (3, 14, 0, 7, 1, 33)]


def lively(folder, encoder, kind="bert", **settings):
    """An encoder of which every weight matters. A new one's layers change almost nothing."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "max_position_embeddings": 18}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), num_hidden_layers=2, num_attention_heads=4, pad_token_id=0
    )
    config.update(sizes | settings)
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config)
    for weight in model.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def quantized(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("quantized")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTRLSUM_CACHE", str(folder / "cache"))
        return open_encoder(lively(folder, encoder), precision="int8")


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "camembert"])
def test_vectors_and_states_are_near_torchs(tmp_path, encoder, kind):
    name = lively(tmp_path / kind, encoder, kind)
    light, true = (open_encoder(name, cpu=True, precision=bits) for bits in ("int8", "fp32"))
    assert light.identity() == true.identity() | {"precision": "int8"}
    found, wanted = (model.encode(SENTENCES, keep_states=True) for model in (light, true))
    np.testing.assert_allclose(found.vectors, wanted.vectors, atol=0.12)
    assert (found.states * wanted.states.numpy()).sum(axis=1).min() > 0.995
    assert found.lengths.tolist() == [3, 14, 0, 7, 1, 33]


@given(st.lists(st.sampled_from(SENTENCES), max_size=8))
def test_a_vector_does_not_depend_on_its_neighbours(quantized, sentences):
    vectors = quantized.encode(sentences).vectors
    for sentence, vector in zip(sentences, vectors, strict=True):
        assert vector.tobytes() == quantized.encode([sentence]).vectors.tobytes()


def test_a_literal_sep_is_text(quantized):
    assert quantized.encode(["[SEP]"]).lengths.tolist() == [3]


def product(inputs, weight, peaks):
    graph = GraphBuilder()
    result = graph.linear("x", weight, np.zeros(len(weight), np.float32), peaks)
    session = open_session(graph.serialized({"x": (np.float32, 2)}, [result]))
    return session.run(None, {"x": inputs})[0]


def test_the_largest_products_do_not_saturate():
    ones = np.ones((4, 64), np.float32)
    np.testing.assert_allclose(product(ones, ones, None), 64, rtol=1e-5)


def test_an_outlier_leaves_the_other_inputs_their_precision():
    rng = np.random.default_rng(0)
    inputs, weight = rng.normal(size=(2, 64, 64)).astype(np.float32)
    inputs[:, 0] *= 100
    weight[:, 0] /= 100
    plain, smoothed = (
        np.abs(product(inputs, weight, peaks) - inputs @ weight.T).mean()
        for peaks in (None, np.abs(inputs).max(axis=0))
    )
    assert smoothed < plain / 4


@pytest.mark.parametrize(
    ("settings", "cosine", "reason"),
    [
        ({"kind": "electra"}, 0, "of type electra"),
        ({"hidden_act": "relu"}, 0, "activation is relu"),
        ({}, 1.1, "would have a cosine of"),
    ],
)
def test_what_the_engine_cannot_run_takes_torch_with_a_note(
    tmp_path, encoder, monkeypatch, caplog, settings, cosine, reason
):
    monkeypatch.setattr(conversion, "_MIN_COSINE", cosine)
    model = open_encoder(lively(tmp_path / "other", encoder, **settings), precision="int8")
    assert model.precision != "int8" and len(model.encode(SENTENCES).vectors) == len(SENTENCES)
    assert reason in caplog.text and "so torch runs it" in caplog.text


@pytest.mark.parametrize(
    ("recorded", "asked", "has_gpu", "cpu", "taken"),
    [
        ("int8", "auto", False, False, "int8"),
        ("int8", "auto", True, False, "auto"),
        ("int8", "auto", True, True, "int8"),
        ("int8", "fp32", False, False, "fp32"),
        ("fp32", "auto", False, False, "auto"),
        ("fp32", "int8", False, False, "int8"),
    ],
)
def test_auto_is_int8_where_it_is_recorded(monkeypatch, recorded, asked, has_gpu, cpu, taken):
    monkeypatch.setattr(engines, "_has_gpu", lambda: has_gpu)
    assert precision_for({"precision": recorded}, asked, cpu) == taken


def test_an_unknown_precision_is_refused(encoder):
    with pytest.raises(InputError, match="auto, int8, fp32 or bf16, not 'int4'"):
        open_encoder(str(encoder), precision="int4")


def test_a_prepared_folder_records_its_precision(tmp_path, encoder):
    corpus = write_jsonl(tmp_path / "test.jsonl", toys.STORIES["test"])
    flags = f"--test {corpus} --destdir {tmp_path / 'data'} --encoder {encoder}"
    run(f"ctrlsum prepare extractive {flags} --precision int8")
    manifest = json.loads((tmp_path / "data/ctrlsum.json").read_bytes())
    assert manifest["precision"] == "int8"
    assert manifest["splits"]["test"]["unlabelled"] == {}


def test_a_threads_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        threads.BackgroundJob(lambda item: 1 / item, [2, 1, 0, 3]).wait()


def test_work_that_is_left_at_exit_is_dropped(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    begun, ended, working = [], [], threading.Event()

    def work(item):
        begun.append(item)
        working.set()
        time.sleep(0.01)
        ended.append(item)

    threads.BackgroundJob(work, range(10_000))
    working.wait()
    threads._abandon_jobs()
    assert 0 < len(begun) == len(ended) < 10_000
