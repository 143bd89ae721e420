"""Minutes from end to end, with a tagger that fairseq trains here on a tiny backbone."""

import json
import re
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from nltk.metrics.segmentation import windowdiff

import ctrlsum_plugin
from commands import ROOT, refusal, run
from ctrlsum_plugin import InputError, Summary
from ctrlsum_plugin.checking.folder import open_backbone
from ctrlsum_plugin.inference.conversation import describing
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.inference.minutes.items import Finding
from ctrlsum_plugin.inference.minutes.markdown import markdown
from ctrlsum_plugin.inference.minutes.taker import MinuteTaker
from ctrlsum_plugin.inference.output import json_lines, plain_text
from entailers import save_backbone
from sharing import made_once

RECIPE = ROOT / "examples/minutes"
SUBJECTS = {
    "roof": ["slates", "gutter", "ladder", "chimney"],
    "party": ["cake", "band", "guests", "lanterns"],
    "budget": ["rent", "wages", "savings", "audit"],
}
NAMES = ["Ann", "Bo", "Cy"]
TAGGED = {
    "decision": "We have decided to keep the {}.",
    "commitment": "I will sort out the {} by Friday.",
    "none": "I wonder about the {}.",
}


def meeting(rng, tags=tuple(TAGGED)):
    """Two topics of 12 turns, each with the tag of its words. The second opens with a cue."""
    for topic, subject in enumerate(rng.permutation(list(SUBJECTS))[:2]):
        marked = dict(zip((4, 8), rng.choice(tags, 2), strict=True))
        for turn in range(12):
            tag = marked.get(turn, "none")
            said = TAGGED[tag].format(" and the ".join(rng.choice(SUBJECTS[subject], 2, False)))
            cue = f"The next item is the {subject}." if topic and not turn else ""
            yield NAMES[turn % 3], cue or said, tag


def as_vtt(path, turns):
    cues = (
        f"\n00:{at:02}:00.000 --> 00:{at:02}:30.000\n<v {speaker}>{said}\n"
        for at, (speaker, said, _) in enumerate(turns)
    )
    path.write_text("WEBVTT\n" + "".join(cues), encoding="utf-8")
    return next(ctrlsum_plugin.read(path))


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    def train(root):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(RECIPE)
            import export_tagger
            import prepare_tagger
        identity = {"backbone": str(root / "backbone")}
        identity["fingerprint"] = save_backbone(root / "backbone")
        (root / "backbone.json").write_text(json.dumps(identity))
        backbone, rng, arrays = open_backbone(identity["backbone"]), np.random.default_rng(0), {}
        for number in range(12):
            turns = list(meeting(rng))
            utterances = [Utterance(speaker, said, (0, 0)) for speaker, said, _ in turns]
            tags = {row: tag for row, (_, _, tag) in enumerate(turns)}
            example = prepare_tagger.example(utterances, [12], tags, backbone)
            arrays |= {f"{number}.{name}": array for name, array in example.items()}
        np.savez(root / "train.npz", **arrays)
        run(
            f"fairseq-train {root} --user-dir {RECIPE}/plugin --task minutes_tagging --cpu "
            "--arch minutes_tagger --criterion minutes_tags --optimizer adam --lr 0.1 "
            "--batch-size 12 --max-update 50 --disable-validation --save-interval 50 "
            f"--list-items --num-workers 0 --save-dir {root}"
        )
        export_tagger.main(root / "checkpoint_last.pt", root / "model")
        return root / "model"

    return made_once(tmp_path_factory, "tagger", train)


@pytest.fixture
def model(tagger, monkeypatch):
    """Its writer gives each topic a heading and no sentence, so the source's own stand in."""
    monkeypatch.setattr(MinuteTaker, "_writer", None)
    unwritten = describing.Description("A <heading>", [], [])
    monkeypatch.setattr(describing, "describe", lambda _, spans, *__: [unwritten] * len(spans))
    return ctrlsum_plugin.load(tagger)


@pytest.mark.fairseq
def test_it_learns_topics_decisions_and_actions_and_each_leads_to_its_source(model, tmp_path):
    turns = list(meeting(np.random.default_rng(99), ["none"]))
    turns[4] = "Bo", "We have decided to keep the gutter and the ladder.", ""
    turns[20] = "Cy", "I will sort out the rent and the wages by Friday.", ""
    document = as_vtt(tmp_path / "meeting.vtt", turns)
    (record,) = map(json.loads, json_lines(model.stream(document, minutes=True)))
    places = [(topic["turns"], topic["times"]) for topic in record["topics"]]
    assert places == [([0, 11], [0, 690]), ([12, 23], [720, 1410])]
    (decision,), (action,) = record["decisions"], record["actions"]
    assert (decision["speaker"], decision["turns"], decision["due"]) == ("Bo", [4, 4], None)
    assert (action["speaker"], action["times"], action["due"]) == ("Cy", [1200, 1230], "by Friday")
    assert [document.text[a:b] for a, b in action["offsets"]] == [action["text"]] == [turns[20][1]]
    text = "".join(plain_text(model.stream(document)))
    assert f"## Actions\n\n- **Cy**, by Friday: {turns[20][1]} (0:20:00)\n" in text
    assert "## 2. A \\<heading\\> (0:12:00–0:23:30)\n" in text

    page = "".join(model.page(document))
    assert "A &lt;heading&gt;" in page
    (target,) = re.findall(r'href="#([\w-]+)"><span class="words"><strong>Cy, by Friday', page)
    assert unescape(re.findall(rf'id="{target}"[^>]*>([^<]*)', page)[0]) == turns[20][1]


