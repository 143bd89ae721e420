"""`term_selector`: its inputs, its loss and the expected ROUGE of its predictions."""

import math
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

import toys
from ctrlsum_plugin import InputError
from ctrlsum_plugin.extraction.codes import Code, parse_control
from ctrlsum_plugin.extraction.ensemble import ensemble
from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.networks.losses import term_bce
from ctrlsum_plugin.extraction.networks.term_selector import TermSelector, TermSelectorConfig
from ctrlsum_plugin.extraction.picking.scorer import CONTEXTS, FEATURES
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import extract
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.batches import term_network_input
from ctrlsum_plugin.extraction.terms.coverage import ExpectedRouge
from ctrlsum_plugin.extraction.terms.fragments import filler_shares, unfinished
from ctrlsum_plugin.extraction.terms.index import TermIndex
from ctrlsum_plugin.extraction.terms.inputs import network_inputs
from ctrlsum_plugin.extraction.terms.numpy_network import NumpyTermSelector
from ctrlsum_plugin.extraction.terms.openers import has_definite_opening
from ctrlsum_plugin.extraction.terms.prediction import MOST_USES, Prediction
from ctrlsum_plugin.extraction.terms.scorer import TermScorer

SENTENCE = st.lists(st.sampled_from(["bark", "cliff", "dusk", "fern", "gulf"]), max_size=6).map(
    " ".join
)
TEXT = st.lists(SENTENCE, min_size=3, max_size=6)


def document_of(sentences, **layout):
    vectors = np.random.default_rng(len(sentences)).normal(size=(len(sentences), 4))
    vectors = vectors.astype(np.float16)
    return EncodedDocument(vectors, annotate(sentences, vectors).rows, sentences, Layout(**layout))


def random_network(languages=""):
    network = TermSelector(TermSelectorConfig(8, 6, 64, known_languages=languages), 4).eval()
    for weight in network.added.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    torch.nn.init.normal_(network.embedding.weight, std=0.3)
    torch.nn.init.normal_(network.asides.clues.weight)
    return network


def test_a_reference_is_counted_by_stem_and_pairs_do_not_span_sentences():
    index = TermIndex(["Ann ships sail.", "Home ships"])
    terms, pairs = index.counts_in("A ship sailed home; a ship sank.")
    assert dict(zip(index.terms, terms, strict=True)) == {"ann": 0, "ship": 2, "sail": 1, "home": 1}
    assert pairs[index.pair_of].tolist() == [0, 0, 1, 0, 0]


def test_raw_text_and_its_tokenized_lower_case_give_the_same_inputs():
    raw = ['"Ann\'s boat (a 20-foot sloop) sank," he said.', "Why: nobody knows?"]
    tokenized = ["`` ann 's boat ( a 20 - foot sloop ) sank , '' he said .", "why : nobody knows ?"]
    inputs = []
    for sentences in (raw, tokenized):
        document, index = document_of(sentences), TermIndex(sentences)
        inputs.append(network_inputs(document, index, 3))
        # The share of punctuation counts the spaces too.
        del inputs[-1][0]["sentence_structure"]
    np.testing.assert_equal(*inputs)


def knowing(index, reference):
    """The coverage of a network that is sure of the reference, and right."""
    terms, pairs = index.counts_in(reference)
    return ExpectedRouge(index, (terms[:, None] > np.arange(MOST_USES)) * 1.0, pairs * 1.0)


@given(TEXT, SENTENCE.filter(bool))
def test_sure_predictions_give_each_set_its_true_rouge(sentences, reference):
    sets, wanted = list(combinations(range(len(sentences)), 2)), reference.split()
    expected = knowing(TermIndex(sentences), reference).among(
        np.arange(len(sentences)), len(wanted)
    )
    found = expected(np.eye(len(sentences))[np.array(sets)].sum(axis=1))
    for chosen, (unigrams, bigrams, length) in zip(sets, found, strict=True):
        rows = [sentences[i].split() for i in chosen]
        text = " ".join(rows[0] + rows[1])
        shared = {pair for row in rows for pair in pairwise(row)} & set(pairwise(wanted))
        rouge_1 = RougeScorer(["rouge1"]).score(reference, text)["rouge1"].fmeasure
        assert (unigrams, length) == pytest.approx((rouge_1, len(text.split())), abs=1e-5)
        assert bigrams == pytest.approx(2 * len(shared) / (length + len(wanted)), abs=1e-5)


