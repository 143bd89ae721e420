from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.evaluation.inputs.references import References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.metrics import METRICS
from ctrlsum_plugin.evaluation.settings import Settings

TEXT = st.lists(st.sampled_from(["the", "The", "cat", "sat,", "."]), max_size=9).map(" ".join)
LABEL = st.sampled_from(["news", "sport", "money", ""])


def measured(metric, outputs, references=None, texts=None, field="summary"):
    blank = [""] * len(outputs)
    pairs = zip(texts or blank, references or blank, strict=True)
    documents = [
        Document("", text, {field: wanted} if wanted else {}, "") for text, wanted in pairs
    ]
    instance = METRICS[metric].load()(References(Path("refs"), documents), Settings())
    return instance.of_system(System("it", {field: outputs}))[field]


def values(measures):
    return [measure.value for measure in measures.values()]


def scored(pairs):
    return zip(*[(output, reference) for output, reference in pairs if reference], strict=True)


def pairs_of(element):
    pairs = st.lists(st.tuples(element, element), min_size=1, max_size=8)
    return pairs.filter(lambda pairs: any(reference for _, reference in pairs))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(pairs_of(TEXT))
def test_bleu_and_chrf_equal_sacrebleus(pairs):
    outputs, references = zip(*pairs, strict=True)
    kept_outputs, kept_references = scored(pairs)
    for name, library in {"bleu": sacrebleu.corpus_bleu, "chrf": sacrebleu.corpus_chrf}.items():
        expected = library(kept_outputs, [kept_references]).score
        assert measured(name, outputs, references)[name].value == pytest.approx(expected)


def test_japanese_bleu_counts_characters():
    bleu = measured("bleu", ["猫が庭で寝た"], ["猫が庭で寝る"])["bleu"]
    # Of the output's 1- to 4-grams, 5 of 6, 4 of 5, 3 of 4 and 2 of 3 are right.
    assert bleu.value == pytest.approx(100 * (2 / 6) ** 0.25)
    assert "tok:char" in bleu.signature


@settings(derandomize=True, deadline=None, max_examples=50)
@given(pairs_of(LABEL))
def test_accuracy_and_macro_f1_equal_scikit_learns(pairs):
    predicted, wanted = scored(pairs)
    f1 = f1_score(wanted, predicted, labels=sorted(set(wanted)), average="macro", zero_division=0)
    expected = [100 * accuracy_score(wanted, predicted), 100 * f1]
    measures = measured("rouge", *zip(*pairs, strict=True), field="category")
    assert values(measures) == pytest.approx(expected)


def test_length_counts_an_empty_output_but_not_a_missing_reference():
    assert values(measured("length", ["One, two. Three!", ["Four", "five six"], "", None])) == [
        pytest.approx(6 / 3),
        pytest.approx(4 / 3),
    ]


def test_repeated_ngrams_are_pooled_over_outputs():
    measures = measured("repetition", [["Go on.", "Go on, go."], "on go"])
    assert values(measures) == pytest.approx([100 * 3 / 7, 100 * 2 / 5, 100 * 1 / 3])


def test_novel_ngrams_are_whole_words_and_need_a_document():
    texts = [["The cats sat", "down."], ""]
    measures = measured("novelty", ["The cat sat down", "All new"], texts=texts)
    assert values(measures) == pytest.approx([100 * 1 / 4, 100 * 2 / 3, 100])


@pytest.mark.parametrize(
    ("headline", "summary", "overlap"),
    [
        ("The banks cut a rate, banks say", ["A bank cuts jobs."], 50),
        ("猫が犬を見た", "猫が寝た", 100 / 3),
        ("", "Anything.", 0),
    ],
)
def test_overlap_counts_distinct_content_words(headline, summary, overlap):
    system = System("it", {"summary": [summary, "x"], "headline": [headline, None]})
    (measures,) = METRICS["consistency"].load()(None, Settings()).of_system(system).values()
    assert {name: measure.value for name, measure in measures.items()} == {
        "headline_in_summary": pytest.approx(overlap)
    }


@pytest.mark.usefixtures("multitask_folder")
def test_the_folders_train_split_trains_the_classifier(write, scores):
    write(
        "out",
        {"id": "s", "category": "money", "headline": "Bank rate", "summary": "A goal."},
        {"id": "m", "category": "money", "headline": "Rate cut", "summary": "Shares fell."},
    )
    proxies = scores("--data multi multi/test.jsonl out")["out"]["consistency_proxies"]
    expected = {
        "category_fits_headline": 100,
        "category_fits_summary": 50,
        "headline_in_summary": 0,
    }
    assert {name: proxies[name] for name in expected} == expected
    assert list(proxies["references"].values()) == [100, 100, 75]
    assert proxies["intervals"]["category_fits_summary"] == [0, 100]
    # Both documents lose overlap, so two of the four ways to swap give as wide a gap.
    assert proxies["p_values"]["headline_in_summary"] == pytest.approx(0.5, abs=0.02)


def test_the_classifier_reads_japanese_and_an_empty_text_fits_nothing(write, scores):
    write(
        "train",
        {"text": "野球の試合で選手が勝った", "category": "運動"},
        {"text": "銀行が金利を下げた", "category": "経済"},
    )
    answers = [("選手の試合", "運動"), ("金利が上がる", "経済"), ("", "運動"), ("", "経済")]
    write("out", *({"id": n, "headline": h, "category": c} for n, (h, c) in enumerate(answers)))
    proxies = scores("--references out out --train train")["out"]["consistency_proxies"]
    assert proxies["category_fits_headline"] == 50
    assert proxies["references"]["category_fits_headline"] == 100


def test_the_classifier_needs_a_corpus_of_two_categories(write, scores, refusal, caplog):
    write("out", {"id": 0, "headline": "Cup won", "category": "sport"})
    assert "consistency_proxies" not in scores("--references out out")["out"]
    assert "pass --train" in caplog.text
    assert refusal("--references out out --train out").startswith("out: the classifier needs two")
