"""`term_selector` through the real commands."""

import random
from dataclasses import replace

import numpy as np
import pytest

import ctrlsum_plugin
import toys
from commands import refusal, run, write_jsonl
from ctrlsum_plugin.extraction.picking.scorer import FEATURES
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import Request

pytestmark = pytest.mark.fairseq
TRAIN = (
    "--task conditional_extraction --arch term_selector --criterion term_bce --hidden-size 32 "
    "--token-size 16 --buckets 997 --word-dropout 0 --optimizer adam --lr 1e-2 --batch-size 16 "
    "--num-workers 0 --no-epoch-checkpoints --log-format json"
)
CAPTION = " as pictured just above."


def report(rng, number, mark):
    """Two facts, one of them told twice, among ten sentences. Each fact opens with `mark`."""
    words = rng.sample(toys.WORDS, 60)
    rows = [words[5 * i : 5 * i + 5] for i in range(10)]
    first, again, second = rng.sample(range(10), 3)
    rows[again] = rows[first][2:] + rows[first][:2]
    text = [
        " ".join([mark if i in (first, again, second) else rng.choice(words[50:]), *row]) + "."
        for i, row in enumerate(rows)
    ]
    return {"id": f"{mark}-{number}", "text": text, "summary": [text[first], text[second]]}


def album(rng, number):
    """No summary, but its captions are marked: they end alike."""
    text, captions = report(rng, number, "notably")["text"], sorted(rng.sample(range(10), 5))
    for place in captions:
        text[place] = text[place].replace(".", CAPTION)
    return {"id": f"album-{number}", "text": "\n\n".join(text), "captions": captions}


@pytest.fixture(scope="module")
def folders(tmp_path_factory, encoder):
    """Only the unencoded documents show that "chiefly" marks a fact."""
    root, rng = tmp_path_factory.mktemp("terms"), random.Random(0)
    corpora = {
        "train": [report(rng, i, "notably") for i in range(30)],
        "valid": [report(rng, i, "chiefly") for i in range(20)],
        "more": [report(rng, i, "chiefly") for i in range(150)],
    }
    corpora["more"] += [album(rng, i) for i in range(120)]
    train, valid, more = (write_jsonl(root / f"{name}.jsonl", d) for name, d in corpora.items())
    prepare = f"ctrlsum prepare extractive --destdir {root}"
    flags = f"--encoder {encoder} --precision fp32 --oracle rouge"
    run(f"{prepare}/data --train {train} --valid {valid} {flags}")
    run(f"{prepare}/words --train {more} --encoder none")
    return root, corpora["valid"]


@pytest.fixture(scope="module")
def model(folders):
    root, _ = folders
    flags = f"--unencoded-data {root}/words --max-epoch 8 --validate-interval 8 --save-interval 8"
    run(f"fairseq-train {root}/data {TRAIN} {flags} --save-dir {root}/run")
    run(f"ctrlsum export {root}/run/checkpoint_last.pt {root}/model")
    return ctrlsum_plugin.load(root / "model", precision="fp32")


def test_it_learns_from_unencoded_words_to_tell_each_fact_once(folders, model):
    root, reports = folders
    printed = run(
        f"fairseq-generate {root}/data --task conditional_extraction --gen-subset valid "
        f"--path {root}/run/checkpoint_last.pt --sentences 2"
    ).lines("D")
    exact = [
        set(printed[i].replace(".", "").split())
        == set(" ".join(item["summary"]).replace(".", "").split())
        for i, item in enumerate(reports)
    ]
    # Picking any two of the three marked sentences would be right in 13.
    assert sum(exact) >= 18
    summaries = model.summarize([item["text"] for item in reports], sentences=2)
    assert [" ".join(summary.sentences) for summary in summaries] == [printed[i] for i in range(20)]


def test_it_learns_to_pass_over_a_caption(folders, model):
    def times_picked(ending):
        texts = [
            [text[:-1] + ending if text == item["summary"][1] else text for text in item["text"]]
            for item in folders[1]
        ]
        summaries = model.summarize(texts, sentences=5)
        return sum(ending in summary.text for summary in summaries)

    assert times_picked(CAPTION) <= 2
    assert times_picked(" so we were told.") >= 12, "it is the words that tell, not the length"


def test_it_learns_what_opens_a_text_and_how_to_weigh_sets(folders, model):
    """Every reference opens with a marked sentence, and none with another."""
    opening, other = "chiefly " + " ".join(toys.WORDS[:5]) + ".", folders[1][0]["text"]
    other = [text for text in other if not text.startswith("chiefly")]
    document = replace(annotate(texts := [opening, *other], np.zeros((8, 1))), sentences=texts)
    scorer = model._network.set_scorer(document, Request())
    assert scorer.anaphora[0] == 0 and scorer.anaphora[1:].mean() > 0.5
    assert abs(scorer.weights - list(FEATURES.values())).max() > 0.1


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ("words", "", "holds no vectors"),
        ("data", "--criterion selection_bce", "needs --criterion term_bce"),
    ],
)
def test_what_cannot_train_is_refused(folders, tmp_path, data, flags, message):
    command = f"fairseq-train {folders[0] / data} {TRAIN} {flags} --save-dir {tmp_path}"
    assert message in refusal(command)