@pytest.mark.fairseq
def test_minutes_say_so_when_nothing_was_decided(model, tmp_path):
    document = as_vtt(tmp_path / "chat.vtt", meeting(np.random.default_rng(98), ["none"]))
    summary = model.summarize(document)
    assert summary.decisions == summary.actions == []
    assert "## Decisions\n\nNo decision was found.\n" in markdown(summary)
    assert "No decision was found." in "".join(model.page(document))


def test_the_bundled_model_quotes_an_outcome_and_claims_no_decisions_or_actions(monkeypatch):
    sentences = [
        "The open day is planned for a Saturday in June.",
        "The open day costs ten pounds.",
    ]
    support = [{"score": score, "offsets": [[0, 20]], "missing": []} for score in (0.9, 0.1)]
    written = describing.Description("Open day", sentences, support)
    monkeypatch.setattr(MinuteTaker, "_writer", None)
    monkeypatch.setattr(describing, "describe", lambda _, spans, *__: [written] * len(spans))
    document = next(ctrlsum_plugin.read(ROOT / "examples/sample/meeting.vtt"))
    last = utterances_of(document)[-1]

    def findings(_, utterances, __):
        row = len(utterances) - 1
        return [Finding(False, [last.speaker], [row], row, 0.9)]

    monkeypatch.setattr(MinuteTaker, "_findings", findings)
    summary = ctrlsum_plugin.load().summarize(document, minutes=True)
    assert [topic["turns"] for topic in summary.topics] == [[0, 6], [7, 11]]
    assert summary.topics[1]["summary"] == [sentences[0], f"{last.speaker} said: “{last.text}”"]
    assert (summary.decisions, summary.actions) == (None, None)
    assert summary.notes[0].startswith("decisions and actions are not listed")
    assert f"- {sentences[0]} (0:00:02)\n" in markdown(summary)
    assert "Decisions" not in markdown(summary)


def test_another_language_gets_its_own_words_and_no_claim_about_decisions(tmp_path):
    said = [
        ("Ann", "Wir müssen heute über das undichte Dach der Turnhalle sprechen.", ""),
        ("Bo", "Das Dach der Turnhalle wird im Sommer repariert, das ist beschlossen.", ""),
    ]
    as_vtt(tmp_path / "sitzung.vtt", said)
    result = run(f"ctrlsum summarize {tmp_path}/sitzung.vtt --minutes --language de")
    assert all(f"{speaker} said: “{words}”" in result.out for speaker, words, _ in said)
    assert "Decisions" not in result.out
    assert "not in English" in result.err


def test_what_minutes_cannot_honour_is_refused():
    assert "minutes take no words" in refusal("ctrlsum summarize --minutes --words 9", "A: Hi.")
    model = ctrlsum_plugin.load("minutes")
    with pytest.raises(InputError, match="limit of 1,000,000 characters"):
        model.summarize("Ann: Hello there.\n\n" * 60_000)
    assert model.summarize("").topics == []


@given(st.text("ab1 \n\t*_`[]()<>!#&;\\|~-+=.:/", min_size=1).filter(str.strip))
def test_whatever_was_said_stays_text_in_markdown(said):
    place = {"offsets": [], "turns": [], "times": None}
    support = [{"score": 1, "missing": [], **place}]
    topic = {"heading": said, "summary": [said], "support": support, **place}
    item = {"text": said, "speaker": None, "due": None, **place}
    text = markdown(Summary([], topics=[topic], decisions=[item]), said)
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    lines = [block.children for block in blocks if block.type == "inline"]
    assert {token.type for line in lines for token in line} == {"text"}
    said = " ".join(said.split())
    expected = [f"Minutes: {said}", f"1. {said}", said, "Decisions", said]
    assert ["".join(token.content for token in line) for line in lines] == expected


@given(st.sets(st.integers(1, 39), max_size=6), st.sets(st.integers(1, 39), max_size=6))
def test_window_diff_agrees_with_nltk(true, found):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(RECIPE)
        from measure_tagger import window_diff
    one, other = ("".join(str(int(at in cuts)) for at in range(1, 40)) for cuts in (true, found))
    expected = windowdiff(one, other, round(20 / (len(true) + 1)))
    assert window_diff(sorted(true), sorted(found), 40) == pytest.approx(expected)
