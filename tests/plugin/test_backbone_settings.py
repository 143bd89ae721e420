"""What a backbone's or an encoder's own settings may decide, and what they may not."""

import json
import shutil

import pytest
import torch

import backbones
from commands import refusal, run, write_jsonl
from ctrlsum_plugin.backends.torch_encoder import TorchEncoder
from ctrlsum_plugin.generation.generate import generate_outputs
from ctrlsum_plugin.generation.preprocessor import default_limits
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.pretrained.network import MultitaskPretrained
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.generation.search import SearchConfig


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def untuned(folder):
    preprocessor = BackbonePreprocessor.of_backbone(str(folder), ["summary"], {}, default_limits())
    return MultitaskPretrained(PretrainedConfig(untuned="summary"), preprocessor).eval()


@pytest.mark.parametrize("forced", [None, 0, 9])
def test_a_text_starts_as_it_does_in_transformers(tmp_path, forced):
    from transformers import AutoModelForSeq2SeqLM

    folder = backbones.save_backbone(tmp_path, "bart")
    change(folder / "generation_config.json", forced_bos_token_id=forced)
    network = untuned(folder)
    example = network.preprocessor.encode(backbones.TRIPS["test"][0]["text"], {})
    plain = AutoModelForSeq2SeqLM.from_pretrained(folder).generate(
        torch.tensor([example.source]),
        max_new_tokens=5,
        min_new_tokens=5,
        forced_eos_token_id=None,
        output_logits=True,
        return_dict_in_generate=True,
    )
    skipped = forced is not None
    # <s> may be written only where nothing else was forced. <pad>, </s> and <unk> never open.
    logs = plain.logits[skipped][0].log_softmax(0)
    wanted = max(logs[4:].max(), -torch.inf if skipped else logs[0])
    search = {"summary": SearchConfig(beam=1, min_len=3, max_len_b=3)}
    ((found,),) = generate_outputs(network, network.preprocessor, [example], search)["summary"]
    assert network.preprocessor.prompt == plain.sequences[0, : 1 + skipped].tolist()
    assert found.positional_scores[0] == pytest.approx(wanted.item(), abs=1e-4)


def test_a_folders_config_cannot_ask_for_a_kernel(tmp_path, encoder, monkeypatch):
    def fetch(name, *args, **kwargs):
        raise AssertionError(f"would fetch {name}")

    monkeypatch.setattr("transformers.modeling_utils.lazy_import_flash_attention", fetch)
    bart, bert = backbones.save_backbone(tmp_path / "bart", "bart"), tmp_path / "bert"
    for folder in (bart, shutil.copytree(encoder, bert)):
        change(folder / "config.json", attn_implementation="kernels-community/flash-attn2")
    assert untuned(bart).backbone.config._attn_implementation == "sdpa"
    assert TorchEncoder(str(bert), cpu=True).model.config._attn_implementation == "eager"


@pytest.mark.fairseq
def test_t5_refuses_fp16(tmp_path):
    backbone = backbones.save_backbone(tmp_path / "t5", "t5")
    corpus = write_jsonl(tmp_path / "c.jsonl", backbones.TRIPS["test"])
    flags = f"--train {corpus} --valid {corpus} --backbone {backbone} --destdir {tmp_path}/d"
    run(f"ctrlsum prepare multitask {flags}")
    for flag in ("--fp16", "--amp"):
        command = f"fairseq-train {tmp_path}/d {backbones.MODEL} --max-update 1 --no-save {flag}"
        assert "use --autocast-bf16" in refusal(command)
