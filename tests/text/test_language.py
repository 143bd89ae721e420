import json

import pytest

from commands import ROOT
from ctrlsum_plugin import InputError, load
from ctrlsum_plugin.cli.main import main

MODEL = ROOT / "tests/stored/format-1/models/feature_selector"
# English rules, which are wrong for it, cut after the ordinal.
GERMAN = "Die Brücke wird am 3. Oktober eröffnet und ist dann für alle offen."
BY_ENGLISH_RULES = ["Die Brücke wird am 3.", "Oktober eröffnet und ist dann für alle offen."]


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "c.jsonl"
    path.write_text(json.dumps({"text": GERMAN, "language": "de"}))
    return path


def test_in_python():
    model = load(MODEL)
    assert model.summarize(GERMAN).sentences == [GERMAN]
    assert model.summarize(GERMAN, language="en").sentences == BY_ENGLISH_RULES
    with pytest.raises(InputError, match="unknown language 'xx'"):
        model.summarize(GERMAN, language="xx")


def test_summarize(corpus, capsys):
    main(f"summarize {corpus} --model {MODEL} --language en --format jsonl".split())
    assert json.loads(capsys.readouterr().out)["summary"] == BY_ENGLISH_RULES


def test_prepare(corpus, encoder, tmp_path):
    flags = f"--encoder {encoder} --destdir {tmp_path}/data --language en"
    main(f"prepare extractive --test {corpus} {flags}".split())
    assert json.loads((tmp_path / "data/test.jsonl").read_bytes())["text"] == BY_ENGLISH_RULES


@pytest.mark.parametrize("command", ["summarize", "prepare extractive --destdir data --test"])
def test_an_unknown_code_gets_one_line(corpus, command):
    with pytest.raises(SystemExit, match=r"^ctrlsum: error: unknown language 'german'; give .*$"):
        main(f"{command} {corpus} --language german".split())
