"""Nothing is printed that fails the check. The texts are model-written."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import ARTICLE, COST, DEFAULTS, HEADLINE, VOTE, writer_of

import ctrlsum_plugin
from ctrlsum_plugin.core.document import Document, Marked
from ctrlsum_plugin.core.support import is_weak, support_records
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.output import json_lines, plain_text
from ctrlsum_plugin.inference.writer import Specialists
from ctrlsum_plugin.inference.writing.lengths import main_clause
from ctrlsum_plugin.inference.writing.qualifiers import dropped_qualifier, with_attribution
from ctrlsum_plugin.inference.writing.repairs import repaired
from ctrlsum_plugin.inference.writing.verification import Verifier, is_compression, is_title_of
from ctrlsum_plugin.text.sentences import split_sentences

WRONG_COST, WRONG_HEADLINE = COST.replace("4", "7"), HEADLINE.replace("The", "Whitby")
MUD = "Mud settled on the fields, and grasses slowly turned them back into salt marsh."
DRY = "Saltwick stayed dry on Sunday night during the highest tide"


def beams(writer):
    """Of each search that was run."""
    calls = writer.backend.calls
    return [{name: one.beam for name, one in own.items() if name != "category"} for _, own in calls]


def test_only_what_fails_the_check_gets_a_wide_search():
    greedy = {"headline": 1, "summary": 1}
    for outputs, wanted in (
        ({}, [greedy]),
        ({"headline": [WRONG_HEADLINE, HEADLINE]}, [greedy, {"headline": 4}]),
        ({"summary": [[WRONG_COST], [COST, VOTE]]}, [greedy, {"summary": 4}]),
    ):
        writer = writer_of(**outputs)
        result = writer.summarize(ARTICLE)
        assert (result.headline, result.sentences, result.notes) == (HEADLINE, [COST, VOTE], [])
        assert beams(writer) == wanted


def test_without_the_check_the_likeliest_is_printed():
    result = writer_of(summary=[[WRONG_COST], [COST]]).summarize(ARTICLE, consistent=False)
    assert (result.sentences, result.support) == ([WRONG_COST], None)


def test_a_sentence_is_written_again_from_its_evidence_or_that_stands_in():
    short = "The marsh cost 4 million pounds."
    for again, wanted, mark in (short, short, ""), (WRONG_COST, COST, " [from the text]"):
        writer = writer_of(
            summary=lambda text, a=again: [[a] if text == COST else [WRONG_COST, VOTE]]
        )
        results = list(writer.stream(ARTICLE))
        assert list(plain_text(results))[2:] == [f"{wanted}{mark}\n", f"{VOTE}\n"]
        assert len(results[0][1].notes) == bool(mark)


def test_a_headline_is_written_again_and_then_gives_way():
    writer = writer_of(headline=[WRONG_HEADLINE])
    assert writer.summarize(ARTICLE).headline == COST[:-1]
    titled = writer.summarize(Document("", ARTICLE, {}, "", title="The price of a salt marsh"))
    assert titled.headline == "The price of a salt marsh" and titled.support["headline"]["stand_in"]
    writer.backend.regenerated["headline"] = [HEADLINE]
    assert writer.summarize(ARTICLE).headline == HEADLINE


@pytest.mark.parametrize(
    "broken", [f"{HEADLINE} in the", Candidate(HEADLINE.removesuffix(" wall"), 0, [-0.1, -2.0])]
)
def test_a_headline_that_is_cut_off_is_passed_over(broken):
    assert writer_of(headline=[broken, HEADLINE]).summarize(ARTICLE).headline == HEADLINE


def test_a_headline_that_says_a_word_twice_is_passed_over():
    twice = HEADLINE.replace("The marsh", "The marsh and marsh")
    assert writer_of(headline=[twice, HEADLINE]).summarize(ARTICLE).headline == HEADLINE


def test_words_that_nobody_spoke_are_not_quoted():
    made_up = "The marsh cost 'a third of the price' of a sea wall"
    assert writer_of(headline=[made_up, HEADLINE]).summarize(ARTICLE).headline == HEADLINE


def test_a_sentence_of_mostly_new_words_is_padding_whatever_its_score():
    source = SimpleNamespace(language="en", missing=lambda _: [], nearest=lambda _: "")
    verifier = Verifier(source, brief=ARTICLE)
    claims = "Click here for the latest marsh photos.", "The marsh saved the harbour town."
    assert [bool(verifier.rule_fault(one)) for one in claims] == [True, False]
    assert "neither English" in verifier.rule_fault(COST.replace("pounds", "poundics"))


def test_a_summary_opens_with_its_headlines_story():
    assert writer_of(summary=[[VOTE, COST]]).summarize(ARTICLE).sentences == [COST, VOTE]
    result = writer_of(headline=[DRY], summary=lambda text: [[VOTE] if VOTE in text else [text]])
    first, *rest = result.summarize(ARTICLE, about="the tide and the vote").sentences
    assert (first, rest) == (split_sentences(ARTICLE)[0], [VOTE])


@settings(max_examples=15, deadline=None)
@given(
    st.lists(st.sampled_from([COST, VOTE, MUD, WRONG_COST, "Farmers sang all week."]), min_size=1)
)
def test_no_weak_claim_is_printed(sentences):
    result = writer_of(summary=[sentences], headline=[sentences[-1][:-1]]).summarize(ARTICLE)
    assert result.sentences and not any(map(is_weak, support_records(result.support)))
    assert "7 million" not in result.text + result.headline and "sang" not in result.text


def test_a_summary_that_loses_half_gets_the_briefs_opening():
    result = writer_of(summary=[["Zanzibar applauded.", COST]]).summarize(ARTICLE)
    assert {COST, split_sentences(ARTICLE)[0]} <= set(result.sentences)


def test_a_sentence_that_repeats_earlier_ones_is_left_out():
    again = "The marsh cost a third of the price of a new sea wall."
    assert writer_of(summary=[[COST, again, VOTE]]).summarize(ARTICLE).sentences == [COST, VOTE]


def test_nothing_is_invented_for_a_menu():
    menu = "Home. About us. Contact. Sign in. Follow us. Share this page. Read more. " * 6
    invented = ["Use the weekly Newsquiz to test your knowledge.", "Tune in on Friday."]
    result = writer_of(summary=[invented], headline=["Test your knowledge"]).summarize(menu)
    assert all(one in menu for one in [result.headline, *result.sentences])


def test_another_language_gets_the_selectors_sentences():
    text = (
        "Die Stadt blieb am Sonntag trocken, obwohl die Flut so hoch war. Niemand kam zu Schaden."
    )
    writer = writer_of()
    result, picks = (one.summarize(text, sentences=1) for one in (writer, ctrlsum_plugin.load()))
    assert (result.sentences, result.headline, result.category) == (picks.sentences, "", None)
    assert "'de', so these are the selector's" in result.notes[0] and not writer.backend.calls


def with_specialist(kind, specialist=None, **outputs):
    specialists = Specialists(lambda text: kind, lambda name: specialist)
    return replace(writer_of(**outputs), specialists=specialists)


@pytest.mark.parametrize(("kind", "wanted"), [("news", "news"), ("other", None)])
def test_a_category_is_given_only_where_one_fits(kind, wanted):
    writer = with_specialist(kind)
    assert json.loads(next(json_lines(writer.stream(ARTICLE))))["category"] == wanted


def test_a_papers_summary_is_the_specialists_and_its_title_is_written_from_that():
    writer = with_specialist("paper", writer_of(summary=[[COST, MUD]]))
    long, short = writer.summarize([ARTICLE * 3, ARTICLE])
    assert (long.sentences, long.headline, short.sentences) == ([COST, MUD], HEADLINE, [COST, VOTE])
    assert writer.backend.calls[0][0] == [f"{COST} {MUD}"]


def test_a_papers_sentence_may_only_shorten_one_of_the_sources():
    short, reordered = "The county will vote in June.", "A third of a sea wall was the marsh cost."
    paper = ARTICLE * 3
    assert with_specialist("paper", writer_of(summary=[[short]])).summarize(paper).text == short
    news = with_specialist("news", summary=[[short, reordered]]).summarize(paper)
    assert set(news.sentences) == {short, reordered}

    # After a failure only the opening is kept, and the selector gives the rest.
    writer = with_specialist("paper", writer_of(summary=[[short, reordered]]))
    result = writer.summarize(paper, sentences=2)
    assert result.sentences == [
        short,
        *ctrlsum_plugin.load().summarize(paper, sentences=1).sentences,
    ]
    assert ["stand_in" in one for one in result.support["summary"]] == [False, True]
    assert "did not keep to one sentence" in result.notes[0]


def test_a_papers_title_may_only_shorten_one_sentence():
    reordered = "A third of the price of a sea wall: the marsh cost"
    for kind, wanted in ("paper", HEADLINE), ("news", reordered):
        writer = with_specialist(kind, writer_of(), headline=[reordered, HEADLINE])
        assert writer.summarize(ARTICLE * 3).headline == wanted
    assert (
        not with_specialist("paper", writer_of(), headline=[reordered])
        .summarize(ARTICLE * 3)
        .headline
    )
    assert not is_title_of("Walls behind walls", "Walls stand behind older walls.")


@pytest.mark.parametrize(
    ("claim", "sentence", "wanted"),
    [
        ("This paper presents a tagger for verse.", "We built a fast tagger for verse.", True),
        ("This document adds a flag.", "This PEP adds a new flag.", True),
        ("This paper presents a tagger for verse.", "Others built a tagger for verse.", False),
        ("We present a new tagger for verse.", "We built a tagger for verse.", False),
        ("We present a tagger for tagger errors.", "We built a tagger for errors.", False),
    ],
)
def test_a_compression_adds_only_a_frame_that_the_source_bears_out(claim, sentence, wanted):
    assert is_compression(claim, sentence) == wanted


def test_a_paper_keeps_its_own_title_unless_a_length_is_asked_for():
    writer = with_specialist("paper", writer_of(summary=[[COST, MUD]]))
    paper = Document("", ARTICLE * 3, {}, "", title="Salt marshes as sea defences")
    result = writer.summarize(paper)
    assert result.headline == paper.title and result.support["headline"]["stand_in"]
    assert writer.summarize(paper, headline_words=11).headline == HEADLINE


def test_a_conversation_is_the_specialists_and_keeps_its_speakers_apart():
    turns = {
        "Ann": "I think the ferry tickets to Norway are far too expensive this summer.",
        "Bob": "I think we should rent a cheap cottage in the hills instead.",
    }
    text = "\n".join(f"{name}: {said}" for name, said in turns.items())
    marks = tuple(Marked(text.index(s), text.index(s) + len(s), n) for n, s in turns.items())
    wrong = "Bob thinks the ferry tickets to Norway are far too expensive."
    specialist = writer_of(replace(DEFAULTS, conversation=True), summary=[[wrong]])
    result = with_specialist("news", specialist).summarize(
        Document("", text, {}, "", speakers=marks)
    )
    assert (result.sentences, result.category) == ([f"Ann said: “{turns['Ann']}”"], None)


LICENCE = "You may copy and share the work, provided that you keep this notice."
POISED = "The US is poised to push Japan off the top of the supercomputing chart."
WARNED = "The old bridge is unsafe for lorries, engineers have warned."


@pytest.mark.parametrize(
    ("claim", "evidence", "wanted"),
    [
        ("US pushes Japan off the top of supercomputing chart", POISED, "a hedge"),
        ("US set to push Japan off the top of the chart", POISED, ""),
        ("US pushes Japan off the top, figures say", POISED, "a hedge"),
        ("Police say a clerk stole the keys", "A clerk allegedly stole the keys.", ""),
        (
            "The lease ends at once.",
            "Should the rent be late, the lease ends at once.",
            "a condition",
        ),
        (
            "You may sublet the flat.",
            "With our written consent you may sublet the flat.",
            "a condition",
        ),
        ("Clerk stole the keys", "A clerk allegedly stole the keys.", "a hedge"),
        ("Rovers lead by six points", "Rovers lead by six points but could lose it.", ""),
        ("Voters rejected the plan", "In May voters rejected the plan.", ""),
        ("You may copy and share the work.", LICENCE, "a condition"),
        ("You may copy and share the work without a fee.", LICENCE, "a condition"),
        ("You may share the work if you keep this notice.", LICENCE, ""),
        (
            "The mayor phoned the school",
            "The mayor phoned the school and asked if it was open.",
            "",
        ),
        ("The old bridge is unsafe", WARNED, "an attribution"),
        ("Engineers say the old bridge is unsafe", WARNED, ""),
        ("The tax is a disaster", "Her rival claims the tax is a disaster.", "an attribution"),
        ("The tax is a disaster", "'The tax is a disaster for us all.'", "an attribution"),
        ("Short words are learnt first.", "We argue that short words are learnt first.", ""),
    ],
)
def test_a_qualifier_that_is_left_out_is_seen(claim, evidence, wanted):
    assert dropped_qualifier(claim, evidence) == wanted


def test_an_attribution_is_put_back_unless_it_is_only_a_pronoun():
    assert with_attribution("It is unsafe.", WARNED) == "It is unsafe, engineers have warned."
    assert with_attribution("It fell", "The mayor said it fell.") == "It fell, the mayor said"
    assert with_attribution("It fell", "It fell, he said.") == ""


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("the town's mayor said on Monday", "mayor said"),
        ("according to figures due to be published in May", "according to figures"),
        ("Ann Lee said", "Ann Lee said"),
    ],
)
def test_a_headline_gets_a_short_attribution(source, wanted):
    assert with_attribution("It fell", f"It fell, {source}.", True) == f"It fell, {wanted}"


GRANT = "Copying the harbour software is permitted provided that the following conditions are met:"
FIRST = "Source copies must keep the copyright notice."
SECOND = "Binary copies must show the disclaimer in their manual."
WARRANTY = "The software comes with no warranty of any kind."


@pytest.mark.parametrize("gap", [" ", "\n\n"])
@pytest.mark.parametrize("written", [[f"{GRANT[:-1]}.", FIRST], [FIRST], [f"{GRANT} 1. {FIRST}"]])
def test_a_list_of_conditions_is_printed_whole_or_not_at_all(gap, written):
    listed = [GRANT, f"1. {FIRST}", f"2. {SECOND}"]
    text = f"{gap.join(listed)}\n\n{WARRANTY}\n\n{ARTICLE}"
    writer = writer_of(summary=[[COST, WARRANTY, *written]])
    assert writer.summarize(text).sentences == [COST, WARRANTY, " ".join(listed)]
    assert writer.summarize(text, words=52).sentences == [COST, WARRANTY]


def test_an_item_is_printed_alone_only_if_its_lead_in_does_not_restrict_it():
    items = "- Wardens patrol the dunes at night.\n\n- Visitors feed the seals."
    writer = writer_of(summary=[[COST, "Visitors feed the seals."]])
    free, banned = (
        writer.summarize(f"{ARTICLE}\n\n{lead_in}\n\n{items}").sentences[1]
        for lead_in in ("This happens every summer:", "It must never happen that:")
    )
    assert free == "Visitors feed the seals." and banned.startswith("It must never")


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("It runs from 9pm to5am.", "It runs from 9pm to 5am."),
        ("She called it 'a mess' Shops must close.", "She called it 'a mess'. Shops must close."),
        ("It is 'sad' Shops must close.", "It is 'sad'. Shops must close."),
        ("Shops must. close early.", "Shops must close early."),
        ("The 'night mayor' Ann Lee agreed.", "The 'night mayor' Ann Lee agreed."),
    ],
)
def test_spaces_and_stops_are_put_back(written, wanted):
    source = "Shops must close from 9pm to 5am. It is 'a mess', said 'night mayor' Ann Lee."
    assert repaired(written, source, True) == wanted


@pytest.mark.parametrize(
    ("sentence", "wanted"),
    [
        ("The town stayed dry after its marsh broke the waves.", "The town stayed dry"),
        ("A man who fled after the fire in the old mill has been found.", ""),
    ],
)
def test_a_sentence_becomes_a_headline_only_with_its_verb(sentence, wanted):
    assert main_clause(sentence, 4) == wanted
