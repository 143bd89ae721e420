"""`ctrlsum check`, and `ctrlsum evaluate --metrics support`."""

import io
import json
import subprocess
import sys

import pytest

from commands import ROOT, write_jsonl
from ctrlsum_plugin.cli.main import main
from ctrlsum_plugin.evaluation.inputs.plain_summary import read_plain_summary

RAIN, WIN = "Rain kept the ferries in port.", "Harwick won by forty points."
SOURCES = [
    {"id": "a", "text": f"{RAIN} {WIN}", "summary": RAIN},
    {"id": 7, "text": [WIN, RAIN], "summary": RAIN},
]
OUTPUTS = [
    {"id": "7", "headline": RAIN, "summary": [RAIN, "Owls hoot."]},
    {"id": "a", "headline": WIN, "summary": f"{RAIN} Harwick won by 50 points."},
]


@pytest.fixture
def ctrlsum(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "sources.jsonl", SOURCES)

    def call(command, outputs=OUTPUTS):
        write_jsonl(tmp_path / "out.jsonl", outputs)
        main([*command.split(), "out.jsonl"])
        return capsys.readouterr().out

    return call


def test_a_line_for_each_output_in_its_order(ctrlsum):
    lines = ctrlsum("check --sources sources.jsonl --format jsonl").splitlines()
    first, second = map(json.loads, lines)
    copied = {"score": 1, "offsets": [[29, 59]], "missing": []}
    nothing = {"score": 0, "offsets": [], "missing": []}
    support = {"summary": [copied, nothing], "headline": copied | {"agreement": 1}}
    assert first == {"id": "7", "support": support}
    assert [each["missing"] for each in second["support"]["summary"]] == [[], ["50"]]


def test_the_text_shows_what_is_weak_and_why(ctrlsum):
    report = ctrlsum("check --sources sources.jsonl")
    assert f"==> 7 <==\n1.00       headline: {RAIN}\n" in report
    assert "0.00 WEAK  Owls hoot.\n" in report
    lines = [line.strip() for line in report.splitlines()]
    assert lines[-5][5:] == "WEAK  Harwick won by 50 points."
    assert lines[-4:] == ["not in the source: 50", f"> {WIN}", "", "weak: 2 of 6"]


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (
            [OUTPUTS[0], *({"id": i, "summary": ""} for i in "xy")],
            r"jsonl:2: .*'x', 'y'.*output: 'a'",
        ),
        (OUTPUTS[:1], r"with no output: 'a'"),
        (OUTPUTS + OUTPUTS[:1], r"jsonl:3: id '7' is repeated"),
        ([{"id": "a", "abstract": RAIN}], r"jsonl:1: no 'summary' and no 'headline'"),
        ([], r"holds no outputs"),
    ],
)
def test_outputs_that_do_not_match_are_named(ctrlsum, capsys, outputs, message):
    with pytest.raises(SystemExit, match=message):
        ctrlsum("check --sources sources.jsonl", outputs)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        (
            "Here is a summary:\n\n- It rained\n- We **won**. All cheered.",
            ["It rained", "We won.", "All cheered."],
        ),
        ("Sure! Here's a summary of the report in 50 words: It rained.", ["It rained."]),
        (
            "**Key points**\n1. It rained [1].\n2) We won\n\nLet me know if you need more!",
            ["It rained.", "We won"],
        ),
        ("• It rained\n• We won\n    by 5 points", ["It rained", "We won by 5 points"]),
        (
            "It rained on the\nwhole town.\nWe won\nAll cheered",
            ["It rained on the whole town.", "We won", "All cheered"],
        ),
        (
            "## Results\nSales rose 5% for two reasons:\n* rain",
            ["Sales rose 5% for two reasons:", "rain"],
        ),
        (
            "The summary judgment was granted.\n\n> 5 died.",
            ["The summary judgment was granted.", "> 5 died."],
        ),
        ("```\n-5 degrees was the low.\n```", ["-5 degrees was the low."]),
        ("| Plan | Price |\n|---|---|\n| Basic | $5 |", ["Plan: Basic; Price: $5"]),
        ("| Mayor jailed | 5 years |\n|---|---|", ["Mayor jailed; 5 years"]),
        ("a | b\n--|--\n1 | 2 | Mayor jailed\n| 3 |", ["a: 1; b: 2; Mayor jailed", "a: 3"]),
        ("```The mayor fled```\n\n```text\r\nWe won\r\n```\r\n", ["The mayor fled", "We won"]),
        ("If you have any questions, feel free to ask! Feel free to ask.", []),
        ("If you miss a payment, the lease ends.", ["If you miss a payment, the lease ends."]),
        ("Here is a summary: The report is short.", ["The report is short."]),
        ("# Summary\n## Key findings\n**Next steps:**", []),
    ],
)
def test_the_claims_of_a_plain_summary(text, claims):
    assert read_plain_summary(text, "").claims == claims


