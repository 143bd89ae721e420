"""What stands around a generator, shown with one whose candidates are known."""

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ARTICLE, COST, DEFAULTS, HEADLINE, VOTE, writer_of

import ctrlsum_plugin
import toys
from ctrlsum_plugin import InputError
from ctrlsum_plugin.cli.main import main
from ctrlsum_plugin.core.document import Document, Marked
from ctrlsum_plugin.generation.search import Candidate
from ctrlsum_plugin.inference.writing.lengths import whole_phrase
from ctrlsum_plugin.inference.writing.options import InferenceDefaults
from ctrlsum_plugin.storage.model_folder import BUNDLED, model_path
from ctrlsum_plugin.text.sentences import split_sentences


def echo(source):
    return [split_sentences(source)]


def report(sentences):
    """Each sentence has words of its own, and its number."""
    words = toys.WORDS
    return " ".join(
        f"Item {n} {' '.join(words[(n * (k + 3) + k * k) % len(words)] for k in range(10))}."
        for n in range(sentences)
    )


def test_the_brief_is_the_selectors_pick_and_each_sentence_has_its_evidence():
    writer = writer_of(replace(DEFAULTS, brief_words=120))
    writer.summarize(ARTICLE, consistent=False)
    assert writer.backend.calls[0][0] == [ctrlsum_plugin.load().summarize(ARTICLE, words=120).text]
    result = writer_of().summarize(ARTICLE)
    assert (result.headline, result.sentences, result.notes) == (HEADLINE, [COST, VOTE], [])
    assert result.category_probability == pytest.approx(math.exp(-0.01))
    evidence = [[ARTICLE[a:b] for a, b in one["offsets"]] for one in result.support["summary"]]
    assert evidence == [[COST], [VOTE]]


def test_a_code_and_a_topic_reach_the_selector():
    class Selector:
        def summarize(self, document, **options):
            self.options = options
            return ctrlsum_plugin.Summary([VOTE], notes=["off topic"])

    writer = replace(writer_of(summary=echo, headline=[VOTE[:-1]]), selector=Selector())
    result = writer.summarize(ARTICLE, control="0,1,1", about="the vote")
    assert (result.sentences, result.notes) == ([VOTE], ["off topic"])
    assert {"control": "diversity,position", "about": "the vote"}.items() <= (
        writer.selector.options.items()
    )


def test_a_long_document_is_covered_whole_at_a_bounded_cost():
    writer = writer_of(summary=echo)
    result = writer.summarize(report(1000), consistent=False)
    read = [text for texts, _ in writer.backend.calls for text in texts]
    assert sum(len(text.split()) for text in read) <= 3 * DEFAULTS.brief_words
    numbers = [int(sentence.split()[1]) for sentence in result.sentences]
    assert numbers == sorted(numbers) and numbers[0] < 333 and numbers[-1] > 500
    assert sum("headline" in searches for _, searches in writer.backend.calls) == 1


def test_batches_are_sorted_by_length_and_results_are_not():
    writer = writer_of(InferenceDefaults(), batch_size=2, headline=lambda source: [source])
    texts = ["a b c d", "a", "a b c", "a b"]
    assert [one.headline for one in writer.summarize(texts)] == texts
    assert [batch for batch, _ in writer.backend.calls] == [["a", "a b"], ["a b c", "a b c d"]]


@given(st.integers(1, 230))
def test_a_summary_is_whole_sentences_within_its_words(words):
    result = writer_of(summary=echo).summarize(ARTICLE, words=words, consistent=False)
    assert result.sentences and set(result.sentences) <= set(split_sentences(ARTICLE))
    is_over = len(result.text.split()) > words
    assert is_over == any("longer" in note for note in result.notes)
    assert not is_over or len(result.sentences) == 1


def test_sentences_and_ratio_set_the_length_too():
    assert writer_of().summarize(ARTICLE, sentences=1).sentences == [COST]
    assert writer_of().summarize(ARTICLE, ratio=0.1).sentences == [COST]


def test_what_the_search_stopped_is_not_printed():
    stopped = Candidate([COST, "The county will vote in"], -0.1, [-0.1] * 101)
    assert writer_of(summary=[stopped]).summarize(ARTICLE).sentences == [COST]
    result = writer_of(summary=[stopped._replace(text=["The county will"])]).summarize(ARTICLE)
    assert result.sentences[0] in ARTICLE and result.sentences[0].endswith(".")
    assert "own words" in result.notes[0]


