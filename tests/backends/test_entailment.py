"""The checker's backbone in int8 and in torch, against transformers and against each other."""

import json

import numpy as np
import pytest
import torch

from ctrlsum_plugin.backends.deberta import open_deberta
from ctrlsum_plugin.checking.features import ClaimFeatures
from ctrlsum_plugin.checking.folder import BACKBONE, open_backbone
from ctrlsum_plugin.checking.head import CheckerConfig, full_logit
from ctrlsum_plugin.checking.training.network import SupportClassifier
from ctrlsum_plugin.core.errors import InputError
from entailers import save_backbone
from toys import WORDS

PAIRS = [(" ".join(WORDS[i : 3 * i + 2]), " ".join(WORDS[-i - 1 :])) for i in range(8)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_backbone(folder := tmp_path_factory.mktemp("backbone"))
    return folder


def test_it_agrees_with_transformers_and_a_pair_depends_on_no_other(folder):
    from transformers import DebertaV2ForSequenceClassification

    original = DebertaV2ForSequenceClassification.from_pretrained(folder).eval()
    model = open_backbone(str(folder))
    pairs = [model.encode(*pair) for pair in PAIRS]
    with torch.no_grad():
        logits = [original(torch.tensor([pair.ids])).logits for pair in pairs]
    # Its labels are stored as contradiction, entailment, neutral.
    true = torch.cat(logits)[:, [1, 2, 0]].numpy()
    states = model.final_states(pairs, [])
    found = np.array([model.verdicts(each[0]) for each in states])
    assert np.abs(found - true).mean() < 0.15 * true.std(axis=0).mean()
    assert model.final_states(pairs[3:4], [])[0].tolist() == states[3].tolist()


@pytest.mark.parametrize("tuned", [1, 2])
def test_what_is_trained_in_padded_batches_is_what_the_engine_runs(folder, tuned):
    model = open_backbone(str(folder))
    network = SupportClassifier(CheckerConfig(), *open_deberta(folder), tuned).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    pairs, features = (
        [model.encode(*pair) for pair in PAIRS],
        torch.rand(len(ClaimFeatures._fields)),
    )
    states = list(map(torch.tensor, model.lower_states(pairs, 2 - tuned)))
    sizes = torch.tensor([[len(pair.ids), pair.claim_start] for pair in pairs]).T
    padded = torch.nn.utils.rnn.pad_sequence(states, batch_first=True)
    true = network(padded, *sizes, features.expand(len(pairs), -1)).full.detach().numpy()

    def arrays(module):
        return {name: weight.numpy() for name, weight in module.state_dict().items()}

    def logits(adapters):
        finals, head = model.final_states(pairs, adapters), arrays(network.head)
        return [full_logit(head, features.numpy(), model.verdicts(x[0]), x, 1) for x in finals]

    error = np.abs(logits(list(map(arrays, network.layers))) - true).mean()
    assert error < 0.2 * np.abs(logits([]) - true).mean()


def test_a_folder_with_no_such_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CTRLSUM_CHECKER", str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"CTRLSUM_CHECKER.*hf download"):
        open_backbone(BACKBONE)
    save_backbone(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"id2label": {"0": "happy"}}))
    with pytest.raises(InputError, match="its labels are not entailment"):
        open_backbone(str(tmp_path))
