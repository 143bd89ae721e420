"""The hierarchy in the search: by hand, and on documents of two stories through the commands."""

import math
import random

import pytest

import toys
from commands import refusal, run, write_jsonl
from ctrlsum_plugin.generation.hierarchy import agreeing_classes, agreeing_texts
from ctrlsum_plugin.generation.search import Candidate

SOURCE = "The ferry sank off Dover. The bank raised rates. The crew swam ashore."
FIELDS = ("category", "headline", "summary")


def candidates(scores):
    return [Candidate(text, score, [score]) for text, score in scores.items()]


@pytest.mark.parametrize(
    ("second_headline", "wanted"),
    # Disagreeing costs 0.4. The other summary costs 0.5, and a fifth more for its opening.
    [(-1.3, "Bank raised rates"), (-1.5, "Ferry sank")],
)
def test_a_text_gives_way_only_if_that_costs_less_than_disagreeing(second_headline, wanted):
    found = {
        "summary": candidates({"The bank raised rates.": -0.1, "The ferry sank.": -0.6}),
        "headline": candidates({"Ferry sank": -1.0, "Bank raised rates": second_headline}),
    }
    chosen = agreeing_texts(found, SOURCE)
    assert (chosen["headline"].text, chosen["summary"].text) == (wanted, "The bank raised rates.")


def test_words_that_the_source_repeats_or_lacks_are_no_agreement():
    found = {
        "headline": candidates({"The ferry sank today": -1.0, "Rates raised": -1.2}),
        "summary": candidates({"The bank raised rates today.": -0.1}),
    }
    # "the" is (1/3) / (7/3) of the first, which so costs 0.4 * (1 - (1/7) / 0.3) = 0.21.
    assert agreeing_texts(found, SOURCE)["headline"].text == "Rates raised"


def test_a_class_must_fit_both_the_source_and_the_texts():
    of_source, of_texts = (
        candidates(dict(zip("abc", map(math.log, odds), strict=True)))
        for odds in ((0.5, 0.4, 0.1), (0.1, 0.4, 0.5))
    )
    best, *others = agreeing_classes(of_source, of_texts)
    # In tenths: 5 * 1 ** 3, 4 * 4 ** 3 and 1 * 5 ** 3, which add up to 386.
    assert (best.text, math.exp(best.score)) == ("b", pytest.approx(256 / 386))
    assert [math.exp(one.score) for one in others] == pytest.approx([125 / 386, 5 / 386])


def two_visits(rng, number):
    """Each output leans to another story, as it may in a real corpus."""
    places = rng.sample([("stadium", "sport"), ("bank", "money"), ("museum", "art")], 2)
    stories = [
        {"category": label, "headline": f"{name} {place}", "summary": f"{name} saw the {place}"}
        for name, (place, label) in zip(rng.sample(toys.WORDS[:20], 2), places, strict=True)
    ]
    odds = {"category": 0.5, "headline": 0.6, "summary": 0.4}
    targets = {field: stories[rng.random() < odds[field]][field] for field in FIELDS}
    text = " and ".join(story["summary"] for story in stories)
    return {"id": str(number), "text": text, "stories": stories, **targets}


@pytest.mark.fairseq
def test_the_search_keeps_the_outputs_of_a_document_to_one_of_its_two_stories(tmp_path):
    rng = random.Random(0)
    train, test = ([two_visits(rng, i) for i in range(size)] for size in (1200, 40))
    # The classifier must also know a text of one story, as every real corpus has them.
    train += [story | {"text": story["summary"]} for one in train[:150] for story in one["stories"]]
    files = [write_jsonl(tmp_path / name, own) for name, own in (("a", train), ("b", test))]
    run(f"ctrlsum prepare multitask --train {files[0]} --test {files[1]} --destdir {tmp_path}/d")
    flags = "--no-schedule --batch-size 32 --max-epoch 4 --disable-validation"
    run(f"fairseq-train {tmp_path}/d {toys.WRITER} {flags} --save-dir {tmp_path}")
    checkpoint = tmp_path / "checkpoint_last.pt"

    def summarized(flags):
        run(f"ctrlsum export {checkpoint} {tmp_path}/m --overwrite {flags}")
        rows = run(f"ctrlsum summarize {files[1]} --model {tmp_path}/m --format jsonl").json_lines()
        return [
            {field: row[field] for field in FIELDS} | {"summary": " ".join(row["summary"])}
            for row in rows
        ]

    def of_one_story(outputs):
        return sum(ours in one["stories"] for ours, one in zip(outputs, test, strict=True))

    together = summarized("--hierarchical-search")
    assert of_one_story(summarized("--beam 5")) <= 20 and of_one_story(together) >= 32
    generate = (
        f"fairseq-generate {tmp_path}/d --task multitask_summarization --path {checkpoint} "
        "--hierarchical-search"
    )
    for field in FIELDS:
        printed = run(f"{generate} --output-field {field}").lines("D")
        assert printed == {i: outputs[field] for i, outputs in enumerate(together)}
    assert "cannot be combined with --prefix-size" in refusal(f"{generate} --prefix-size 1")
