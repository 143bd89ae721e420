"""Encoders are read as their own files say, and other kinds than BERT work or are refused."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from faults.sabotage import STORED, ctrlsum
from safetensors.torch import load_file, save_file

import toys
from commands import write_jsonl
from ctrlsum_plugin import InputError
from ctrlsum_plugin.backends.encoder import Encoding
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.backends.pooling import PoolingConfig, load_pooling_config
from ctrlsum_plugin.backends.torch_encoder import TorchEncoder
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.extraction.preparation.encoding import encode_documents
from ctrlsum_plugin.extraction.store import ExtractiveFolder

SENTENCES = [" ".join(toys.WORDS[size : 2 * size]) for size in (3, 9, 1)]
PROMPTS = {"query": "notably . ", "passage": "notably "}
# As sentence-transformers' Pooling module defines them, from one sentence's states [T, D].
POOLINGS = {
    "mean": lambda states: states.mean(0),
    "cls": lambda states: states[0],
    "max": lambda states: states.amax(0),
    "lasttoken": lambda states: states[-1],
    "mean_sqrt_len_tokens": lambda states: states.sum(0) / len(states) ** 0.5,
    "weightedmean": lambda states: (
        sum(i * row for i, row in enumerate(states, 1)) / sum(range(len(states) + 1))
    ),
}


def documented(folder, encoder, pooling, model=None, usage=None, more=()):
    shutil.copytree(encoder, folder)
    (folder / "1_Pooling").mkdir()
    paths = {"Transformer": "", "Pooling": "1_Pooling", **dict.fromkeys(more, "2")}
    modules = [{"type": f"sentence_transformers.models.{k}", "path": v} for k, v in paths.items()]
    files = {
        "modules.json": modules,
        "1_Pooling/config.json": pooling,
        "sentence_bert_config.json": model,
        "config_sentence_transformers.json": usage,
    }
    for name, content in files.items():
        if content is not None:
            (folder / name).write_text(json.dumps(content))
    return str(folder)


def opened(name, precision="fp32", **options):
    return open_encoder(str(name), cpu=True, precision=precision, use_model_pooling=True, **options)


@pytest.fixture(scope="module")
def states(encoder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    model = transformers.AutoModel.from_pretrained(encoder)
    return lambda text: model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].detach()


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-5), ("int8", 0.03)])
def test_each_pooling_with_a_prompt(tmp_path, encoder, states, precision, error):
    name = documented(tmp_path / "e", encoder, {}, usage={"prompts": PROMPTS})
    for pooling, pool in POOLINGS.items():
        (tmp_path / "e/1_Pooling/config.json").write_text(json.dumps({"pooling_mode": pooling}))
        model = opened(name, precision)
        found = model.encode(SENTENCES, keep_states=True)
        wanted = [pool(states(f"notably {text}")) for text in SENTENCES]
        np.testing.assert_allclose(found.vectors, np.stack(wanted), atol=error)
        assert model.precision == precision
        # The oracle compares only the text's own tokens.
        assert found.lengths.tolist() == [3, 9, 1]
        first = torch.nn.functional.normalize(states(f"notably {SENTENCES[0]}")[2:-1])
        np.testing.assert_allclose(found.states[:3], first, atol=error)


def test_a_prompt_may_stay_out_of_the_mean(tmp_path, encoder, states):
    pooling = {"pooling_mode_mean_tokens": True, "include_prompt": False}
    model = opened(documented(tmp_path / "e", encoder, pooling, usage={"prompts": PROMPTS}))
    (vector,) = model.encode(["bas bat"]).vectors
    np.testing.assert_allclose(vector, states("notably bas bat")[2:].mean(0), atol=1e-5)


def test_max_seq_length_sets_the_pieces_and_each_gets_the_prompt(tmp_path, encoder, states):
    usage = {"prompts": {"any": "notably "}, "default_prompt_name": "any"}
    old_style = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    name = documented(tmp_path / "e", encoder, old_style, {"max_seq_length": 8}, usage)
    words = toys.WORDS[:12]
    pieces = [states(" ".join(["notably", *words[at : at + 5]]))[0] for at in (0, 5, 10)]
    found = opened(name).encode([" ".join(words)])
    np.testing.assert_allclose(found.vectors[0], sum(pieces) / 3, atol=1e-5)
    assert found.lengths.tolist() == [12]


def test_e5_gets_the_prompt_of_its_model_card(tmp_path, encoder):
    name = documented(tmp_path / "e5-small-v2", encoder, {"pooling_mode_mean_tokens": True})
    assert load_pooling_config(name) == PoolingConfig(prompt="query: ", query_prompt="query: ")


def test_what_cannot_be_followed_is_said(tmp_path, encoder, caplog):
    opened(documented(tmp_path / "dense", encoder, {}, more=["Normalize", "Dense"]))
    assert "taken before its Dense layer" in caplog.text
    with pytest.raises(InputError, match="its pooling is cls with max, not one of"):
        opened(documented(tmp_path / "both", encoder, {"pooling_mode": ["cls", "max"]}))


def test_a_new_folder_records_its_reading_and_a_stored_one_keeps_its_own(tmp_path, encoder, states):
    name = documented(tmp_path / "e", encoder, {"pooling_mode": "cls"}, {"max_seq_length": 12})
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"text": SENTENCES}])
    flags = f"--encoder {name} --precision fp32 --destdir {tmp_path}/d"
    ctrlsum(f"prepare extractive --test {corpus} {flags}")
    folder = ExtractiveFolder(tmp_path / "d")
    new = folder.encoding()
    assert new["reading"] == {"pooling": "cls", "window": 12}
    stored = {key: value for key, value in new.items() if key != "reading"}
    truth = states(SENTENCES[0])
    np.testing.assert_allclose(folder.split("test").vectors[0], truth[0], atol=2e-3)
    # The settings need not be at hand later: the plain encoder serves both.
    for source, identity, wanted in ((encoder, new, truth[0]), (name, stored, truth.mean(0))):
        model = opened(source)
        model.require(identity, tmp_path)
        np.testing.assert_allclose(model.encode(SENTENCES).vectors[0], wanted, atol=1e-5)
    folder.require_encoding(new | {"reading": {"pooling": "cls"}}, tmp_path)
    with pytest.raises(InputError, match="trained with the encoder set to mean pooling, but"):
        folder.require_encoding(stored, tmp_path)


def test_missing_weights_are_refused_but_for_the_unused_pooler(tmp_path, encoder):
    shutil.copytree(encoder, tmp_path / "e")
    path = tmp_path / "e/model.safetensors"
    weights = {key: value for key, value in load_file(path).items() if "pooler" not in key}
    key = "encoder.layer.0.output.dense.weight"
    save_file(weights, path)
    assert opened(path.parent).fingerprint == opened(encoder).fingerprint
    for damaged in (
        weights | {key: torch.ones(3, 3)},
        {k: weights[k] for k in weights.keys() - {key}},
    ):
        save_file(damaged, tmp_path / "new")
        (tmp_path / "new").replace(path)
        with pytest.raises(InputError, match=f"^the encoder .* lacks 1 weights .* such as {key}"):
            opened(path.parent)


def saved(folder, encoder, kind, **sizes):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    tokenizer.save_pretrained(folder)
    kind = getattr(transformers, kind)
    model = kind(kind.config_class(vocab_size=len(tokenizer), **sizes)).eval()
    model.save_pretrained(folder)
    return tokenizer, model


_T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
_BART = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16}


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("T5ForConditionalGeneration", _T5),
        ("T5EncoderModel", _T5),
        ("BartForConditionalGeneration", _BART),
        ("XLNetModel", {"d_model": 16, "n_layer": 1, "n_head": 2, "d_inner": 16}),
    ],
)
def test_other_kinds_encode_and_survive_export(tmp_path, encoder, kind, sizes):
    tokenizer, model = saved(tmp_path / "e", encoder, kind, **sizes)
    part = model if kind == "XLNetModel" else model.get_encoder()
    ids = (tokenizer(text, return_tensors="pt").input_ids for text in SENTENCES)
    wanted = torch.cat([part(input_ids=row).last_hidden_state.mean(1) for row in ids]).detach()
    first = opened(tmp_path / "e")
    first.save(tmp_path / "copy")
    assert not any("decoder" in key for key in load_file(tmp_path / "copy/model.safetensors"))
    for precision, error in (("fp32", 1e-5), ("bf16", 0.1)):
        copy = opened(tmp_path / "copy", precision)
        copy.require(first.identity(), tmp_path)
        np.testing.assert_allclose(copy.encode(SENTENCES).vectors, wanted, atol=error)


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("DPRQuestionEncoder", "gives no state for each token"), ("DPRContextEncoder", "lacks")],
)
def test_dpr_is_refused_at_prepare(tmp_path, encoder, kind, cause):
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 12}
    saved(tmp_path / "e", encoder, kind, **sizes)
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"text": SENTENCES}])
    with pytest.raises(SystemExit, match=cause):
        ctrlsum(f"prepare extractive --test {corpus} --encoder {tmp_path}/e --destdir {tmp_path}/d")


class Alike(TorchEncoder):
    """Any two different words have the cosine `chance`."""

    def _run(self, pieces, sentences, keep_states):
        words = np.eye(300, dtype=np.float32)[pieces.ids[pieces.is_text]]
        common = np.full((len(words), 1), self.chance**0.5, np.float32)
        found = super()._run(pieces, sentences, False)
        states = np.hstack([(1 - self.chance) ** 0.5 * words, common])
        return Encoding(found.vectors, states, found.lengths)


@pytest.mark.parametrize(("chance", "matches"), [(0.4, [0, 1]), (0.8, [0])])
def test_a_weak_match_is_dropped_however_high_the_cosines(encoder, monkeypatch, chance, matches):
    monkeypatch.setattr("ctrlsum_plugin.extraction.labels.semantic._UNRELATED", toys.WORDS[:8])
    model = Alike(str(encoder), cpu=True)
    model.chance = chance
    # Half of the first reference's words are found, and a fifth of the second's. At 0.4 those
    # are recalls of 0.7 and 0.52, against 0.5; at 0.8, of 0.9 and 0.84, against 0.85.
    text, summary = ["bar bas", "dar das", "far fas"], ["bar gar", "dar kar lar mar nar"]
    ((_, found),) = encode_documents([Document("", text, {"summary": summary}, "")], model)
    assert found.rows["semantic"].nonzero()[0].tolist() == matches


def test_the_batch_size_bounds_what_torch_is_given(encoder):
    model, batches = opened(encoder, batch_size=2), []
    model.model.embeddings.register_forward_hook(lambda _, __, out: batches.append(len(out)))
    found = model.encode(SENTENCES).vectors
    assert batches == [2, 1]
    np.testing.assert_allclose(found, opened(encoder).encode(SENTENCES).vectors, atol=1e-5)


def test_summarize_hands_its_batch_size_to_the_encoder(tmp_path, encoder, monkeypatch):
    folder = STORED / "models/bilstm_selector"
    corpus, batches = write_jsonl(tmp_path / "c.jsonl", [{"text": SENTENCES}]), []
    embed = torch.nn.functional.embedding
    monkeypatch.setattr(
        "torch.nn.functional.embedding",
        lambda ids, *rest: batches.append(len(ids)) or embed(ids, *rest),
    )
    ctrlsum(f"summarize {corpus} --model {folder} --encoder {encoder} --batch-size 2")
    assert max(batches) == 2
