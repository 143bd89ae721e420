from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlsum_plugin.core.document import Document, Marked
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.text.language import language_code, language_of
from ctrlsum_plugin.text.sentences import split_document, split_sentences

# A bar stands where a sentence ends.
CASES = {
    "lines": [
        "A title\n|The first line has no stop\n\n|Nor this",
        "This line was wrapped in\nthe middle by\nMail. |So was the\nnext one.",
        "okay so we start\n|the budget is 12.50 each\n|any objections",
        "THE FERRY LEFT THE HARBOUR AT\nNOON WITH MR. LEE. |IT CAME BACK\nAT SIX.",
        "FERRY LEAVES THE HARBOUR AT NOON\n|MAYOR OPENS A NEW SWIMMING POOL\n|RAIN DUE",
        "We must bring all of\nthese things to\nthe boat:\n|- rope\n|- Two oars\n\n|Then go.",
    ],
    "stray marks": [
        'It has a 10" screen. |It is light. |Sales start in May. |A 13" model follows.',
        "He is 6'2\" tall. |She is 5'4\". |Both row.",
        "It was the '90s. |The Smiths' boat sank.",
        'He said "it is over. |They left. |She said "no."',
        "It rained (all day. |We left. |They stayed (as ever).",
        "It rained [all day. |We left.",
        "We met in 's-Hertogenbosch. |It rained. |Press ''send'' now.",
        "It rained -- all day. |We left -- at last.",
    ],
    "quotations": [
        "“It rained. |The river rose over its banks. |We left the house at night.” |So he said.",
        "'It rained. We left,' he said. |She nodded.",
        'She cried "Stop! Thief! Help!" and ran. |He fled.',
        '"Is it far?" she asked. |"No." |They went.',
        "We left. |(It rained.) |They stayed.",
        "Il a dit : « Je pars demain matin. » |Puis il est parti avec M. Dupont.",
        "彼は「行く。」と言った。|「はい。」|明日は雨です。",
    ],
    "abbreviations": [
        "Dr. Lee paid Ms. Roy $3.50 on Monday. |It rained!",
        "Oak et al. [2011] saw it. |Elm et al. (2014) did not.",
        "It fell.[1] |It rose.[2][3] |It stayed.[citation needed] |It sank.[note 2] |It ended.",
        "He lives in Washington, D.C. |Many people do.",
        "Nous avons vu Mme. Martin hier soir. |Elle est partie avec ses enfants.",
        "Ask the Civ. & Struct. dept. about it. |It is approx. 10 km away, incl. the bridge.",
        "J.D. Roy left at 5 p.m. Monday. |He told me. |Lee was ill. |Ann wasn't. |Kim came.",
        "It is by J.D. Salinger. |See Sect. IV and App. B for more. |He has a Ph.D. |She has none.",
        "SHE MET MS. LEE AT APPROX. TEN. |THEY LEFT.",
        "यह घर है। |डॉ. राम आए।",
        "Use typing.List for this. |It works.|The end.",
        "We like the package. |pip installs it. |iPhones do not.",
        "the boat sank. |mr. lee swam. |all were saved.",
        "Die Brücke wird am 3. Oktober eröffnet. |Sie stammt aus dem 19. Jahrhundert.",
        "Most zostanie otwarty 3. dnia miesiąca. |Otworzy go prof. J. Nowak.",
    ],
    "lists": [
        "Do this.\n|1. Water it.\n|2. Ease it out.\n|2.1. Be gentle.",
        "Do this: 1. Water it. |2. Ease it out. |3. Trim it.",
        "1. Water it |2. Ease it out |3. Trim it",
        "1. Turn to page 2. |2. Read it.",
        "1.\nWater it.\n|2.\nEase it out.",
        "II.\nWater it.\n|(b)\nEase it out.",
        "a. Water it.\n|b. Ease it out.\n|IV. Trim it.",
        "It was built in 1999. |20 people came. |The score was 3. |We left.",
    ],
}
SPEECH = "so we take the wheel off and then we pull the tube out to see where it leaks " * 6
AWKWARD = "ab A1 .,:?'\"“”«»()[]「」-\n\r\t\x1cé東ก。😀\u0301\u00a0\ud83d"
THAI = "ห้องสมุดเปิดอีกครั้งเมื่อวันจันทร์หลังจากซ่อมหลังคา"


def document(text, **fields):
    return Document("d", text, {}, "", **fields)


@pytest.mark.parametrize("marked", [case for cases in CASES.values() for case in cases])
def test_sentences(marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert split_sentences(marked.replace("|", "")) == expected


def test_a_list_is_never_split_again():
    sentences = ["One. Two.", " ", SPEECH]
    assert split_sentences(sentences) == sentences
    spans = [(0, 9), (10, 11), (12, 12 + len(SPEECH))]
    assert split_document(document(sentences)) == (sentences, spans, [])


def test_the_stated_language_wins():
    german = document("Die Brücke wird am 3. Oktober eröffnet und ist dann für alle offen.")
    assert len(split_document(german).sentences) == 1
    assert len(split_document(replace(german, language="en")).sentences) == 2


def test_language_codes():
    assert [language_code(code) for code in ("DE", "pt-BR", "he")] == ["de", "pt", "he"]
    assert [language_of(text) for text in (THAI, "", "1 2 \x00 \ud83d")] == ["th", "en", "en"]
    with pytest.raises(InputError, match="unknown language 'german'; give an ISO 639-1 code"):
        language_code("german")


@pytest.mark.parametrize(
    "text", [SPEECH, SPEECH * 2 + "done.", f"{THAI} " * 5, THAI * 9, "今日は晴れ明日は雨" * 30]
)
def test_text_with_no_ends_is_cut_into_pieces(text):
    pieces, _, (note,) = split_document(document(text))
    assert "no sentence ends were found in the text" in note
    assert all(15 < len(piece) <= 120 for piece in pieces)
    if " " in text:
        assert " ".join(pieces) == text.strip()
    assert split_sentences(text) == [text.strip()]


def test_a_long_sentence_or_word_is_not_cut():
    for text in ("We took " + "the rope, " * 80 + "and left.", "x" * 900):
        assert split_document(document(text)) == ([text], [(0, len(text))], [])


def test_a_speakers_label_is_in_no_sentence():
    text = "A talk\nDr. Ann: Hi. So we\nBo: Hi\n[laughter]"
    turns = (Marked(16, 25, "Dr. Ann"), Marked(30, 32, "Bo"))
    found = split_document(document(text, speakers=turns))
    assert found.sentences == ["A talk", "Hi.", "So we", "Hi", "[laughter]"]
    assert found.spans[3] == (30, 32)


@given(
    st.text(st.sampled_from(AWKWARD)) | st.text(),
    st.sampled_from([1, 40]),
    st.sampled_from(["", "de", "ja", "el"]),
)
def test_sentences_hold_every_character_but_white_space_once(text, repeats, language):
    sentences = split_document(document(text * repeats, language=language)).sentences
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split()) * repeats
