import runpy

import numpy as np
import pytest
import torch
from torch.nn.functional import mse_loss

import toys
from commands import ROOT, refusal, run
from ctrlsum_plugin.extraction.relabelling.autoencoder import (
    AdversarialAutoencoder,
    AutoencoderConfig,
)
from ctrlsum_plugin.extraction.relabelling.relabel import load_autoencoder
from ctrlsum_plugin.extraction.store import ExtractiveFolder

pytestmark = pytest.mark.fairseq


def train(data, folder, flags):
    run(f"fairseq-train {data} {toys.AUTOENCODER} --save-dir {folder} {flags}")
    return folder / "checkpoint_last.pt"


def test_the_defaults_have_the_papers_size():
    network = AdversarialAutoencoder(AutoencoderConfig(), 768)
    assert round(sum(weight.numel() for weight in network.parameters()) / 1e6, 1) == 0.6


def test_training_equals_a_plain_loop_with_two_optimizers(tmp_path, stories):
    # Three micro-batches make one update of all 900 sentences, so their order cannot matter.
    flags = "--optimizer adam_l2 --weight-decay 1e-3 --adam-eps 1e-4 --dropout 0"
    flags += " --batch-size 400 --update-freq 3"
    folder = ExtractiveFolder(stories)
    plain = load_autoencoder(
        train(stories, tmp_path / "a", f"{flags} --lr 1e-30 --max-update 1"), folder
    )
    trained = load_autoencoder(train(stories, tmp_path / "b", f"{flags} --max-update 4"), folder)

    split = folder.split("train")
    pairs = [
        (document.vectors.astype("f4").mean(axis=0), vector)
        for document in map(split.__getitem__, range(len(split)))
        for vector in document.vectors[document.rows["rouge"]].astype("f4")
    ]
    document, sentence = torch.tensor(np.array(pairs)).unbind(dim=1)
    settings = {"lr": 1e-2, "weight_decay": 1e-3, "eps": 1e-4}
    first = torch.optim.Adam(plain.adversary.parameters(), **settings)
    second = torch.optim.Adam(
        [*plain.encoder.parameters(), *plain.decoder.parameters()], **settings
    )
    for _ in range(4):
        latent = plain.encoder(torch.cat([document, sentence], dim=1))
        first.zero_grad()
        mse_loss(plain.adversary(latent.detach()), sentence).backward()
        first.step()
        second.zero_grad()
        decoded = plain.decoder(torch.cat([document, latent], dim=1))
        (mse_loss(decoded, sentence) - 0.2 * mse_loss(plain.adversary(latent), sentence)).backward()
        second.step()
    torch.testing.assert_close(trained.state_dict(), plain.state_dict(), rtol=0, atol=2e-6)


def test_the_adversary_hides_the_sentence_from_a_fresh_probe(tmp_path, stories):
    probe = runpy.run_path(ROOT / "examples/experiments/probe.py")["probe"]

    def recovered(weight):
        path = train(stories, tmp_path / str(weight), f"--max-epoch 30 --adversary-weight {weight}")
        return probe(ExtractiveFolder(stories), path)["probe_r2"]

    assert recovered(0.2) < recovered(0) > 0.1


def test_a_selector_is_no_autoencoder(stories, selector):
    message = refusal(f"ctrlsum relabel {stories} --autoencoder {selector[0]}")
    assert "give a checkpoint of subaspect_autoencoding" in message
