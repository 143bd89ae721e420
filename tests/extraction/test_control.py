"""Every bit steers the BiLSTM with nothing enforced, and so does one that a plugin adds."""

import math
import random
import re
from dataclasses import replace
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import toys
from commands import ROOT, command_of, refusal, run
from ctrlsum_plugin import InputError, register_sub_aspect
from ctrlsum_plugin.extraction.codes import ASPECTS, Code, parse_control
from ctrlsum_plugin.extraction.control import sub_aspects
from ctrlsum_plugin.extraction.picking.scorer import SetScorer
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import select_sentences
from sharing import made_once, prepared_once

RECIPE = ROOT / "examples/extraction/bilstm_selector.sh"
SMALL = "--hidden-size 16 --layers 1 --lr 2e-2 --log-format json --num-workers 0"
PLUGIN = f"--user-dir {ROOT}/examples/extension"


def report(rng, number):
    """Any three sentences may be the summary, and three others or the same have a number."""
    words, counted = rng.sample(toys.WORDS, 80), rng.sample(range(20), 3)
    text = [" ".join(words[4 * i : 4 * i + 4] + ["7"] * (i in counted)) + " ." for i in range(20)]
    return {"id": number, "text": text, "summary": rng.sample(text, 3)}


_RNG = random.Random(0)
REPORTS = {
    name: [report(_RNG, i) for i in range(size)] for name, size in (("train", 200), ("valid", 40))
}


@pytest.fixture(scope="module")
def reports(tmp_path_factory, encoder):
    return prepared_once(tmp_path_factory, "reports", REPORTS, encoder)


def trained(data, folder, flags=""):
    flags += " --max-epoch 6 --force-anneal 5 --validate-interval 6 --save-interval 6"
    command = f"{command_of(RECIPE, data)} {SMALL} {flags} --save-dir {folder}"
    return run(command).logged("valid")[-1]


@pytest.fixture(scope="module")
def with_numbers(tmp_path_factory, reports):
    def train(folder):
        valid = trained(reports, folder, f"{PLUGIN} --sub-aspects numbers")
        return folder / "checkpoint_last.pt", valid

    return made_once(tmp_path_factory, "with-numbers", train)


@pytest.mark.fairseq
def test_the_recipe_makes_every_bit_steer(tmp_path, reports):
    valid = trained(reports, tmp_path)
    for name in ASPECTS:
        assert valid[f"{name}_on"] >= max(75, valid[f"{name}_off"] + 40), valid


@pytest.mark.fairseq
def test_validation_shows_a_model_that_ignores_its_code(tmp_path, reports):
    command = f"{command_of(RECIPE, reports)} {SMALL} --ignore-control --max-update 3"
    (valid,) = run(f"{command} --save-dir {tmp_path}").logged("valid")
    assert all(valid[f"{name}_on"] == valid[f"{name}_off"] for name in ASPECTS)
    path = tmp_path / "checkpoint_last.pt"
    log = run(
        f"fairseq-generate {reports} --task conditional_extraction --gen-subset valid --path {path}"
    )
    early = [
        sum(sentence in log.lines("D")[i] for sentence in document["text"][:4]) >= 2
        for i, document in enumerate(REPORTS["valid"])
    ]
    assert valid["position_on"] == pytest.approx(100 * np.mean(early))


@pytest.mark.fairseq
def test_a_plugins_sub_aspect_steers_from_a_folder_prepared_without_it(reports, with_numbers):
    path, valid = with_numbers
    command = f"fairseq-generate {reports} --task conditional_extraction --gen-subset valid"
    command += f" --path {path}"

    def with_two_numbers(control):
        summaries = run(f"{command} {PLUGIN} --control {control}").lines("D").values()
        return 100 * np.mean([text.count("7") >= 2 for text in summaries])

    assert with_two_numbers("numbers") == pytest.approx(valid["numbers_on"])
    assert valid["numbers_on"] >= 75 and with_two_numbers("position") <= 30
    assert "no plugin has registered the sub-aspect 'numbers'" in refusal(command)


