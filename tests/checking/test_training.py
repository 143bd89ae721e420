"""A checker learns, through the real commands, what no feature can tell it."""

import json
import random

import pytest

import ctrlsum_plugin
from commands import USER_DIR, run, write_jsonl
from ctrlsum_plugin.cli.main import main
from ctrlsum_plugin.core.errors import InputError
from entailers import save_backbone

ANIMALS, PLACES = ["cats", "dogs", "owls", "hens"], ["barn", "yard", "field", "house"]
TRAIN = (
    f"--user-dir {USER_DIR} --task claim_checking --arch support_classifier --criterion "
    "balanced_support --optimizer adam --batch-size 16 --num-workers 0 --cpu --no-epoch-checkpoints"
)


def claims(count, seed):
    """The source says "sleep". A true claim says "rest" and a false one "hunt": both are new."""
    choice = random.Random(seed).choice
    for number in range(count):
        frame = f"The {choice(ANIMALS)} {{}} in the {choice(PLACES)}."
        label = number % 2
        claim = frame.format("rest" if label else "hunt")
        yield {"text": frame.format("sleep"), "claim": claim, "label": label}


@pytest.mark.fairseq
def test_it_learns_and_can_be_exported_and_fine_tuned(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_backbone(tmp_path / "backbone", ["rest", "hunt"])
    write_jsonl(tmp_path / "train.jsonl", claims(64, 0))
    write_jsonl(tmp_path / "valid.jsonl", claims(16, 1))
    prepare = "prepare claims --train train.jsonl --valid valid.jsonl --backbone backbone"
    main(f"{prepare} --destdir data".split())
    assert "train: kept 64 (32 supported)" in capsys.readouterr().out
    run(f"fairseq-train {tmp_path}/data {TRAIN} --lr 0.02 --max-epoch 20 --validate-interval 20 "
        f"--save-interval 20 --save-dir {tmp_path}/first")  # fmt: skip
    main(["export", "first/checkpoint_last.pt", "model"])
    # So small a step could learn nothing by itself.
    run(f"fairseq-train {tmp_path}/data {TRAIN} --lr 1e-6 --max-epoch 1 "
        f"--finetune-from-model {tmp_path}/model --save-dir {tmp_path}/second")  # fmt: skip
    main(["export", "second/checkpoint_last.pt", "tuned"])
    for one in claims(12, 2):
        (found,) = ctrlsum_plugin.check(one["text"], one["claim"], model=tmp_path / "tuned")
        assert abs(found["score"] - one["label"]) < 0.3
    with pytest.raises(InputError, match="is a checker"):
        ctrlsum_plugin.load("tuned")
    manifest = tmp_path / "model/ctrlsum.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"fingerprint": "other"}))
    with pytest.raises(InputError, match="trained on other weights"):
        ctrlsum_plugin.check("It rained.", "It rained hard.", model=tmp_path / "model")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "It rained.", "label": 1}, r"jsonl:1: no 'claim'"),
        ({"text": "It rained.", "claim": "It did.", "label": "maybe"}, r"jsonl:1: 'label' must"),
    ],
)
def test_a_bad_record_is_named_before_any_work(tmp_path, record, message):
    write_jsonl(tmp_path / "train.jsonl", [record])
    with pytest.raises(SystemExit, match=message):
        main(f"prepare claims --train {tmp_path}/train.jsonl --destdir {tmp_path}/data".split())


def test_another_kind_of_model_is_no_checker():
    with pytest.raises(InputError, match="name a checker"):
        ctrlsum_plugin.check("It rained.", "It rained hard.", model=USER_DIR / "bundled")
