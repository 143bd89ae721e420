"""Which sentences a topic gets, of those that the writer offers."""

from ctrlsum_plugin.inference.conversation.describing import Description
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.inference.minutes.summaries import summarize_topics

SAID = "The roof needs new slates and gutters before winter comes."


def test_a_long_topic_gets_a_sentence_that_stands_alone_for_each_stretch():
    topic = [Utterance("Ann", SAID, (100 * row, 100 * row + len(SAID))) for row in range(100)]
    offered = {
        0: ["Ann reports that the roof needs slates.", f"She says: {SAID}"],
        5000: [f"He says: {SAID}", "Ann wants gutters before winter comes."],
    }

    def describe(spans, words):
        return [
            Description(
                f"From {start}",
                offered[start],
                [{"score": 0.9, "offsets": [[start, start + 9]], "missing": []}] * 2,
            )
            for start, _ in spans
        ]

    ((heading, lines),) = summarize_topics([topic], [], describe)
    assert (heading, [line.text for line in lines]) == ("From 0", [offered[0][0], offered[5000][1]])


def test_a_topic_quotes_what_followed_a_refusal_and_never_the_refused_offer():
    turns = [
        ("Agent", "I can send a replacement parcel by courier on Monday."),
        ("Ann", "No, that is too late for the birthday party tomorrow."),
        ("Agent", "I have refunded 64 pounds to your card."),
    ]
    topic = [Utterance(*turn, (100 * row, 100 * row + 60)) for row, turn in enumerate(turns)]
    ((_, lines),) = summarize_topics([topic], [topic[:1]], None)
    assert [line.text for line in lines] == [f"{who} said: “{said}”" for who, said in turns[1:]]
