"""`--together`. The reports are model-written."""

import json
import random

import pytest

import ctrlsum_plugin
from commands import refusal, run, write_jsonl
from ctrlsum_plugin import InputError
from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.core.summary import Summary
from ctrlsum_plugin.inference.digest import joining
from ctrlsum_plugin.inference.digest.citing import with_sources
from ctrlsum_plugin.inference.digest.comparing import SourceComparison, Statement
from ctrlsum_plugin.inference.digest.labels import by_source
from ctrlsum_plugin.inference.output import plain_text

TWELVE = "A fire at a chemical warehouse in Harwick killed 12 people on Tuesday."
FIFTEEN = "The death toll from the Harwick warehouse fire has risen to 15."
HOURS = "Firefighters needed nine hours to bring the blaze under control."
HOURS_AGAIN = "It took firefighters nine hours to get the blaze under control."
REPORTS = [
    Document("wire", f"{TWELVE} {HOURS} The cause is not yet known.", {}, "", date="2021-03-02"),
    Document("herald", [FIFTEEN, "Schools stayed closed.", HOURS_AGAIN], {}, "", date="3 March"),
    Document("blog", "My neighbour keeps bees.\n\nThe sirens went on all night.", {}, ""),
]


@pytest.fixture(scope="module")
def model():
    return ctrlsum_plugin.load()


def test_a_statement_stands_once_and_two_figures_both_stand(model):
    digest = model.summarize(REPORTS, sentences=100, together=True)
    said = dict(zip(digest.sentences, zip(digest.sources, digest.dates, digest.also_in)))  # noqa: B905
    assert said[TWELVE] == ("wire", "2021-03-02", [])
    assert said[FIFTEEN] == ("herald", "3 March", [])
    (once,) = {HOURS, HOURS_AGAIN} & said.keys()
    assert {said[once][0], *said[once][2]} == {"wire", "herald"}
    assert len(said) == 7


def test_one_figure_is_never_shown_alone(model):
    results = model.stream(REPORTS, sentences=1, about="How many were killed?", together=True)
    first, second = plain_text(results)
    lines = {f"{TWELVE} [wire, 2021-03-02]\n", f"{FIFTEEN} [herald, 3 March]\n"}
    assert {first, second.removeprefix("    another figure: ")} == lines


@pytest.mark.parametrize("seed", range(4))
def test_offsets_count_in_each_source_and_order_changes_nothing(model, seed):
    chance = random.Random(seed)
    options = chance.choice([{"sentences": 2}, {"sentences": 4}, {"words": 30}])
    digest = model.summarize(chance.sample(REPORTS, 3), together=True, **options)
    texts = {report.id: joined(report.text) for report in REPORTS}
    quotes = list(zip(digest.sentences, digest.sources, digest.offsets, strict=True))
    quotes += [(c["text"], c["source"], c["offsets"]) for cs in digest.conflicts for c in cs]
    assert all(texts[source][slice(*span)] == text for text, source, span in quotes)
    assert {*digest.sentences} == {*model.summarize(REPORTS, together=True, **options).sentences}


def test_what_several_sources_say_counts_for_more(model):
    bridge = "The old bridge over the river will close for repairs this summer."
    library = "The town library will open a reading room for children this autumn."
    for common, rare in ((bridge, library), (library, bridge)):
        assert model.summarize([rare, common, common], sentences=1, together=True).text == common


def test_position_is_the_opening_of_any_source(model):
    filler = ["Yes.", "No.", "Well.", "Fine.", "Good."]
    digest = model.summarize([filler, [TWELVE, HOURS]], "position", 2, together=True)
    assert (digest.sentences, digest.indices, digest.notes) == ([TWELVE, HOURS], [0, 1], [])


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        (HOURS, HOURS_AGAIN, "confirmations"),
        ("Twelve people died in the fire.", "12 people died in the fire.", "confirmations"),
        ("The fire killed 12 people in Harwick.", "The fire killed people in Harwick.", "repeats"),
        ("The fire killed 12 people.", "The fire killed 120 people.", "conflicts"),
        ("Damage is put at $4 million.", "Insurers put the damage at $6.5 million.", "conflicts"),
        ("He was fined $5 million.", "He was fined €5 million.", "conflicts"),
        ("He was jailed for 6 years.", "He was jailed for 6 months on Friday.", "conflicts"),
        ("The train derailed at 4:30.", "The train derailed at 6:15, police said.", "conflicts"),
        ("It killed 12 and injured 40.", "It killed 40 and injured 12.", "conflicts"),
        ("The plant opened in 1998.", "The plant opened in 2001.", "conflicts"),
        ("The fire killed 12 people.", "About 300 residents fled from the fire.", ""),
        ("Profit rose by 5% last year.", "Last year, profit fell by 5%.", ""),
        ("The water is safe to drink.", "The water is not safe to drink.", ""),
        ("The court upheld the ban on Monday.", "The court lifted the ban on Monday.", ""),
        ("Parsers use rules (Brandt, 1997).", "Parsers use rules (Okafor, 2003).", ""),
        ("При пожаре погибли 12 человек.", "В пожаре погибли 15 человек.", "conflicts"),
        ("При пожаре на складе погибли люди.", "Библиотека откроет новый читальный зал.", ""),
    ],
)  # fmt: skip
def test_how_two_sentences_relate(model, one, other, relation):
    statements = [Statement(text, (0, 0), Document("", text, {}, "")) for text in (one, other)]
    matches = SourceComparison(statements, model._encoder).matches(0)
    assert " ".join(name for name, found in matches._asdict().items() if found) == relation