@pytest.mark.fairseq
def test_a_model_folder_keeps_its_sub_aspects(tmp_path, reports, with_numbers):
    run(f"ctrlsum export {with_numbers[0]} {tmp_path}/model")
    command = f"ctrlsum summarize {reports}/valid.jsonl --model {tmp_path}/model --format jsonl"
    for record in run(f"{command} {PLUGIN} --control numbers").json_lines():
        assert sum("7" in sentence for sentence in record["summary"]) >= 2
    assert "no plugin has registered" in refusal(command)


@pytest.mark.fairseq
def test_another_run_must_name_the_same_sub_aspects(reports, with_numbers):
    resume = f"{command_of(RECIPE, reports)} {SMALL} {PLUGIN} --save-dir {with_numbers[0].parent}"
    assert "was trained with --sub-aspects 'numbers'" in refusal(resume)


@pytest.mark.fairseq
def test_the_sampled_loss_is_that_of_a_code_the_document_allows():
    from ctrlsum_plugin.criterions.selection import SelectionSampledBce

    # By sentence and control. Only codes 1 and 2 are allowed; the last is no preference.
    labels = torch.tensor([[[0, 1, 0.5, 1], [0, 0, 0.5, 1]]])
    sample = {"id": torch.tensor([0]), "soft_labels": labels, "labelled": torch.tensor([True])}
    sample["net_input"] = {"lengths": torch.tensor([2])}
    drawn = []

    def model(lengths, control):
        drawn.append(control.item())
        return torch.tensor([[math.log(3), 0.0]])

    model.training = True
    criterion = SelectionSampledBce(None, SimpleNamespace(name="conditional_extraction"))
    wanted = {1: -math.log(3 / 4 * 1 / 2), 2: -math.log(3 / 4 * 1 / 4) / 2 - math.log(1 / 2)}
    for _ in range(20):
        assert criterion.loss(model, sample)[0].item() == pytest.approx(wanted[drawn[-1]])
    assert set(drawn) == {1, 2}


@pytest.fixture
def registry(monkeypatch):
    monkeypatch.setattr(sub_aspects, "_RULES", {})
    register_sub_aspect("quotes")(lambda sentences, vectors: ['"' in s for s in sentences])


def document_of(seed, size):
    sentences = [f"{word}." for word in toys.WORDS[:size]]
    vectors = np.random.default_rng(seed).normal(size=(size, 6)).astype(np.float16)
    return replace(annotate(sentences, vectors), sentences=sentences)


def test_an_added_bit_follows_the_papers(registry):
    code = parse_control("quotes, importance")
    assert (code.number, code.bits, code.names) == (12, "1,0,0,1", "importance,quotes")
    assert Code.of(code.turned_on, ["dates", "quotes"]).number == 20
    with pytest.raises(InputError, match="this model has no sub-aspect 'quotes'"):
        Code.of(code.turned_on)


@pytest.mark.parametrize("name", ["quotes", "position", "none", "Two words", "a,b"])
def test_a_name_that_would_be_ambiguous_is_refused(registry, name):
    with pytest.raises(InputError, match=re.escape(name)):
        register_sub_aspect(name)(len)


@pytest.mark.parametrize("result", [[True], [0.2, 0.9, 0.4], None])
def test_a_rule_must_give_a_boolean_a_sentence(result):
    with pytest.raises(InputError, match="'odd' must return a boolean for each of 3"):
        document_of(0, 3).with_added({"odd": lambda sentences, vectors: result})


@given(st.integers(0, 999), st.integers(3, 10), st.integers(1, 31))
def test_an_enforced_code_with_added_bits_is_met_whenever_it_can_be(seed, size, number):
    generator = np.random.default_rng(seed)
    added = {name: generator.random(size) < 0.4 for name in ("a", "b")}
    document, code = replace(document_of(seed, size), added=added), Code.from_number(number, "ab")
    members = document.membership(3)[:, list(code)]
    request = Request(code, enforce=True)
    picks = select_sentences(document, SetScorer(-generator.random(size)), request).indices
    is_possible = any(
        (members[list(s)].sum(axis=0) >= 2).all() for s in combinations(range(size), 3)
    )
    assert (members[picks].sum(axis=0) >= 2).all() == is_possible
