import json
import runpy
import sys

import pytest

from commands import ROOT, write_jsonl
from ctrlsum_plugin.extraction.store import ExtractiveFolder


@pytest.fixture
def script(monkeypatch, capsys):
    def printed_lines(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples/experiments" / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return printed_lines


ARTICLES = [
    {"id": name, "text": f"{name} one.\n\n{name} two.\n\n{name} three.", "category": category}
    | {"headline": f"{name} news", "summary": f"All about {name}"}
    for name, category in [("ferry", "sea"), ("tide", "sea"), ("bank", "money"), ("goal", "sport")]
]


def test_two_stories_take_turns_and_are_of_different_categories(tmp_path, script):
    printed = script("two_stories.py", write_jsonl(tmp_path / "a.jsonl", ARTICLES))
    documents = list(map(json.loads, printed))
    pairs = [document["id"].split("+") for document in documents]
    assert list(map(set, pairs)) == [{"tide", "bank"}, {"ferry", "goal"}]
    for (a, b), document in zip(pairs, documents, strict=True):
        assert document["text"] == f"{a} one.\n\n{b} one.\n\n{a} two.\n\n{b} two."
        targets = {name: document[name] for name in ("category", "headline", "summary")}
        assert sum(targets.items() <= story.items() for story in document["stories"]) == 1


def test_which_story_by_hand(tmp_path, script):
    corpus = write_jsonl(tmp_path / "c.jsonl", [{"stories": [ARTICLES[0], ARTICLES[2]]}] * 4)
    outputs = [
        {"category": category, "headline": f"{name} news", "summary": ["All about ferry"]}
        for category, name in [
            ("sea", "ferry"),
            ("money", "ferry"),
            ("sea", "bank"),
            ("x", "ferry"),
        ]
    ]
    header, _, row = script("which_story.py", corpus, write_jsonl(tmp_path / "m.jsonl", outputs))
    cells = dict(zip(header.split(" | "), row.split(" | "), strict=True))
    assert cells["Different stories"] == "50.0 (50.0)"
    assert cells["Headline and summary differ"] == "25.0 (25.0)"
    assert cells["Not all of one story"] == "75.0 (75.0)"
    # Each headline has both words of one story's, and one of the two of the other's.
    assert cells["Headline R-1"] == "75.0 (75.0)"


@pytest.mark.parametrize(("kind", "category"), [("commonest", "sport"), ("svm", "food")])
def test_openings(tmp_path, script, kind, category):
    labels = {"goal match": "sport", "match won": "sport", "soup recipe": "food"}
    train = [{"text": text, "category": label} for text, label in labels.items()]
    text = "A soup recipe.\n\n" + "stir " * 20
    test = [{"id": "a", "text": text, "headline": "h", "summary": "s", "category": "food"}]
    files = [write_jsonl(tmp_path / f"{i}.jsonl", c) for i, c in enumerate((train, test))]
    (printed,) = script("openings.py", kind, *files)
    assert json.loads(printed) == {
        "id": "a",
        "category": category,
        "headline": "A soup recipe." + " stir" * 13,
        "summary": "A soup recipe.",
    }


def test_the_oracle_keeps_its_length_and_random_picks_vary(script, stories):
    def picks(kind):
        return [json.loads(line)["indices"] for line in script("baselines.py", kind, stories, 2)]

    split = ExtractiveFolder(stories).split("test")
    for index, chosen in enumerate(picks("rouge")):
        sentences, summary = split.texts(index)
        assert [sentences[i] for i in chosen] == summary
    random = picks("random")
    assert {len(set(chosen)) for chosen in random} == {2}
    assert len(set(map(tuple, random))) > 10