@pytest.mark.parametrize(
    "texts",
    [
        ["A court convicted the banker on Tuesday.", "A court acquitted the banker at a hearing."],
        ["The minister resigned on Monday.", "The minister refused to resign on Monday."],
        ["Arsenal beat Chelsea on Sunday.", "Chelsea beat Arsenal on Sunday."],
        ["Le ministre a démissionné lundi soir.", "Le ministre n'a pas démissionné lundi soir."],
        ["仓库火灾造成十二人死亡。", "仓库火灾造成三十人死亡。"],
    ],
)
def test_a_contradiction_is_neither_dropped_nor_named_as_agreeing(model, texts):
    digest = model.summarize(texts, together=True)
    assert (sorted(digest.sentences), digest.also_in) == (sorted(texts), [[], []])


def test_a_paraphrase_comes_last(model):
    texts = [TWELVE, "Twelve people died in a blaze at a Harwick chemical warehouse.", "It rained."]
    assert "It rained." in model.summarize(texts, sentences=2, together=True).sentences


@pytest.mark.parametrize(
    ("name", "text", "date"),
    [
        ("a", "HARWICK, 2 March 2021 (Wire) - A fire broke out.", "2 March 2021"),
        ("a", "A fire\nPublished: March 2, 2021 at 9:30 am\nIt broke out.", "March 2, 2021"),
        ("a", "Lyon, le 3 mars 2021\nUn incendie.", "3 mars 2021"),
        ("2020-01-01/fire-2021-03-04.txt", "A fire broke out.", "2021-03-04"),
        ("a", "On 2 March 1911 the mill burnt down.\nMay 5, 1912 saw it reopen.", ""),
    ],
)
def test_a_source_is_dated_by_its_dateline_or_its_name(name, text, date):
    assert joining.date_of(Document(name, text, {}, "")) == date


def test_a_written_sentence_gets_the_source_of_its_evidence():
    digest = joining.join(REPORTS)
    start = digest.text.index(FIFTEEN)
    support = {"score": 0.9, "offsets": [[start, start + len(FIFTEEN)]], "missing": []}
    written = Summary(["The Harwick warehouse fire killed 15."], support={"summary": [support]})
    found = by_source(digest, with_sources(digest, written))
    assert (found.sources, found.dates) == (["herald"], ["3 March"])
    assert [each["text"] for each in found.conflicts[0]] == [TWELVE]
    assert found.support["summary"][0]["offsets"] == [[0, len(FIFTEEN)]]
    assert found.support["summary"][0]["sources"] == ["herald"]


def test_sources_with_no_text_are_named(model):
    assert model.summarize([], together=True).sentences == []
    assert model.summarize(["", " "], together=True).sources == []
    digest = model.summarize([" ", HOURS], together=True)
    assert (digest.sources, digest.notes) == (["1"], ["0: the document has no text"])


def test_what_cannot_be_done_is_refused(model, monkeypatch):
    with pytest.raises(InputError, match="no sections"):
        model.summarize(REPORTS, together=True, per_section=True)
    monkeypatch.setattr(joining, "MAX_CHARACTERS", 200)
    with pytest.raises(InputError, match="past its limit of 200"):
        model.summarize(REPORTS, together=True)


def test_the_command_writes_one_record_or_none(tmp_path):
    records = [{"id": "a", "text": TWELVE, "date": "2021-03-02"}, {"id": "b", "text": FIFTEEN}]
    corpus = write_jsonl(tmp_path / "c.jsonl", records)
    (record,) = run(f"ctrlsum summarize {corpus} --together --format jsonl").json_lines()
    assert record["id"] == "digest"
    assert dict(zip(record["sources"], record["dates"], strict=True)) == {
        "a": "2021-03-02",
        "b": None,
    }
    corpus.write_text(corpus.read_text() + json.dumps({"text": 3}) + "\n")
    assert "c.jsonl:3" in refusal(f"ctrlsum summarize {corpus} --together")
