import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor

from ctrlsum_plugin.generation.preprocessor import target_text
from ctrlsum_plugin.text.tokenizers import TokenizerSpec, build_tokenizer, train_sentencepiece
from ctrlsum_plugin.text.vocabulary import UNK, Vocabulary

texts = st.text(st.sampled_from("ab A1 .,:?'\"“”()-\n\r\té東。😀\u0301\u00a0"), max_size=60)


def test_a_word_is_one_token_wherever_it_stands():
    tokens = build_tokenizer(TokenizerSpec()).tokenize("(Lee's) £3.50, Lee")
    assert tokens == ["(￭", "Lee", "￭'￭", "s", "￭)", "£￭", "3.50", "￭,", "Lee"]


@pytest.mark.parametrize("kind", ["word", "mecab"])
def test_detokenizing_gives_the_text_back(kind):
    if kind == "mecab":
        pytest.importorskip("fugashi")
    tokenizer = build_tokenizer(TokenizerSpec(kind))

    @given(texts)
    def check(text):
        assert tokenizer.detokenize(tokenizer.tokenize(text)) == " ".join(text.split())

    check()


def test_lower_case_is_an_option():
    assert build_tokenizer(TokenizerSpec(lowercase=True)).tokenize("Big É") == ["big", "é"]


def test_unknown_words_extend_the_vocabulary_for_their_own_source():
    vocabulary = Vocabulary(["a", "b"])
    unknown = vocabulary.unknown_words(["y", "a", "x", "y"])
    assert vocabulary.encode(["x", "b", "y", "z"], unknown) == [7, 5, 6, UNK]
    assert vocabulary.decode([7, 5, 6], unknown) == ["x", "b", "y"]


def test_bullet_points_get_full_stops():
    assert target_text(["Rain fell", "Why?"]) == "Rain fell. Why?"
    assert target_text("Rain fell") == "Rain fell"


@pytest.mark.parametrize("word", ["zebra ", "縞馬"])
def test_sentencepiece_learns_from_a_very_long_sentence(word):
    model = train_sentencepiece(["a cat sat", word * 1000], 40)
    pieces = SentencePieceProcessor(model_proto=base64.b64decode(model))
    assert pieces.unk_id() not in pieces.encode(word)
