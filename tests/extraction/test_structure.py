"""Where sentences stand, and which lean on the one before."""

import pytest

from ctrlsum_plugin.core.document import Document, Marked, Section
from ctrlsum_plugin.extraction.layout import Layout, layout_of
from ctrlsum_plugin.extraction.terms.leaning import needs_context, presuming
from ctrlsum_plugin.text.sentences import split_document


def test_each_sentence_gets_its_paragraph_section_speaker_and_caption():
    text = "One. Two.\n\nAnn: Three.\n\nFour"
    document = Document(
        "d",
        text,
        {},
        "",
        title="Numbers",
        sections=(Section("Later", 11, 2),),
        speakers=(Marked(16, 22, "Ann"),),
        kinds=(Marked(24, 28, "caption"),),
    )
    assert layout_of(document, split_document(document).spans) == Layout(
        paragraphs=[0, 0, 1, 2],
        sections=[-1, -1, 0, 0],
        speakers=["", "", "Ann", ""],
        captions=[False, False, False, True],
        kinds=["body", "body", "body", "caption"],
        headings=["Later"],
        levels=[2],
        title="Numbers",
    )


def test_a_list_of_sentences_has_no_layout_to_store():
    document = Document("d", ["One.", "Two."], {}, "")
    assert layout_of(document, split_document(document).spans).stated() == {}


@pytest.mark.parametrize(
    "sentence",
    [
        "He left at noon.",
        "but the bridge held .",
        "“They never came back.”",
        "However, prices rose.",
        "It sank in May.",
        "This makes imports slower.",
        "'We will appeal,' she said.",
        "'We don't mean to stop.",
        "“We won.”",
        "A win would mean a lot to us.'",
        "`` we will appeal . ''",
    ],
)
def test_leans(sentence):
    assert needs_context(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Helen left at noon.",
        "Butter is dear.",
        "It is hard to find a plumber.",
        "This report covers three years.",
        "So far, nine ships have docked.",
        "As a result of the flood, the school closed.",
        "'We will appeal,' the mayor said.",
        "Ann Lee said: 'We will appeal.'",
        "`` we will appeal , '' the mayor said .",
        "'Harbour' is a film.",
        '"We will appeal", the mayor said.',
        '"Harbour"—her first film—won.',
        'Ann Lee said:"We will appeal."',
        'the mayor said : " we will appeal . "',
        "'90s fashion is back.",
        "`pip install` fetches the package.",
        "“我们会上诉，”市长说。",
    ],
)
def test_stands_alone(sentence):
    assert not needs_context(sentence)


def test_a_sentence_presumes_what_it_names_with_the_or_a_pronoun():
    assert all(presuming(["The actor left.", "On Friday, the actor left.", "In her view, no."]))
    assert not any(presuming(["Theo left.", "An actor left.", "Ann Lee, the actor, left."]))


def test_a_surname_presumes_the_whole():
    texts = ["Lee sang.", "Yesterday Ann Lee won.", "Lee bowed.", "Ms Lee left.", "Ann Lee wept."]
    assert presuming([*texts, "Yesterday it rained."]) == [False, False, True, True, False, False]
    assert not any(presuming(["Rain hit New York.", "New rules start today."]))
