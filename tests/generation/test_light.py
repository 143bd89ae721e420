"""The int8 path is held to torch's: its search exactly, and a trained model's outputs closely."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from statistics import median

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file

import backbones
import ctrlsum_plugin
from commands import ROOT, write_jsonl
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.generation import beam
from ctrlsum_plugin.generation.generator import Decoding
from ctrlsum_plugin.generation.light import beam as light_beam
from ctrlsum_plugin.generation.light import drafter
from ctrlsum_plugin.generation.network_drafter import NetworkDrafter
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.codecs import load_codec
from ctrlsum_plugin.inference.architectures import torch_network

END, BANNED, WORDS, STATES = 2, [0, 3], 8, 9973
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


@given(
    seed=st.integers(0, 999),
    width=st.integers(1, 9),
    lenpen=st.sampled_from([0.0, 1.0, 2.0]),
    min_len=st.integers(0, 7),
    n=st.integers(0, 3),
)
def test_the_search_finds_what_torchs_finds(seed, width, lenpen, min_len, n):
    """The model is a table from a hash of the document and all that was written."""
    table = np.random.default_rng(seed).random((STATES, WORDS), np.float32) ** 3
    config, lengths = SearchConfig(width, width, lenpen, min_len, 0.5, 3, n), [9, 2, 5, 14]
    states = np.zeros((len(lengths), width), int) + np.array(lengths)[:, None]

    def torch_step(_, state, previous):
        state = (state[0] * 11 + previous) % STATES
        return torch.from_numpy(table)[state], None, (state,)

    def numpy_step(documents, parents, tokens):
        previous = tokens[..., -1] if tokens.size else END
        states[documents] = (states[documents[:, None], parents] * 11 + previous) % STATES
        return table[states[documents]]

    decoding = Decoding(torch_step, (), (torch.tensor(states),), END, END, BANNED)
    expected = beam.beam_search(decoding, lengths, config, torch.device("cpu"))
    found = light_beam.beam_search(numpy_step, lengths, config, END, BANNED)
    for ours, theirs in zip(found, expected, strict=True):
        assert [item.ids for item in ours] == [item.ids for item in theirs]
        for one, other in zip(ours, theirs, strict=True):
            assert one.score == pytest.approx(other.score, abs=1e-4)
            assert one.log_probabilities == pytest.approx(other.log_probabilities, abs=1e-4)


def drafters(model):
    manifest = json.loads((model / "ctrlsum.json").read_bytes())
    codec, config = load_codec(manifest["codec"]), config_from(PretrainedConfig, manifest["config"])
    light = drafter.Int8Drafter(config, codec, load_file(model / "model.safetensors"))
    return light, NetworkDrafter(torch_network(model, manifest, codec).eval(), codec)


@pytest.mark.fairseq
@pytest.mark.parametrize(("words", "wholes"), [(4, ()), (7, TEXTS[::-1])])
def test_a_trained_model_writes_what_it_writes_in_torch(adapted, words, wholes):
    searches = SEARCHES | {"headline": replace(SEARCHES["headline"], words=words)}
    found, expected = (each.draft(TEXTS, searches, wholes) for each in drafters(adapted.model))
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
def test_a_second_draft_keeps_the_texts_name_and_invents_none(adapted):
    search, named = SEARCHES["headline"], backbones.TRIPS["test"][0]
    name = named["headline"].split()[0]
    nameless = named["text"].replace(f" {name}", "")
    for each in drafters(adapted.model):
        (first,) = each.draft([nameless], {"headline": search})["headline"]
        assert first[0].text.startswith(backbones.NAMES)
        again = " ".join(one.text for one in each.redraft(nameless, "headline", search))
        assert again.strip() and not any(other in again for other in backbones.NAMES)
        assert each.redraft(named["text"], "headline", search)[0].text.startswith(name)


@pytest.mark.fairseq
def test_batches_change_nothing(adapted, monkeypatch):
    light, _ = drafters(adapted.model)
    texts = [*TEXTS[:6], " ".join(TEXTS)]
    together = light.draft(texts, SEARCHES)
    monkeypatch.setattr(drafter, "_BATCH_BEAMS", 1)
    assert light.draft(texts, SEARCHES) == together
    assert light.draft(texts[2:3], SEARCHES) == {name: together[name][2:3] for name in SEARCHES}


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
    assert "to int8, once" in done.stderr and imported == "[]"
    assert json.loads(written)["summary"] == [document["summary"]]