def test_a_sentence_gains_only_by_the_matches_that_the_picks_lack():
    index = TermIndex(["roof leak", "roof roof slate", "leak dust", "slate dust dust"])
    gains = knowing(index, "roof roof leak slate").gains([0], np.array([1, 2, 3]), 2)
    # The first adds a second "roof" and "slate". The last is as long, and adds only "slate".
    assert gains[0] > 0 and gains == pytest.approx([gains[0], 0, gains[0] / 2])


def test_each_use_of_a_term_is_a_label_and_an_unknown_count_is_none():
    logits = torch.tensor([[math.log(3), math.log(3)], [9.0, -9.0]])
    loss = term_bce(logits, torch.tensor([1, -1]))
    assert loss.item() == pytest.approx(-math.log(3 / 4) - math.log(1 / 4))


@given(st.lists(st.lists(SENTENCE, min_size=1, max_size=4), min_size=2, max_size=3))
def test_a_batch_gives_each_document_what_it_gets_alone(texts):
    network, documents = random_network(), list(map(document_of, texts))
    indexes = list(map(TermIndex, texts))
    alone = [network.predict(*both, 3) for both in zip(documents, indexes, strict=True)]
    with torch.no_grad():
        batch = network(**term_network_input(documents, indexes, 3))
    for row, own in zip(batch.sentences, alone, strict=True):
        np.testing.assert_allclose(row[: len(own.sentences)], own.sentences, atol=1e-4)
    np.testing.assert_allclose(batch.terms, np.concatenate([p.terms for p in alone]), atol=1e-4)
    np.testing.assert_allclose(batch.pairs, np.concatenate([p.pairs for p in alone]), atol=1e-4)


@given(TEXT, st.booleans(), st.sampled_from(["", "xx"]))
def test_numpy_predicts_as_torch_does(sentences, spoken, languages):
    network, index = random_network(languages), TermIndex(sentences)
    in_numpy = NumpyTermSelector(
        {"known_languages": languages},
        {name: value.numpy() for name, value in network.state_dict().items()},
    )
    document = document_of(sentences, speakers=[text[:4] for text in sentences] * spoken)
    found, wanted = (vars(model.predict(document, index, 2)) for model in (in_numpy, network))
    for name in wanted:
        np.testing.assert_allclose(found[name], wanted[name], atol=1e-4)


def test_a_paragraph_with_no_stop_is_unfinished_as_a_whole():
    sentences = ["Up high.", "The new mast", "“It is tall.”", "It sways.", "It has two faults:"]
    found = unfinished(sentences, Layout(paragraphs=[0, 0, 1, 2, 2]))
    assert found.tolist() == [True, True, False, False, True]
    assert not unfinished(sentences[:4], Layout()).any()


def test_speech_is_unfinished_where_it_breaks_off_or_resumes():
    found = unfinished(["We could", "paint it.", "Fine.", "Blue?"], Layout(speakers=["Ann"] * 4))
    assert found.tolist() == [True, True, False, False]


def test_where_stops_are_rare_their_lack_says_nothing():
    slides = ["Sales up", "Costs down", "New office", "All rights reserved."]
    assert not unfinished(slides, Layout(paragraphs=[0, 1, 2, 3])).any()


def test_filler_is_common_in_the_text_and_unlikely_in_its_summary():
    index = TermIndex(["uh the roof"] * 10 + ["the the gutter leaks"])
    chances = {"uh": 0.01, "the": 0.9, "roof": 0.5, "gutter": 0.01, "leak": 0.01}
    shares = filler_shares(index, np.array([chances[term] for term in index.terms]))
    assert shares.tolist() == [1 / 3] * 10 + [1 / 4]


def test_in_an_unknown_language_it_does_not_matter_what_the_words_are():
    german = ["Der Hund schläft unter dem Tisch.", "Die Katze sieht den Hund nicht.", "Es regnet."]
    cipher = [text.lower().translate(str.maketrans("hk", "kh")) for text in german]
    for languages, is_same in (("xx", True), ("en,de", False)):
        network = random_network(languages)
        one, other = (network.predict(document_of(t), TermIndex(t), 2) for t in (german, cipher))
        assert np.allclose(one.sentences, other.sentences) == is_same


def prediction(sentences, terms, pairs):
    """With no captions, no anaphora and the scorer's starting weights."""
    zeros, set_weights = np.zeros(len(sentences)), np.zeros((len(CONTEXTS), len(FEATURES)))
    return Prediction(sentences, zeros - 9, zeros, terms, pairs, set_weights)