@pytest.mark.parametrize(
    ("text", "words", "is_unfinished", "wanted"),
    [
        ("Town stays dry in the storm", 5, False, "Town stays dry in the storm"),
        ("Town stays dry after its marsh breaks the highest waves", 4, False, "Town stays dry"),
        ("Town stays dry, and the marsh is praised by all", 3, False, "Town stays dry"),
        (
            "Mayor says 'we won, at last' as the tide falls back",
            4,
            False,
            "Mayor says 'we won, at last'",
        ),
        ("Town stays dry in the", 5, True, "Town stays dry"),
        ("The highest ever spring", 4, True, ""),
    ],
)
def test_a_headline_ends_on_a_whole_phrase(text, words, is_unfinished, wanted):
    assert whole_phrase(text, words, is_unfinished) == wanted


def test_a_headline_that_repeats_itself_loses():
    twice = HEADLINE.replace("The marsh", "Saltwick Saltwick")
    result = writer_of(headline=[twice, HEADLINE]).summarize(ARTICLE, consistent=False)
    assert result.headline == HEADLINE


def test_nothing_is_written_for_an_empty_text_and_a_short_one_comes_back():
    writer = writer_of()
    for empty in writer.summarize(["", " \n"]):
        assert (empty.category, empty.headline, empty.sentences) == ("", "", [])
        assert (empty.category_probability, empty.notes) == (None, ["the document has no text"])
    assert writer.backend.calls == []
    short = writer.summarize("It rained. We stayed in.")
    assert (short.headline, short.text) == ("It rained. We stayed in", "It rained. We stayed in.")
    assert ["too short" in note for note in short.notes] == [True]
    assert [(one["score"], one["stand_in"]) for one in short.support["summary"]] == [(1, True)] * 2
    assert writer.summarize("...").sentences == ["..."]


def test_a_text_no_longer_than_a_headline_is_its_own_whatever_the_summarys_length():
    writer = writer_of(headline=["It rained a lot"], summary=echo)
    assert writer.summarize("It rained. We left.", ratio=0.1).headline == "It rained. We left"


def test_a_short_transcript_keeps_its_speakers_and_every_turn():
    turns = (Marked(5, 9, "Ann"), Marked(15, 18, "Bob"), Marked(24, 28, "Ann"))
    talk = Document("", "Ann: Yes.\nBob: No.\nAnn: Yes.", {}, "", speakers=turns)
    result = writer_of().summarize(talk)
    assert (result.sentences, result.speakers) == (["Yes.", "No.", "Yes."], ["Ann", "Bob", "Ann"])


@pytest.mark.parametrize("length", [{}, {"words": 14}, {"sentences": 1}])
def test_a_short_text_comes_back_without_its_caption(length):
    document = Document("", f"{COST}\n\n{VOTE}", {}, "", kinds=(Marked(0, len(COST), "caption"),))
    result = writer_of().summarize(document, **length)
    assert result.sentences == [VOTE] and "too short" in result.notes[0]


def test_the_bundled_adapters_are_under_15_mb():
    assert 0 < sum(path.stat().st_size for path in (BUNDLED / "writer").iterdir()) < 15_000_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 0}, "--beam must be 1 or more"),
        ({"headline_words": 0}, "--headline-words must be 1 or more"),
        ({"words": 5, "ratio": 0.5}, "only one of"),
        ({"per_section": True}, "takes no per_section"),
        ({"about": "birds"}, "export it with --brief-words"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        writer_of(InferenceDefaults()).summarize(ARTICLE, **options)


def test_a_selector_refuses_a_generators_options():
    with pytest.raises(InputError, match="takes no beam"):
        ctrlsum_plugin.load().summarize(ARTICLE, beam=2)


def test_a_folder_called_writer_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert model_path("writer") == BUNDLED / "writer"
    (tmp_path / "writer").mkdir()
    (tmp_path / "writer/ctrlsum.json").touch()
    assert model_path("writer").resolve() == tmp_path / "writer"


def test_per_section_is_refused_before_the_backbone_is_fetched(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(ARTICLE, encoding="utf-8")
    monkeypatch.setattr("ctrlsum_plugin.cli.summarize.load", None)
    arguments = ["summarize", str(tmp_path / "a.txt"), "--model", "writer", "--per-section"]
    with pytest.raises(SystemExit, match="takes no per_section"):
        main(arguments)
