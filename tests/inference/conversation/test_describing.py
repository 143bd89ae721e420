"""The topics of a conversation, each written from and checked against its own turns."""

from dataclasses import replace

from scripted import DEFAULTS, writer_of

from ctrlsum_plugin.inference.conversation.describing import describe
from ctrlsum_plugin.readers.corpus import document_from

TEXT = """Ann: The roof has leaked since the storm, and the rain is getting into the attic.

Bo: I will call the roofer on Monday, and ask what it would cost to mend.

Ann: Next, the summer party needs a hall, since the garden is too small for us all.

Bo: I will book the village hall for the summer party before the weekend."""
SECOND = TEXT.index("Ann: Next")


def test_a_topic_keeps_to_its_own_turns_and_its_offsets_are_the_documents():
    sentences = ["Bo will call the roofer on Monday.", "Bo will book the village hall."]
    style = replace(DEFAULTS, conversation=True, headline_words=0)
    writer = writer_of(style, summary=[sentences], headline=["The summer party"])
    document = document_from({"text": TEXT}, "", 0)
    roof, party = describe(document, [(0, SECOND), (SECOND, len(TEXT))], None, writer)
    assert (roof.summary, party.summary) == (sentences[:1], sentences[1:])
    assert (roof.heading, party.heading) == ("", "The summer party")
    evidence = [TEXT[start:end] for start, end in party.support[0]["offsets"]]
    assert "I will book the village hall for the summer party before the weekend." in evidence
