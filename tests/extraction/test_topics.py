"""How a topic is read, and what is made of it."""

from types import SimpleNamespace

import numpy as np
import pytest

from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.picking.topic import Topic, bearing_on, topics_of
from ctrlsum_plugin.extraction.store import SENTENCE_ROW, EncodedDocument
from ctrlsum_plugin.extraction.terms.index import TermIndex

ACROSS = np.array([4, -3])


def encoder_of(query, other):
    """It gives every topic one vector, and every sentence another."""

    def encode(texts, as_queries=False, keep_states=False):
        return SimpleNamespace(vectors=np.array([query if as_queries else other] * len(texts)))

    pieces = SimpleNamespace(ids=np.ones(1))
    return SimpleNamespace(encode=encode, pieces=lambda _: pieces, unknown_id=0)


def document_of(texts, **layout):
    """Every vector is at right angles to `ACROSS`."""
    vectors = np.array([[3, 4]] * len(texts))
    return EncodedDocument(vectors, np.zeros(len(texts), SENTENCE_ROW), texts, Layout(**layout))


def bearing(topic, document):
    return bearing_on(topic, document, TermIndex(document.sentences))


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
    document = document_of(["Yes."] * 4, speakers=["Ann Lee", "Bob Lee", "A", ""])
    (topic,) = topics_of([document], about, encoder_of([1, 0], [0, 1]))
    assert (topic.subject, topic.speakers) == (subject, speakers)


def test_with_no_topic_no_encoder_runs():
    assert topics_of([document_of(["Yes."])], " ", None) == [None]


@pytest.mark.parametrize(
    ("unrelated", "meaning"), [([7, 24], 0.6), ([3, 4], 0), ([8, 15], (0.6 - 8 / 17) / (9 / 17))]
)
def test_a_cosine_that_unrelated_sentences_reach_counts_as_none_if_it_is_high(unrelated, meaning):
    document = document_of(["The roof leaks."])
    (topic,) = topics_of([document], "tubas", encoder_of([1, 0], unrelated))
    found = bearing(topic, document)
    assert found.signals["meaning"] == pytest.approx([meaning], abs=1e-6)
    assert found.is_found == (meaning > 0)


def test_signals_by_hand():
    texts = ["The budgets grew.", "The roof leaks.", "Fine."]
    document = document_of(texts, speakers=["Ann", "Bob", ""])
    signals = bearing(Topic("the budget", np.array([2, 0]), frozenset(["Bob"])), document).signals
    the, budget = np.log(4 / 2), np.log(4 / 1)
    assert signals["words"] == pytest.approx([1, the / (the + budget), 0])
    assert signals["meaning"] == pytest.approx([0.6] * 3)
    assert signals["meaning around"] == pytest.approx([10 * 0.6] * 3)
    assert signals["speaker around"] == pytest.approx([3 / 7] * 3), "Bob has 3 words of 7"
    assert signals["words around"] == pytest.approx([2 * np.log(2) / 2**0.5] * 3), "as usual"


@pytest.mark.parametrize(
    ("subject", "is_found"), [("XK7", True), ("XK8", False), ("valve of a tuba", False)]
)
def test_a_topics_own_words_are_found_whatever_the_encoder_makes_of_them(subject, is_found):
    document = document_of(["Valve XK7 failed.", "It was replaced."])
    assert bearing(Topic(subject, ACROSS), document).is_found == is_found
