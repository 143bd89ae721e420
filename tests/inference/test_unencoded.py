"""`term_selector` runs its encoder only where that changes something."""

import json
from dataclasses import asdict

import pytest
import torch
from safetensors.torch import save_file

import toys
from ctrlsum_plugin import InputError, load
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.extraction.networks.term_selector import TermSelector, TermSelectorConfig
from ctrlsum_plugin.inference.extractor import Extractor

TEXTS = [story["text"] for story in toys.STORIES["test"][:6]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, encoder):
    folder, config = tmp_path_factory.mktemp("terms"), TermSelectorConfig(hidden_size=8)
    identity = open_encoder(str(encoder), precision="fp32").identity()
    torch.manual_seed(0)
    network = TermSelector(config, identity["dimension"])
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    save_file(network.state_dict(), folder / "model.safetensors")
    kind = {"kind": "model", "format_version": 1, "architecture": "term_selector"}
    (folder / "ctrlsum.json").write_text(json.dumps(kind | identity | {"config": asdict(config)}))
    return folder


def opens_its_encoder(folder, texts, **options):
    model = load(folder)
    model.summarize(texts, **options)
    return "_encoder" in vars(model)


def test_only_a_code_or_a_topic_opens_the_encoder(folder):
    assert not opens_its_encoder(folder, [*TEXTS, "Naïve cafés in Αθήνα close early.", ""])
    assert opens_its_encoder(folder, TEXTS, control="none")
    assert opens_its_encoder(folder, TEXTS, about="bar")
    assert opens_its_encoder(folder, [Document("0", TEXTS[0], {}, "", about="bar")])
    assert not opens_its_encoder(folder, "Дом стоит там.")


@pytest.mark.parametrize("length", [{}, {"sentences": 5}, {"words": 20}])
def test_summaries_are_those_made_with_the_encoder(folder, monkeypatch, length):
    mixed = [*TEXTS[:3], Document("0", TEXTS[3], {}, "", about="notably"), *TEXTS[4:]]
    found = load(folder).summarize(mixed, **length)
    monkeypatch.setattr(Extractor, "_needs_encoder", lambda *_: True)
    assert found == load(folder).summarize(mixed, **length)


def test_an_encoder_that_is_named_is_checked_at_once(folder, tmp_path):
    with pytest.raises(InputError, match="has other weights"):
        load(folder, encoder=str(toys.save_encoder(tmp_path, seed=1)))
