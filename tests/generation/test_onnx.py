"""The int8 path is held to torch's, and its short cuts to the plain search."""

import json
import shutil
import subprocess
import sys
import weakref
from dataclasses import replace
from statistics import median

import numpy as np
import pytest
from safetensors.numpy import load_file

import backbones
import ctrlsum_plugin
from commands import ROOT, write_jsonl
from ctrlsum_plugin.backends.int8.backbone import conversion
from ctrlsum_plugin.backends.int8.backbone.decoder import Decoder
from ctrlsum_plugin.backends.int8.backbone.runtime import Int8Backbone
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.generation.onnx import backend
from ctrlsum_plugin.generation.onnx.lookup import SourceLookup
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor
from ctrlsum_plugin.generation.torch_backend import TorchBackend
from ctrlsum_plugin.inference.architectures import torch_network
from ctrlsum_plugin.storage.model_folder import ModelFolder

TEXTS = [document["text"] for document in backbones.TRIPS["test"]]
SEARCHES = {
    "category": SearchConfig(3, 3),
    "headline": SearchConfig(3, 3, max_len_b=20, words=5),
    "summary": SearchConfig(2, 2, max_len_b=20, no_repeat_ngram_size=3),
}


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CTRLSUM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def both_backends(model):
    manifest = json.loads((model / "ctrlsum.json").read_bytes())
    preprocessor, config = (
        load_preprocessor(manifest["codec"]),
        config_from(PretrainedConfig, manifest["config"]),
    )
    onnx = backend.OnnxBackend(config, preprocessor, load_file(model / "model.safetensors"))
    return onnx, TorchBackend(torch_network(ModelFolder(model), preprocessor).eval(), preprocessor)


@pytest.mark.fairseq
@pytest.mark.parametrize(("words", "wholes"), [(4, ()), (7, TEXTS[::-1])])
def test_a_trained_model_writes_what_it_writes_in_torch(adapted, words, wholes):
    searches = SEARCHES | {"headline": replace(SEARCHES["headline"], words=words)}
    found, expected = (
        each.generate(TEXTS, searches, wholes) for each in both_backends(adapted.model)
    )
    # A fault moves most scores. In the tiny T5, rounding alone moves a few of them far.
    shared, largest = {"bart": (0.85, 0.1), "t5": (0.75, 1)}[adapted.family]
    for name in searches:
        ours, theirs = (
            {(i, str(item.text)): item.score for i, own in enumerate(drafts[name]) for item in own}
            for drafts in (found, expected)
        )
        assert len(ours) == len(theirs) == len(TEXTS) * searches[name].nbest
        # At the edge of the beam, two candidates may be closer than 8 bits tell apart.
        both = ours.keys() & theirs.keys()
        assert len(both) >= shared * len(theirs)
        errors = [abs(ours[key] - theirs[key]) for key in both]
        assert median(errors) < 0.025 and max(errors) < largest


@pytest.mark.fairseq
def test_constrained_generation_keeps_the_texts_name_and_invents_none(adapted):
    search, named = SEARCHES["headline"], backbones.TRIPS["test"][0]
    name = named["headline"].split()[0]
    nameless = named["text"].replace(f" {name}", "")
    for each in both_backends(adapted.model):
        (first,) = each.generate([nameless], {"headline": search})["headline"]
        assert first[0].text.startswith(backbones.NAMES)
        again = " ".join(
            one.text for one in each.generate_constrained(nameless, "headline", search)
        )
        assert again.strip() and not any(other in again for other in backbones.NAMES)
        assert each.generate_constrained(named["text"], "headline", search)[0].text.startswith(name)


@pytest.mark.fairseq
def test_batches_change_nothing(adapted, monkeypatch):
    onnx, _ = both_backends(adapted.model)
    texts = [*TEXTS[:6], " ".join(TEXTS)]
    together = onnx.generate(texts, SEARCHES)
    monkeypatch.setattr(backend, "_BATCH_BEAMS", 1)
    assert onnx.generate(texts, SEARCHES) == together
    assert onnx.generate(texts[2:3], SEARCHES) == {name: together[name][2:3] for name in SEARCHES}


@pytest.mark.fairseq
def test_a_text_is_kept_only_by_a_drafter_with_a_cache(adapted_bart, monkeypatch):
    # Or the conversion's own texts would be counted.
    both_backends(adapted_bart.model)
    encoded, plain = [], Int8Backbone.encode

    def encode(*given):
        states = plain(*given)
        encoded.append(weakref.ref(states))
        return states

    monkeypatch.setattr(Int8Backbone, "encode", encode)
    onnx, _ = both_backends(adapted_bart.model)
    first = onnx.generate(TEXTS[:1], SEARCHES)
    assert [states() for states in encoded] == [None]
    cached = onnx.with_cache()
    assert cached.generate(TEXTS[:1], SEARCHES) == cached.generate(TEXTS[:1], SEARCHES) == first
    del cached
    assert [states() for states in encoded] == [None, None]