@pytest.mark.parametrize(
    "frame",
    [
        "## {}",
        "**{}**",
        "{}:",
        "Here is a summary of the report on how {}:",
        "Summary of why {}",
        "Let me know if you want more on how {}.",
        "I hope this helps, now that {}!",
    ],
)
def test_no_frame_hides_a_claim(frame):
    (claim,) = read_plain_summary(frame.format("Harwick lost"), "").claims
    assert "Harwick lost" in claim


def test_a_plain_summary_and_the_exit_status(tmp_path, monkeypatch, capsys, caplog):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.txt").write_text(f"{RAIN} {WIN}")
    (tmp_path / "good.md").write_text(f"# {WIN}\r\nSummary:\r\n- {RAIN}\r\n", encoding="utf-8-sig")
    main(["check", "--sources", "report.txt", "good.md", "--fail-on-weak"])
    assert f"headline: {WIN}" in capsys.readouterr().out and "'Summary:'" in caplog.text
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Harwick won by 50 points.")))
    with pytest.raises(SystemExit) as exit:
        main(["check", "--sources", "report.txt", "-", "--fail-on-weak"])
    assert exit.value.code == 3 and capsys.readouterr().out.endswith("weak: 1 of 1\n")
    write_jsonl(tmp_path / "two.jsonl", SOURCES)
    with pytest.raises(SystemExit, match="holds several documents"):
        main(["check", "--sources", "two.jsonl", "good.md"])


def test_evaluate_gives_support_only_when_it_is_named(ctrlsum, tmp_path):
    """Copied sentences score 1, and those that share no word with the source 0."""
    other = [
        {"id": "a", "headline": "Owls hoot in Oslo", "summary": ""},
        {"id": "7", "headline": RAIN, "summary": [RAIN, WIN, WIN, "Owls hoot."]},
    ]
    write_jsonl(tmp_path / "other.jsonl", other)
    command = "evaluate --references sources.jsonl --format json --samples 200 --metrics"
    assert "support" not in json.loads(ctrlsum(f"{command} all"))["out.jsonl"]
    copies = [{"id": source["id"], "headline": RAIN, "summary": RAIN} for source in SOURCES]
    results = json.loads(ctrlsum(f"{command} support other.jsonl", copies))
    found = results["other.jsonl"]["support"]
    wanted = {"summary_support": 37.5, "summary_weak": 62.5, "summary_missing": 0}
    wanted |= dict.fromkeys(("headline_support", "headline_weak", "headline_missing"), 50)
    wanted |= {"agreement": 50, "disagreement": 50}
    assert {key: found[key] for key in wanted} == wanted
    assert found["intervals"]["summary_support"] == [0, 75]
    # Two of the four ways to swap two documents leave as wide a gap.
    p_values = results["out.jsonl"]["support"]["p_values"]
    assert p_values["summary_support"] == pytest.approx(0.5, abs=0.1)
    report = ctrlsum("evaluate --references sources.jsonl --metrics support")
    assert "headline against the summary, %" in report and "|checker:" in report


def test_evaluate_gives_no_score_for_another_language(ctrlsum, tmp_path):
    text = "Der Zug kam wegen des Regens spät an."
    write_jsonl(tmp_path / "de.jsonl", [{"id": "a", "text": text, "summary": text}])
    command = "evaluate --references de.jsonl --format json --metrics support"
    found = json.loads(ctrlsum(command, [{"id": "a", "summary": "Es kamen 5 Züge."}]))
    assert found["out.jsonl"]["support"]["summary_missing"] == 100
    assert "summary_support" not in found["out.jsonl"]["support"]


def test_support_needs_the_text(ctrlsum, tmp_path):
    write_jsonl(tmp_path / "bare.jsonl", [{"id": each["id"], "summary": RAIN} for each in SOURCES])
    with pytest.raises(SystemExit, match="has no 'text' to check against"):
        ctrlsum("evaluate --references bare.jsonl --metrics support")


@pytest.mark.slow
def test_neither_converting_nor_checking_imports_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("CTRLSUM_CACHE", str(tmp_path))
    program = (
        "import sys, ctrlsum_plugin; ctrlsum_plugin.check('It rained hard.', 'It rained.'); "
        "print(sorted({'onnx', 'torch', 'transformers', 'sklearn', 'nltk'} & set(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT)
    assert printed == "['onnx']\n"
