"""Adapters on a tiny BART and a tiny T5 learn a task, through the real commands."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

import backbones
import toys
from commands import refusal, run
from ctrlsum_plugin.generation.generate import generate_outputs
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor
from ctrlsum_plugin.inference.architectures import torch_network
from ctrlsum_plugin.storage.checkpoints import read_checkpoint
from ctrlsum_plugin.storage.model_folder import ModelFolder

pytestmark = pytest.mark.fairseq
TEST = backbones.TRIPS["test"]
TASK = "--task multitask_summarization"


def written(model, output, **search):
    manifest = json.loads((model / "ctrlsum.json").read_text())
    preprocessor = load_preprocessor(manifest["codec"])
    network = torch_network(ModelFolder(model), preprocessor).eval()
    examples = [preprocessor.encode(document["text"], {}) for document in TEST]
    searches = {output: SearchConfig(beam=1, max_len_b=12, **search)}
    return [
        best.text for (best,) in generate_outputs(network, preprocessor, examples, searches)[output]
    ]


def test_training_teaches_every_output(adapted):
    valid = adapted.log.logged("valid")[-1]
    assert valid["category_accuracy"] == 100 and valid["summary_rouge1"] > 95
    # Guessing among three classes costs 1.1. This loss is the head's, with no help from the bag.
    assert valid["category_loss"] < 0.3


def test_generate_writes_the_summaries(adapted):
    flags = f"{TASK} --path {adapted.checkpoint} --batch-size 8 --beam 1"
    log = run(f"fairseq-generate {adapted.data} {flags}")
    assert log.lines("S") == {i: document["text"] for i, document in enumerate(TEST)}
    # A decoder that ignored its source would get the name and the place in 1 of 12.
    assert sum(log.lines("H")[i] == document["summary"] for i, document in enumerate(TEST)) >= 18


def test_interactive_writes_a_headline(adapted_bart):
    flags = f"{TASK} --path {adapted_bart.checkpoint} --output-field headline"
    typed = "Then bar, Mayor Chen went to the museum bat.\n\n"
    lines = run(f"fairseq-interactive {adapted_bart.data} {flags}", typed).lines("H")
    assert lines[0].startswith("Chen visits museum") and lines[1] == ""


def test_an_exported_headline_has_about_the_words_asked_for(adapted):
    for words in (4, 8):
        headlines = [text.split() for text in written(adapted.model, "headline", words=words)]
        assert all(abs(len(headline) - words) <= 1 for headline in headlines), headlines
        starts = [document["headline"].split()[:3] for document in TEST]
        assert sum(ours[:3] == start for ours, start in zip(headlines, starts, strict=True)) >= 18


def test_a_checkpoint_holds_only_what_was_trained(adapted):
    names = read_checkpoint(adapted.checkpoint).network_weights().keys()
    assert names == load_file(adapted.model / "model.safetensors").keys()
    in_backbone = [name for name in names if name.startswith("backbone.")]
    assert all(".decoder." in name and ".lora_" in name for name in in_backbone)
    # Two outputs, two layers, A and B. BART has 8 such layers in each, and a gated T5 has 9.
    assert len(in_backbone) in (2 * 2 * 2 * 8, 2 * 2 * 2 * 9)


def test_train_backbone_tunes_the_encoder_and_keeps_it(adapted_bart, tmp_path):
    """On a copy of the backbone, which --backbone names, and with the losses on attention."""
    copy = shutil.copytree(adapted_bart.backbone, tmp_path / "copy")
    flags = f"--train-backbone --backbone {copy} --coverage-start 0 --lr 1e-3"
    flags += f" --max-update 2 --disable-validation --save-dir {tmp_path}"
    (train,) = run(f"fairseq-train {adapted_bart.data} {backbones.MODEL} {flags}").logged("train")
    assert train["summary_coverage_loss"] > 0 and train["consistency_loss"] > 0
    checkpoint, name = read_checkpoint(tmp_path / "checkpoint_last.pt"), "model.encoder.layers.0"
    before = load_file(copy / "model.safetensors")[f"{name}.fc1.weight"]
    assert not torch.equal(checkpoint.network_weights()[f"backbone.{name}.fc1.weight"], before)
    assert checkpoint.trained_on["backbone"] == str(copy)


def test_each_generator_refuses_the_others_folder(adapted_bart, visits, tmp_path):
    line = refusal(f"fairseq-train {visits} {backbones.MODEL} --save-dir {tmp_path}")
    assert "prepare it with --backbone" in line
    line = refusal(f"fairseq-train {adapted_bart.data} {toys.WRITER} --save-dir {tmp_path}")
    assert "use --arch multitask_pretrained" in line
