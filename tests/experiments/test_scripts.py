import json
import runpy
import sys

import pytest
from choice import PROXIES, ROUGES, choose

from commands import ROOT, write_jsonl
from ctrlsum_plugin.extraction.store import ExtractiveFolder


@pytest.fixture
def script(monkeypatch, capsys):
    def printed_lines(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples/experiments" / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return printed_lines


def system(proxies=50.0, headline=30.0, summary=40.0):
    return {
        "consistency_proxies": dict.fromkeys(PROXIES, proxies),
        "headline": dict.fromkeys(ROUGES, headline),
        "summary": dict.fromkeys(ROUGES, summary),
    }


def test_the_largest_gain_within_the_tolerance_wins():
    candidates = {"free": system(51), "cheap": system(52, 29.8), "costly": system(60, 29)}
    chosen = choose({"schedule": system(), **candidates})
    assert chosen == ("cheap", 2, pytest.approx(0.2))
    assert chosen.qualifies


def test_a_better_headline_does_not_pay_for_a_worse_summary():
    scores = {"schedule": system(), "lopsided": system(55, 35, 39), "even": system(51)}
    assert choose(scores).name == "even"


def test_with_no_gain_or_too_high_a_cost_the_choice_is_marked_as_a_stand_in():
    candidates = {"no gain": system(50), "costly": system(53, 29), "costlier": system(60, 28)}
    chosen = choose({"schedule": system(), **candidates})
    assert chosen.name == "costly"
    assert not chosen.qualifies


def test_the_choice_is_printed_as_a_setting_for_make(tmp_path, script):
    (tmp_path / "search.json").write_text(json.dumps({"schedule": system(), "a-2": system(52, 29)}))
    assert script("choice.py", tmp_path / "search.json") == [
        "a-2: gain +2.00, cost +1.00, does not qualify",
        "CHOSEN=a-2",
    ]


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