class Fixed(TermScorer):
    """Every word is as likely, and earlier sentences are better, but `diversity` favours the last
    three, and `importance` the second, third and fifth."""

    def predict(self, document, index, k):
        sentences = np.repeat(-np.arange(6.0)[:, None], 9, axis=1)
        sentences[3:, Code(diversity=True).number] += 1
        sentences[[1, 2, 4], Code(importance=True).number] += 1
        terms, pairs = np.zeros((len(index.terms), MOST_USES)), np.zeros(len(index.pair_firsts))
        return prediction(sentences, terms, pairs)


@pytest.mark.parametrize(
    ("code", "wanted"),
    [("any", [0, 1, 2]), ("diversity", [0, 3, 4]), ("1,1,0", [1, 3, 4]), ("none", [0, 1, 3])],
)
def test_a_code_that_is_not_enforced_gets_two_picks_of_three(code, wanted):
    document = document_of([f"{word} {word}x." for word in toys.WORDS[:6]])
    assert extract(Fixed(), [document], Request(parse_control(code)))[0].indices == wanted


class Sure(TermScorer):
    def __init__(self, chance):
        self.logits = np.full(1, math.log(chance / (1 - chance)))

    def predict(self, document, index, k):
        return Prediction(*[self.logits] * 6)


def test_an_ensemble_averages_every_chance_and_takes_no_other_architecture():
    predicted = ensemble([Sure(0.9), Sure(0.6)]).predict(None, None, 3)
    assert np.concatenate(list(vars(predicted).values())[:5]) == pytest.approx([math.log(3)] * 5)
    assert predicted.set_weights == pytest.approx(math.log(9 * 1.5) / 2)
    with pytest.raises(InputError, match="joins only other term_selectors"):
        ensemble([Sure(0.9), torch.nn.Linear(1, 1)])


def test_words_are_left_unfilled_sooner_than_filled_with_a_caption():
    prose = [" ".join(toys.WORDS[6 * i : 6 * i + 6]) + "." for i in range(5)]
    document = document_of([*prose, "The new mast"], paragraphs=list(range(6)))
    # One sentence has 6 words of the 9, and only the caption would fit beside it.
    assert extract(Fixed(), [document], Request(words=9))[0].indices == [0]


def test_vectors_reach_only_the_scores_of_codes():
    network, document = random_network(), document_of(toys.STORIES["test"][0]["text"])
    blank = annotate(document.sentences, np.zeros((12, 1), np.float16)).rows
    index = TermIndex(document.sentences)
    one, other = (network.predict(d, index, 3) for d in (document, replace(document, rows=blank)))
    np.testing.assert_equal(one.terms, other.terms)
    np.testing.assert_equal(one.sentences[:, -1], other.sentences[:, -1])
    assert not np.allclose(one.sentences[:, :-1], other.sentences[:, :-1])


def test_a_scrap_gives_way_to_a_whole_sentence():
    texts = [" ".join(toys.WORDS[10 * i : 10 * i + 10]) + "." for i in range(6)]
    assert extract(Fixed(), [document_of(texts)], Request())[0].indices == [0, 1, 2]
    texts[1] = "More to follow."
    assert extract(Fixed(), [document_of(texts)], Request())[0].indices == [0, 2, 3]


class Drawn(TermScorer):
    def __init__(self, seed):
        self.seed = seed

    def predict(self, document, index, k):
        draw = np.random.default_rng(self.seed).normal
        terms, pairs = draw(-2, 2, (len(index.terms), MOST_USES)), draw(size=len(index.pair_firsts))
        return prediction(draw(size=(len(document), 9)), terms, pairs)


def test_with_no_code_the_picks_are_the_same_whatever_the_vectors():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        texts = [" ".join(rng.choice(toys.WORDS, rng.integers(8, 20))) + "." for _ in range(40)]
        both = (rng.normal(size=(40, 4)), np.zeros((40, 1)))
        documents = [replace(annotate(texts, v.astype(np.float16)), sentences=texts) for v in both]
        encoded, blank = extract(Drawn(seed), documents, Request())
        assert encoded.indices == blank.indices


def test_an_opening_refers_back_if_it_names_something_again():
    texts = ["A night train will run again.", "The night train was cut.", "The fare is low.", "The"]
    assert has_definite_opening(texts, TermIndex(texts)).tolist() == [False, True, False, False]
