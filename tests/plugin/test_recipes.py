"""The recipes under examples/ run, and mean the same to both of fairseq's training commands."""

import pytest
import torch

from commands import ROOT, USER_DIR, command_of, run
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = pytest.mark.fairseq


@pytest.mark.parametrize(
    "name", ["paper_selector", "feature_selector", "term_selector", "paper_autoencoder"]
)
def test_extraction_recipes_train(tmp_path, stories, name):
    command = command_of(ROOT / f"examples/extraction/{name}.sh", stories)
    log = run(f"{command} --max-update 2 --save-dir {tmp_path} --log-format json")
    assert log.logged("valid")[0]["num_updates"] == 2


@pytest.mark.parametrize("name", ["cnn", "dailymail", "job_ads", "cpu"])
def test_multitask_recipes_give_the_same_with_hydra(tmp_path, visits, name):
    folder = ROOT / "examples/multitask"
    command = command_of(folder / f"{name}.sh", visits)
    run(f"{command} --max-update 2 --save-dir {tmp_path}/flags --cpu --disable-validation")
    run(
        f"fairseq-hydra-train --config-dir {folder} --config-name {name} task.data={visits} "
        f"common.user_dir={USER_DIR} common.cpu=true dataset.disable_validation=true "
        f"optimization.max_update=2 checkpoint.save_dir={tmp_path}/hydra hydra.run.dir={tmp_path}"
    )
    paths = [tmp_path / kind / "checkpoint_last.pt" for kind in ("flags", "hydra")]
    torch.testing.assert_close(*(read_checkpoint(path).weights for path in paths))
    flags, hydra = (torch.load(path, weights_only=True)["cfg"] for path in paths)
    for group in ("task", "model", "criterion", "optimization", "lr_scheduler"):
        assert flags[group] == hydra[group] | {"_name": flags[group]["_name"]}
