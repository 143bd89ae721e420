"""The entailment model in int8, against transformers."""

import json

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8.entailment.runtime import Entailment
from ctrlsum_plugin.core.errors import InputError
from entailers import save_entailer
from toys import WORDS

PAIRS = [(" ".join(WORDS[i : 2 * i + 2]), " ".join(WORDS[-i - 1 :])) for i in range(8)]


def test_it_agrees_with_transformers_and_a_pair_depends_on_no_other(tmp_path):
    from transformers import RobertaForSequenceClassification

    folder = save_entailer(tmp_path / "model", spread=0.5)
    original = RobertaForSequenceClassification.from_pretrained(folder).eval()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    with torch.no_grad():
        logits = [original(torch.tensor([tokenizer.encode(*pair).ids])).logits for pair in PAIRS]
    # Its labels are stored as contradiction, entailment, neutral.
    true = torch.cat(logits).log_softmax(-1)[:, [1, 2, 0]].numpy()
    model = Entailment(str(folder))
    found = model.judge(PAIRS)
    assert np.abs(found - true).mean() < 0.15 * true.std(axis=0).mean()
    assert model.judge(PAIRS[3:4]).tolist() == found[3:4].tolist()
    assert np.isfinite(model.judge([("bar " * 100, "bas")])).all()


def test_a_folder_with_no_such_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"CTRLSUM_CHECKER.*hf download"):
        Entailment(str(tmp_path / "absent"))
    config = save_entailer(tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"id2label": {"0": "happy"}}))
    with pytest.raises(InputError, match="no RoBERTa with the labels"):
        Entailment(str(config.parent))
