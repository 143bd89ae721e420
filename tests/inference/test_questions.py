"""`--about`: finding an answer, saying that there is none, and showing where a pick stands."""

import numpy as np
import pytest

import ctrlsum_plugin
from ctrlsum_plugin import InputError
from ctrlsum_plugin.core.document import Document, Marked, Section
from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.query import models
from ctrlsum_plugin.extraction.query.features import (
    SearchedText,
    reranker_features,
    retrieval_features,
)
from ctrlsum_plugin.extraction.query.focusing import BY_WORDS, NO_ANSWER, NOT_RERANKED
from ctrlsum_plugin.extraction.query.question import parse_question
from ctrlsum_plugin.inference.output import plain_text

REPORT = [
    "The Harwick ferry returned to service on Monday after a winter in dry dock.",
    "Engineers replaced both propellers and repainted the hull.",
    "The council paid 2.1 million pounds for the work.",
    "Captain Ida Brandt will command the vessel this season.",
    "Valve XK7 failed during trials.",
]
FRENCH = "Le bac a repris son service lundi. Les travaux ont coûté deux millions. Il pleuvait."


@pytest.fixture(scope="module")
def model():
    return ctrlsum_plugin.load()


@pytest.mark.parametrize(
    ("about", "answer"),
    [("How much did the repairs cost?", 2), ("Who is in charge of the ship?", 3), ("XK7", 4)],
)
def test_an_answer_is_found_in_other_words_or_by_a_code(model, about, answer):
    assert model.summarize([REPORT], sentences=1, about=about)[0].indices == [answer]


@pytest.mark.parametrize("length", [{"sentences": 5}, {"words": 60}, {"per_section": True}])
def test_what_is_beside_the_point_does_not_fill_the_summary(model, length):
    (summary,) = model.summarize([REPORT], about="How much did the council pay?", **length)
    assert summary.indices == [2]


@pytest.mark.parametrize("options", [{}, {"words": 30}, {"control": "position"}])
def test_with_no_answer_there_is_no_sentence(model, options):
    (summary,) = model.summarize([REPORT], about="How is sourdough baked?", **options)
    assert (summary.sentences, summary.notes) == ([], [NO_ANSWER])


def test_an_item_of_a_list_answers_with_its_lead_in(model):
    text = "Rent is due monthly.\n\nThe Tenant must not:\n\n(a) keep pets;\n\n(b) smoke indoors."
    summary = model.summarize(text, about="Am I allowed to smoke?")
    assert {"The Tenant must not:", "(b) smoke indoors."} <= set(summary.sentences)


def test_another_language_never_meets_the_english_models(model, monkeypatch):
    opened = []
    monkeypatch.setattr(models, "_encoder", opened.append)
    monkeypatch.setattr(models, "reranker", lambda: pytest.fail("it reads only English"))
    summary = model.summarize(FRENCH, about="le coût des travaux")
    assert opened == [models.MULTILINGUAL_ENCODER]
    assert summary.indices == [1] and BY_WORDS in summary.notes, "no encoder could be had"
    assert model.summarize(FRENCH, about="Qui gagnera demain ?").notes == [NO_ANSWER, BY_WORDS]


def test_with_no_network_the_encoder_answers_alone_and_says_so(model, monkeypatch, caplog):
    def offline(name):
        raise InputError(f"cannot download '{name}'")

    monkeypatch.setattr("ctrlsum_plugin.backends.int8.reranker.open_reranker", offline)
    monkeypatch.setattr(models, "reranker", models.reranker.__wrapped__)
    (summary,) = model.summarize([REPORT], sentences=1, about="the new propellers")
    assert summary.indices == [1] and NOT_RERANKED in summary.notes
    assert "cannot download" in caplog.text


@pytest.mark.parametrize(
    ("about", "subject", "speakers"),
    [
        ("What did Ann say about the IT budget?", "IT budget", {"Ann Lee"}),
        ("bob lee's view of C++", "view C++", {"Bob Lee"}),
        ("a plan for Lee's annual report", "plan Lee annual report", set()),
        ("Ann", "Ann", {"Ann Lee"}),
        ("the group", "the group", set()),
    ],
)
def test_a_question_is_cut_down_to_its_subject_and_speakers(about, subject, speakers):
    assert parse_question(about, ["Ann Lee", "Bob Lee", "A", ""])[1:] == (subject, speakers)


def test_features_by_hand():
    layout = Layout(speakers=["Ann", "Bob", ""], sections=[0, 0, 1], headings=["Roof", "Budget"])
    texts = ["The budgets grew.", "The roof leaks.", "Fine."]
    text = SearchedText(texts, layout, "en", np.array([[3, 4], [1, 0], [0, 1]]))
    found = retrieval_features(text, parse_question("Bob's budget", ["Bob"]), np.array([2, 0]))
    assert found["meaning"] == pytest.approx([0.6, 1, 0])
    assert found["words"] == pytest.approx([1, 0, 0.5]), "a heading's word counts half"
    assert found["speaker"].tolist() == [False, True, False]
    assert text.quoted([0, 1]) == "Roof: Ann: The budgets grew. Bob: The roof leaks."


def test_the_reranker_reads_a_bounded_shortlist_of_a_long_text():
    texts = [f"Sentence {number} has exactly eight words in it." for number in range(3000)]
    read = []

    def rerank(_, quotes):
        read.extend(quotes)
        return np.array([5.0 * ("2999" in quote) for quote in quotes])

    text = SearchedText(texts, Layout(), "en", None)
    found = reranker_features(text, parse_question("x"), np.arange(3000) / 3000, rerank)
    assert len(read) == 12 + 24 and found["reranked"].argmax() == 2999


def test_only_a_terminal_shows_the_page_and_the_section(model):
    text = " ".join(REPORT)
    cut = text.index("The council")
    pages, sections = (Marked(0, cut, 1), Marked(cut, len(text), 2)), (Section("Costs", cut),)
    document = Document("d", text, {}, "d", pages=pages, sections=sections)
    results = list(model.stream(document, sentences=1, about="What did the council pay?"))
    assert list(plain_text(results, located=True)) == [f"{REPORT[2]} [p. 2, Costs]\n"]
    assert list(plain_text(results)) == [f"{REPORT[2]}\n"]


def test_speech_is_shown_without_fillers_and_its_offsets_keep_them(model):
    said = "So, uh, we we agreed to, um, move the launch to May."
    text = f"Ann: {said}\nBob: Uh, yes.\nAnn: Okay.\nBob: Um, fine."
    summary = model.summarize(text, sentences=1, about="When is the launch?")
    assert summary.sentences == ["So, we agreed to move the launch to May."]
    assert text[slice(*summary.offsets[0])] == said
