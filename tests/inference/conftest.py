import pytest

import toys
from commands import run
from sharing import trained_once


@pytest.fixture(scope="session")
def feature_selector(tmp_path_factory, stories):
    flags = f"{toys.SELECTOR} --arch feature_selector --criterion selection_soft_bce --max-epoch 8"
    return trained_once(tmp_path_factory, "feature_selector", f"{stories} {flags}")


@pytest.fixture(scope="session")
def selector_folder(tmp_path_factory, feature_selector):
    folder = tmp_path_factory.mktemp("exported") / "model"
    run(f"ctrlsum export {feature_selector[0]} {folder}")
    return folder