@pytest.mark.parametrize(
    ("written", "most", "draft"),
    [
        ([], 9, ()),
        ([99], 9, ()),
        ([99, 2], 9, (3, 4, 5)),
        ([5, 2], 9, (6, 7)),
        ([1, 2], 4, (3, 4, 5, 2)),
        ([7], 9, ()),
    ],
)
def test_a_draft_follows_the_longest_match(written, most, draft):
    assert SourceLookup([1, 2, 3, 4, 5, 2, 6, 7]).draft(written, most) == draft


@pytest.mark.fairseq
def test_drafts_save_steps_and_change_no_bit(adapted, monkeypatch):
    onnx, _ = both_backends(adapted.model)
    greedy = {name: replace(SEARCHES[name], beam=1, nbest=1) for name in ("headline", "summary")}
    steps, plain = [], Decoder.step
    monkeypatch.setattr(Decoder, "step", lambda *given: steps.append(1) or plain(*given))
    drafted = onnx.generate(TEXTS[:6], greedy)
    monkeypatch.setattr(SourceLookup, "draft", lambda *_: ())
    assert onnx.generate(TEXTS[:6], greedy) == drafted
    # NBestLists that are mostly wrong, of unlike lengths in one batch.
    rng = np.random.default_rng(0)
    wild = lambda _, __, most: rng.integers(4, 30, rng.integers(most + 1)).tolist()  # noqa: E731
    monkeypatch.setattr(SourceLookup, "draft", wild)
    assert onnx.generate(TEXTS[:6], greedy) == drafted
    # A draft that is right. This model rewords its source, so that has none.
    (written,) = drafted["summary"][0]
    ids = tuple(
        onnx._preprocessor.tokenizer.encode(joined(written.text), add_special_tokens=False).ids
    )
    monkeypatch.setattr(SourceLookup, "draft", lambda _, done, most: ids[len(done) :][:most])
    steps.clear()
    assert onnx.generate(TEXTS[:1], {"summary": greedy["summary"]}) == {"summary": [[written]]}
    assert len(steps) <= 3 < len(ids)


@pytest.mark.fairseq
def test_a_shortlist_has_the_sources_words_and_the_common_ones(adapted_bart, tmp_path, monkeypatch):
    search = {"summary": SearchConfig(1, max_len_b=20)}
    short = {"summary": replace(search["summary"], shortlist=True)}
    onnx, _ = both_backends(adapted_bart.model)
    (whole,) = onnx.generate(TEXTS[:1], search)["summary"][0]
    assert onnx.generate(TEXTS[:1], short)["summary"][0] == [whole]
    # With only the special tokens common, every word must be found in the source.
    monkeypatch.setenv("CTRLSUM_CACHE", str(tmp_path))
    monkeypatch.setattr(conversion, "_COMMON_TOKENS", 4)
    onnx, _ = both_backends(adapted_bart.model)
    (found,) = onnx.generate(TEXTS[:1], search)["summary"][0]
    assert (found.text, found.score) == (whole.text, pytest.approx(whole.score, abs=1e-3))
    (found,) = onnx.generate([f"{TEXTS[0]} {joined(whole.text)}"], short)["summary"][0]
    assert found.text == whole.text
    (found,) = onnx.generate([TEXTS[0].split()[0]], short)["summary"][0]
    assert set(joined(found.text).lower()) <= {*TEXTS[0].split()[0].lower(), " "}


@pytest.mark.fairseq
def test_torch_runs_a_kind_that_int8_does_not(adapted_bart, tmp_path, caplog):
    backbone = shutil.copytree(adapted_bart.backbone, tmp_path / "backbone")
    config = backbone / "config.json"
    config.write_text(config.read_text().replace('"gelu"', '"gelu_python"'))
    manifest = shutil.copytree(adapted_bart.model, tmp_path / "model") / "ctrlsum.json"
    manifest.write_text(manifest.read_text().replace(str(adapted_bart.backbone), str(backbone)))
    summary = ctrlsum_plugin.load(manifest.parent, cpu=True).summarize(TEXTS[0])
    assert "cannot run in int8 (its activation is gelu_python" in caplog.text
    assert summary.category == backbones.TRIPS["test"][0]["category"]


# Any use of a socket ends the process, so no library can catch it and try again.
GUARDED = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
from ctrlsum_plugin.cli.main import main
main(sys.argv[1:])
print(sorted({"torch", "transformers", "peft", "fairseq", "scipy", "sklearn"} & set(sys.modules)))
"""


@pytest.mark.fairseq
def test_neither_converting_nor_writing_needs_torch_or_a_request(
    adapted_bart, tmp_path, monkeypatch
):
    monkeypatch.setenv("CTRLSUM_CACHE", str(tmp_path))
    document = backbones.TRIPS["test"][0]
    corpus = write_jsonl(tmp_path / "trip.jsonl", [document])
    flags = f"summarize {corpus} --model {adapted_bart.model} --cpu --format jsonl"
    command = [sys.executable, "-c", GUARDED, *flags.split()]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    written, imported = done.stdout.splitlines()
    assert list(tmp_path.glob("int8-*/decoder.onnx")) and imported == "[]"
    assert json.loads(written)["summary"] == [document["summary"]]
