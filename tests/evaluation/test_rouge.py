import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from ctrlsum_plugin.evaluation.metrics.rouge import rouge

LIBRARY = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
# Few words, so that many subsequences tie for the longest and the choice among them shows.
WORDS = st.sampled_from(["a", "b", "c", "d", "Runs", "running", "3.5", "don't", "--", "x_y"])
SENTENCES = st.lists(st.lists(WORDS, max_size=12).map(" ".join), max_size=4)
ASCII = st.text(st.characters(max_codepoint=127), max_size=60)


def library(output, reference):
    return [100 * score.fmeasure for score in LIBRARY.score(reference, output).values()]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(SENTENCES, SENTENCES)
def test_sentence_lists_score_as_in_rouge_score(output, reference):
    expected = library("\n".join(output), "\n".join(reference))
    assert rouge(output, reference) == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(ASCII, ASCII)
def test_any_ascii_string_scores_as_in_rouge_score(output, extra):
    reference = output[::2] + extra + output[10:]
    assert rouge(output, reference) == pytest.approx(library(output, reference))


def test_sentences_longer_than_a_machine_word():
    output = " ".join(f"w{n * n % 17}" for n in range(150))
    reference = " ".join(f"w{n * 5 % 13}" for n in range(200))
    assert rouge(output, reference) == pytest.approx(library(output, reference))


def test_a_list_item_is_one_sentence_even_with_a_line_break():
    assert rouge(["b\na"], "a b").rougeL == 50
    assert rouge("b\na", "a b").rougeL == 100


def test_japanese_counts_characters():
    # 4 of 4 and 5 characters are shared, and 2 of 3 and 4 pairs.
    assert rouge("猫が寝る。", "猫がよ寝る") == pytest.approx((800 / 9, 400 / 7, 800 / 9))


def test_words_of_other_alphabets_are_kept():
    assert rouge("Кошка спит", "кошка ест") == (50, 0, 50)
    assert rouge("café", "caf") == (0, 0, 0)
