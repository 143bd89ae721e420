"""The recipe's autoencoder finds roles, and `relabel` refuses clusters that hold none."""

import json
import random
import shutil

import numpy as np
import pytest
from scipy.stats import hypergeom

import toys
from commands import ROOT, command_of, refusal, run
from ctrlsum_plugin.extraction.relabelling.clustering import NO_ROLE, RoleClusters, with_roles
from ctrlsum_plugin.extraction.store import ExtractiveFolder
from sharing import made_once, prepared_once


def essay(rng, number):
    """Five of twelve sentences are about the essay's own topic. A summary has at most three
    important ones, so the role that they share is wider than the sub-aspect."""
    words = rng.sample(toys.WORDS, 48)
    topic, about = words[:6], rng.sample(range(12), 5)
    others = iter(words[6:])
    text = [
        " ".join(rng.sample(topic, 5) if i in about else [next(others) for _ in range(5)]) + " ."
        for i in range(12)
    ]
    return {"id": number, "text": text, "summary": rng.sample(text, 3)}


_RNG = random.Random(0)
ESSAYS = {
    name: [essay(_RNG, i) for i in range(size)] for name, size in (("train", 200), ("valid", 100))
}


@pytest.fixture(scope="module")
def essays(tmp_path_factory, encoder):
    return prepared_once(tmp_path_factory, "essays", ESSAYS, encoder)


def trained(recipe, data, folder, flags):
    command = command_of(ROOT / f"examples/extraction/{recipe}.sh", data)
    log = run(f"{command} {flags} --num-workers 0 --log-format json --save-dir {folder}")
    return folder / "checkpoint_best.pt", log.logged("valid")


@pytest.fixture(scope="module")
def autoencoder(tmp_path_factory, essays):
    return made_once(
        tmp_path_factory, "roles", lambda root: trained("autoencoder", essays, root, "--lr 5e-3")
    )


@pytest.mark.fairseq
def test_the_recipe_finds_a_role_and_its_codes_train(tmp_path, essays, autoencoder):
    path, epochs = autoencoder
    assert epochs[-1]["best_decoder_loss"] < epochs[0]["decoder_loss"]
    data = shutil.copytree(essays, tmp_path / "data")
    selector = f"fairseq-train {data} {toys.SELECTOR} --max-update 3 --no-save"
    assert "make it with `ctrlsum relabel`" in refusal(f"{selector} --labels relabelled")
    command = f"ctrlsum relabel {data} --autoencoder {path}"
    report = json.loads(run(f"{command} --format json").out)
    assert report["adjusted_mutual_information"]["valid"]["importance"] > 0.1, report
    # Position has the highest base rate, and no vector tells of it.
    roles = {cluster["role"] for cluster in report["clusters"]}
    assert "importance" in roles and "position" not in roles
    assert report["before"] == ExtractiveFolder(data).manifest["splits"]["train"]["codes"]
    assert report["after"]["1,0,0"] > report["before"]["1,0,0"]
    assert sum(report["after"].values()) == 200

    codes = (data / "relabelled/train.codes").read_bytes()
    assert "Train on the new codes" in run(command).out
    assert (data / "relabelled/train.codes").read_bytes() == codes
    assert all((data / path.name).read_bytes() == path.read_bytes() for path in essays.iterdir())
    logs = [run(f"{selector} --labels {name}") for name in ("rouge", "relabelled")]
    assert logs[0].logged("valid")[0]["loss"] != logs[1].logged("valid")[0]["loss"]


@pytest.mark.fairseq
def test_clusters_of_noise_are_refused(tmp_path, essays, autoencoder):
    data = shutil.copytree(essays, tmp_path / "data")
    vectors = np.memmap(data / "train.vectors", np.float16, "r+")
    vectors[:] = np.random.default_rng(0).normal(size=len(vectors))
    vectors.flush()
    command = f"ctrlsum relabel {data} --autoencoder {autoencoder[0]}"
    assert "999 random permutations" in refusal(command)
    assert not (data / "relabelled").exists()
    unchecked = run(f"{command} --assignment paper")
    assert "no cluster beats chance" in unchecked.err and "Train on" not in unchecked.out


def clusters_of(*groups, as_documents=False):
    """Far apart, each with its sentences' membership. Also each group's cluster."""
    latents = np.concatenate([np.full((len(rows), 1), 9.0 * i) for i, rows in enumerate(groups)])
    documents = groups if as_documents else [np.concatenate(groups)]
    found = RoleClusters(latents, [rows.astype(bool) for rows in documents], len(groups), 1)
    return found, found.predict(9.0 * np.arange(len(groups))[:, None])


def group(importance, position, neither):
    return np.array([[1, 0, 0]] * importance + [[0, 0, 1]] * position + [[0, 0, 0]] * neither)


def test_a_cluster_takes_the_sub_aspect_with_the_highest_lift_not_the_commonest():
    found, order = clusters_of(group(30, 50, 20), group(0, 50, 50), group(0, 50, 50))
    np.testing.assert_allclose(found.lifts[order], [[3, 0, 1], [0, 0, 1], [0, 0, 1]])
    assert found.roles_by_lift()[order].tolist() == [0, NO_ROLE, NO_ROLE]
    assert found.dominant_roles().tolist() == [2, 2, 2]


def test_clusters_that_only_tell_documents_apart_have_no_role():
    found, _ = clusters_of(group(30, 50, 20), group(0, 50, 50), as_documents=True)
    assert (found.lifts.max(), found.p_values.min()) == (pytest.approx(2), 1)
    assert found.roles_by_lift().tolist() == [NO_ROLE, NO_ROLE]


def test_latents_that_differ_little_keep_their_clusters():
    latents = np.random.default_rng(0).normal(0.5, 1e-4, (60, 10)).astype(np.float32)
    found = RoleClusters(latents, [group(20, 20, 20).astype(bool)], 3, 1)
    assert found.predict(latents).tolist() == found.labels.tolist()


def test_a_lift_that_is_sure_but_slight_is_no_role():
    found, _ = clusters_of(group(600, 0, 400), group(400, 0, 600))
    assert found.p_values.min() == 0.001
    assert found.roles_by_lift().tolist() == [NO_ROLE, NO_ROLE]


def test_with_two_clusters_the_test_is_fishers_two_sided_one():
    found, order = clusters_of(group(8, 0, 12), group(3, 0, 17))
    assert found.p_values[order[0], 0] == pytest.approx(2 * hypergeom.sf(7, 40, 11, 20), abs=0.04)
    assert found.roles_by_lift().tolist() == [NO_ROLE, NO_ROLE]


def test_only_a_sentence_with_no_sub_aspect_takes_a_role():
    members = np.array([[0, 1, 0], [0, 0, 0], [0, 0, 0]], bool)
    filled = with_roles(members, np.array([0, 0, NO_ROLE]))
    assert filled.astype(int).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
