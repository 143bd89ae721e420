"""What is picked, given a network's scores."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.extraction.codes import ALL_CODES, Code, code_of
from ctrlsum_plugin.extraction.layout import Layout
from ctrlsum_plugin.extraction.picking.focus import Focus
from ctrlsum_plugin.extraction.picking.scorer import SetScorer, weights_of
from ctrlsum_plugin.extraction.preparation.annotation import annotate
from ctrlsum_plugin.extraction.request import REDUNDANCY, Request
from ctrlsum_plugin.extraction.selection import NO_HEADINGS, select_sentences
from ctrlsum_plugin.extraction.store import SENTENCE_ROW, EncodedDocument

TEXTS = ["The dam broke at noon.", "Later the dam broke again.", "Fields flooded.", "All fled."]
SEEDS = st.integers(0, 9999)


def scoring_by(redundancy="overlap", **weights):
    """A scorer to which a sentence that starts with "He" or "She" refers back."""

    def scorer(scores, texts):
        refers = np.array([text.lower().startswith(("he ", "she ")) for text in texts], float)
        all_weights = weights_of(log_probability=1, **weights)
        return SetScorer(np.array(scores, float), redundancy, all_weights, anaphora=refers)

    return scorer


PLAIN, CAREFUL = scoring_by(), scoring_by(anaphora=-2)


def document_of(texts, rng=None, vectors=None, **layout):
    rows = np.zeros(len(texts), SENTENCE_ROW)
    if rng:
        rows["centrality"], rows["on_hull"] = rng.random(len(texts)), rng.random(len(texts)) < 0.3
    layout["headings"] = ["Part"] * (max(layout.get("sections", [-1])) + 1)
    return EncodedDocument(vectors, rows, texts, Layout(**layout))


def pick(scores, texts, scorer=PLAIN, **request):
    document = texts if isinstance(texts, EncodedDocument) else document_of(texts)
    return select_sentences(
        document, scorer(scores, document.sentences), Request(**request)
    ).indices


def unrelated(sizes, leaning=()):
    return [" ".join(["He"] * (i in leaning) + [f"w{i}"] * size) for i, size in enumerate(sizes)]


def length(texts, picked):
    return sum(len(texts[i].split()) for i in picked)


def meets(document, picked, code):
    found = code_of(document.membership(len(picked))[list(picked)])
    return set(code.turned_on) <= set(found.turned_on) if any(code) else not any(found)


def every_set(count):
    return [list(s) for k in range(1, count + 1) for s in combinations(range(count), k)]


def test_trigram_blocking_passes_over_a_sentence_unless_it_is_needed():
    scores, texts = [-0.2, -0.1, -0.3, -0.4], [*TEXTS[:2], "Yes, the dam broke."]
    assert pick(scores, TEXTS, scoring_by("none"), sentences=2) == [0, 1]
    assert pick(scores, TEXTS, scoring_by("trigram"), sentences=2) == [1, 2]
    assert pick(scores[:3], texts, scoring_by("trigram"), sentences=2) == [0, 1]


@pytest.mark.parametrize(("third", "picked"), [(-0.9, [1, 2]), (-1.1, [0, 1])])
def test_overlap_costs_by_hand(third, picked):
    # The first two share 2 bigrams and have 5 words: 2 * 2 / 5 = 0.8, on top of -0.2.
    assert pick([-0.2, -0.1, third, -9.0], TEXTS, sentences=2) == picked


@pytest.mark.parametrize("redundancy", ["trigram", "overlap"])
def test_repeats_and_blanks_are_not_picked(redundancy):
    assert pick([-2, -1, 0, -3], ["Go.", "Go.", " ", "Go."], scoring_by(redundancy)) == [1]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        *((".", "!", True), ("The mill", "the mill,", True), ("1,200", "1200", True)),
        *(("did", "hardly did", False), ("safe", "lethal", False), ("1,200", "<1,200", False)),
        *(("looms", "loom's", True), ("The", "4. The", True), ("May.", "May.[2]", True)),
        *(("1,200", "1,300", False), ("1,200", "1.200", False), ("1,200", "-1,200", False)),
        *(("two", "three", False), ("did", "did not", False), ("did", "didn't", False)),
        *(("safe", "unsafe", False), ("May", "June", False), ("sell", "never buy", False)),
        ("mill did sell 1,200 safe looms", "looms did sell 1,200 safe mill", False),
    ],
)
def test_a_repeat_may_differ_in_punctuation_but_not_in_a_word_or_a_number(old, new, same):
    text = "The mill did sell 1,200 safe looms to two buyers in May."
    assert pick([-1, 0], [text, text.replace(old, new)], sentences=9) == ([0] if same else [0, 1])


def test_a_sentence_that_only_changes_one_word_comes_last():
    texts = [f"The mill was sold to {name} last week." for name in ("Ash", "Elm")] + ["It shut."]
    assert pick([0, 0, -9], texts, sentences=2) == [0, 2]


@pytest.mark.parametrize("size", [{"sentences": 9}, {"words": 99}, {"ratio": 1}])
def test_a_whole_document_comes_back_in_order_less_repeats_and_boilerplate(size):
    document = document_of([*TEXTS[:3], TEXTS[0]], kinds=["body", "table", "boilerplate", "body"])
    assert pick([-9, -1, 0, 0], document, CAREFUL, **size) == [0, 1]
    assert pick([0, 0], document_of(TEXTS[2:], kinds=["boilerplate"] * 2), **size) == [0, 1]


@pytest.mark.parametrize(("count", "picked"), [(1, [3]), (2, [2, 3]), (3, [1, 2, 3])])
@pytest.mark.parametrize("unit", ["sentences", "words"])
def test_other_kinds_fill_up_a_summary_in_their_order_whatever_their_scores(unit, count, picked):
    document = document_of(["a b", "c d", "e f", "g h"], kinds=["code", "table", "sidebar", "body"])
    size = {unit: count * (2 if unit == "words" else 1)}
    assert pick([0, -1, -2, -9], document, CAREFUL, **size) == picked


def test_the_captions_of_a_stored_layout_come_after_the_body():
    assert pick([0, -9], document_of(TEXTS[2:], captions=[True, False]), sentences=1) == [1]


@pytest.mark.parametrize("size", [{"sentences": 2}, {"words": 6}])
@pytest.mark.parametrize(("before", "picked"), [(-1.5, [1, 2]), (-9, [0, 3])])
def test_a_sentence_that_leans_comes_with_the_one_before_or_not_at_all(size, before, picked):
    texts = ["Rain fell hard.", "Ann went out.", "She got wet.", "Roads were shut."]
    assert pick([-1, before, 0, -1.2], texts, **size) == [0, 2]
    assert pick([-1, before, 0, -1.2], texts, CAREFUL, **size) == picked


@pytest.mark.parametrize("size", [{"sentences": 2}, {"words": 6}])
@pytest.mark.parametrize(("first", "picked"), [(-3.1, [0, 1]), (-3.4, [2, 3])])
def test_a_summary_does_not_open_with_what_refers_back(size, first, picked):
    texts = ["Ann Lee sang.", "She then bowed.", "Fans threw roses.", "Critics left early."]
    scores = [first, 0, -1.2, -2]
    assert pick(scores, texts, **size) == [1, 2]
    assert pick(scores, texts, scoring_by(poor_opening=-9), **size) == picked


@pytest.mark.parametrize(
    ("size", "picked"),
    [
        ({"sentences": 1}, [3]),
        ({"sentences": 2}, [0, 2]),
        ({"words": 5}, [3]),
        ({"words": 7}, [0, 2]),
    ],
)
def test_a_list_item_comes_with_its_lead_in_or_not_at_all(size, picked):
    texts = [
        "Tenants may not:",
        "a) Keep any pets.",
        "b) Sublet the flat.",
        "Rent is due each month.",
    ]
    document = document_of(texts, paragraphs=[0, 1, 2, 3])
    scorer = replace(
        PLAIN([-1, -1, 0, -3], texts), is_fragment=np.array([True, False, False, False])
    )
    assert select_sentences(document, scorer, Request(**size)).indices == picked


@pytest.mark.parametrize(("is_quantized", "picked"), [(False, [1, 2, 5]), (True, [0, 1, 2])])
def test_int8_vectors_call_for_members_beyond_doubt(is_quantized, picked):
    # Two sentences are plainly central, and two all but tie for the third place.
    axes, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(384, 7)))
    vectors = axes.T[:6] + np.array([[3], [3], [0.8], [0.785], [0], [0]]) * axes.T[6]
    document = replace(annotate(texts := unrelated([3] * 6), vectors), sentences=texts)
    document = replace(document, is_quantized=is_quantized)
    code = {"control": Code(importance=True), "enforce": True}
    assert pick([-3, -2, 0, -9, -9, -1], document, **code) == picked


@settings(max_examples=150)
@given(
    SEEDS,
    st.integers(1, 12),
    st.integers(1, 7),
    st.sampled_from(ALL_CODES),
    st.sampled_from([*map(scoring_by, REDUNDANCY), CAREFUL]),
)
def test_a_code_is_met_whenever_any_summary_meets_it(seed, count, k, code, scorer):
    rng = np.random.default_rng(seed)
    texts = [f"{' '.join(rng.choice(['he', 'b', 'c'], 4))} {i}" for i in range(count)]
    document, scores = document_of(texts, rng), -rng.random(count)
    picked = pick(scores, document, scorer, control=code, enforce=True, sentences=k)
    assert picked == sorted(set(picked)) and len(picked) == min(k, count)
    allowed = [s for s in combinations(range(count), len(picked)) if meets(document, s, code)]
    assert meets(document, picked, code) == bool(allowed)
    if allowed and scorer(scores, texts).redundancy == "none" and k <= 3:
        assert scores[picked].sum() == pytest.approx(max(scores[list(s)].sum() for s in allowed))


@settings(max_examples=150)
@given(SEEDS, st.integers(1, 9), st.integers(1, 60), st.sampled_from(ALL_CODES), st.booleans())
def test_a_code_is_met_whenever_any_summary_within_the_words_meets_it(
    seed, count, budget, code, careful
):
    rng = np.random.default_rng(seed)
    texts = unrelated(rng.integers(1, 20, count), rng.integers(0, 9, 3))
    document, scorer = document_of(texts, rng), CAREFUL if careful else PLAIN
    picked = pick(
        -5 * rng.random(count), document, scorer, control=code, enforce=True, words=budget
    )
    allowed = [
        s for s in every_set(count) if length(texts, s) <= budget and meets(document, s, code)
    ]
    assert picked in allowed or not allowed
    assert 0 < length(texts, picked) <= budget or len(picked) == 1


@settings(max_examples=150)
@given(SEEDS, st.integers(1, 9), st.integers(1, 80), st.sampled_from([PLAIN, CAREFUL]))
def test_words_are_filled_to_85_percent_whenever_any_summary_is(seed, count, budget, scorer):
    rng = np.random.default_rng(seed)
    texts = unrelated(rng.integers(1, 30, count), rng.integers(0, 9, 3))
    picked = pick(-5 * rng.random(count), texts, scorer, words=budget)
    full = [s for s in every_set(count) if 0.85 * budget <= length(texts, s) <= budget]
    assert picked in full or not full
    shortest = min(len(text.split()) for text in texts)
    assert shortest <= length(texts, picked) <= max(budget, shortest)


@pytest.mark.parametrize(("copies", "is_met"), [(12, True), (40, False)])
def test_a_long_summary_is_filled_though_the_central_sentences_are_all_one(copies, is_met):
    document = document_of(["Okay."] * copies + unrelated([10] * 60))
    document.rows["centrality"] = -np.arange(len(document))
    request = Request(Code(importance=True), words=200, enforce=True)
    found = select_sentences(document, SetScorer(np.arange(len(document)) / 99), request)
    assert length(document.sentences, found.indices) >= 170
    assert meets(document, found.indices, request.control) == is_met != bool(found.notes)


@pytest.mark.parametrize("size", [{"sentences": 4}, {"words": 80}])
def test_picks_that_pay_for_crowding_spread_out(size):
    scores, texts = -np.arange(12) / 100, unrelated([20] * 12)
    assert pick(scores, texts, **size) == [0, 1, 2, 3]
    assert pick(scores, texts, scoring_by(crowding=-2), **size)[-1] > 6


@pytest.mark.parametrize("code", [None, Code(), Code(True, True, True)])
def test_a_ratio_of_a_book_takes_its_share_from_every_chapter(code):
    rng = np.random.default_rng(0)
    texts = unrelated(rng.integers(5, 30, 3000))
    document = document_of(texts, rng, sections=[i // 300 for i in range(3000)])
    picked = pick(-np.arange(3000), document, ratio=0.1, control=code, enforce=True)
    assert 0.085 <= length(texts, picked) / length(texts, range(3000)) <= 0.1
    assert len(picked) == len(set(picked)) and (code is None or meets(document, picked, code))
    assert np.bincount(np.array(picked) // 300, minlength=10).min() > len(picked) / 20


@given(SEEDS, st.integers(24, 120), st.sampled_from([1, 7, 100]))
@settings(max_examples=12)
def test_many_sentences_are_all_given_however_the_parts_fall(seed, k, section):
    rng = np.random.default_rng(seed)
    texts = unrelated([3] * 121, rng.integers(0, 121, 40))
    document = document_of(texts, sections=[i // section for i in range(121)])
    picked = pick(-rng.random(121), document, CAREFUL, sentences=k)
    assert len(picked) == len(set(picked)) == k


def test_each_section_gets_the_length_and_the_code():
    document = document_of(unrelated([5] * 13), sections=[-1] + [0] * 6 + [2] * 6)
    scores = np.arange(13) / 13 - 1
    assert pick(scores, document, per_section=True, sentences=1) == [0, 6, 12]
    assert pick(scores, document, per_section=True, ratio=1 / 3) == [0, 5, 6, 11, 12]
    opening = {"control": Code(position=True), "enforce": True}
    assert pick(scores, document, per_section=True, sentences=1, **opening) == [0, 4, 10]
    found = select_sentences(document_of(TEXTS), SetScorer(np.zeros(4)), Request(per_section=True))
    assert found.notes == [NO_HEADINGS] and len(found.indices) == 3


def test_a_focus_draws_a_long_summary_to_its_own_passage():
    document, scorer = document_of(unrelated([10] * 2000)), SetScorer(-np.arange(2000) / 999)
    focus = Focus(9.0 * (abs(np.arange(2000) - 1150) < 150), notes=("A note.",))
    found = select_sentences(document, scorer, Request(ratio=0.05), focus)
    assert 85 <= len(found.indices) <= 100 and all(1000 < i < 1300 for i in found.indices)
    assert found.log_probabilities == scorer.scores[found.indices].tolist()
    assert found.notes == ["A note."]
    assert not select_sentences(document, scorer, Request(), Focus(np.full(2000, -np.inf))).indices


@pytest.mark.parametrize(("first", "picked"), [(-1.9, [0, 1]), (-2.1, [1, 2])])
def test_a_late_opening_pays_its_weight(first, picked):
    texts = ["Rain fell hard.", "Roads were shut.", "Trains ran late."]
    assert pick([first, 0, -1], texts, scoring_by(late_opening=-1), sentences=2) == picked


def test_definitions_come_last_unless_the_text_is_a_glossary():
    defined = [f'"{term}" means item {n} of the schedule.' for n, term in enumerate("ABC")]
    terms = unrelated([8] * 4)
    assert pick([0, 0, 0, -1, -2, -3, -4], defined + terms, sentences=2) == [3, 4]
    assert pick([0, -1, -2, -3], defined + terms[:1], sentences=1) == [0]
