import subprocess
import sys

import pytest

CAT = {"id": "cat", "summary": ["The cat sat.", "It purred."], "headline": "Cat sits"}
DOG = {"id": 7, "summary": "A dog ran."}


@pytest.fixture(autouse=True)
def references(write):
    write("refs", CAT | {"text": "The cat sat. It purred. It slept."}, DOG | {"text": "Dogs run."})


def test_scores_are_means_over_documents_matched_by_id(write, scores):
    write("out", {"id": "7", "summary": ["a dog"]}, {"id": "cat", "summary": CAT["summary"]})
    results = scores("--references refs ./out")
    assert list(results) == ["./out"]
    summary = results["./out"]["summary"]
    # "a dog" against "a dog ran": precision 1; recall 2/3 of the words, 1/2 of the pairs.
    assert summary["rouge1"] == summary["rougeL"] == pytest.approx((100 + 80) / 2)
    assert summary["rouge2"] == pytest.approx((100 + 200 / 3) / 2)
    assert (summary["words"], summary["references"]["words"]) == (3.5, 4)


@pytest.mark.parametrize("empty", ["", [], [" "], None])
def test_an_empty_output_scores_zero(write, scores, empty):
    write("out", CAT, {"id": 7, "summary": empty})
    assert scores("--references refs out")["out"]["summary"]["rouge1"] == 50


def test_a_document_with_no_reference_is_left_out_and_counted(write, scores, printed):
    write("out", CAT, DOG | {"headline": "Dog runs"})
    headline = scores("--references refs out --metrics all")["out"]["headline"]
    assert (headline["rouge1"], headline["chrf"]) == (100, 100)
    assert headline["intervals"]["rouge1"] == [100, 100]
    assert (headline["documents"], headline["without_reference"]) == (1, 1)
    assert "headline: 1 scored, 1 left out" in printed("--references refs out")


def test_named_systems_join_files_and_are_tested_against_the_first(write, scores):
    write("lr=1,a", {"id": "cat", "summary": "cat"}, {"id": 7, "summary": "dog"})
    write("heads", {"id": "cat", "headline": "Cat"}, {"id": 7, "headline": ""})
    write("sums", {"id": "cat", "summary": "cat"}, {"id": 7, "summary": "dog"})
    results = scores("--references refs lr=1,a both=heads,sums again=lr=1,a")
    assert list(results) == ["lr=1,a", "both", "again"]
    assert "p_values" not in results["lr=1,a"]["summary"]
    assert results["both"]["baseline"] == "lr=1,a"
    assert results["both"]["summary"]["p_values"]["rouge1"] == 1
    assert "p_values" not in results["both"]["headline"]


def test_a_category_spelled_another_way_is_wrong_with_a_warning(write, scores, caplog):
    write("refs", {"category": "sport"}, {"category": 3})
    write("out", {"id": 1, "category": "3"}, {"id": 0, "category": "Sport"})
    assert scores("--references refs out")["out"]["category"]["accuracy"] == 50
    assert "out:2: no reference has the category 'Sport'" in caplog.text


def test_sentences_on_one_line_get_a_warning_with_both_figures_or_are_split(write, scores, caplog):
    write("refs", {"id": 0, "summary": "The bridge closed on Monday. Buses took a longer road."})
    write("out", {"id": 0, "summary": "Buses took a longer road. The bridge closed on Monday."})
    split = scores("--references refs out --split-sentences")["out"]
    assert split["summary"]["rougeL"] == 100 and "split-sentences" in split["signature"]
    assert scores("--references refs refs")["refs"]["summary"]["rougeL"] == 100
    assert not caplog.text
    assert scores("--references refs out")["out"]["summary"]["rougeL"] == 50
    assert "summary: some lines hold several sentences" in caplog.text
    assert "it is 50.00, but 100.00 with" in caplog.text


def test_a_headline_is_never_split(write, scores):
    write("refs", {"id": 0, "headline": "Bridge shut. Buses late."})
    write("out", {"id": 0, "headline": "Buses late. Bridge shut."})
    assert scores("--references refs out --split-sentences")["out"]["headline"]["rougeL"] == 50


def test_what_summarize_adds_to_its_outputs_changes_no_figure(write, scores):
    picked = CAT | {"indices": [0, 1]}, {"id": 7, "summary": ["Dogs run."], "indices": [0]}
    places = {"offsets": [[0, 12]], "pages": [1], "times": [[0.5, 2]], "speakers": ["Ann", None]}
    write("plain", *picked)
    write("more", *(line | places | {"sections": ["Pets"], "notes": ["x"]} for line in picked))
    assert scores("--references refs it=more") == scores("--references refs it=plain")


def test_metrics_can_be_chosen(write, scores):
    write("out", CAT, DOG)
    result = scores("--references refs out --metrics rouge --seed 5 --samples 20")["out"]
    assert list(result["summary"]["intervals"]) == ["rouge1", "rouge2", "rougeL"]
    assert result["signature"].endswith("|bootstrap:1000|randomization:20|seed:5")


@pytest.mark.parametrize(
    ("lines", "start"),
    [
        ([CAT], "out: id '7' of refs:2 is missing (1 of 2 are)"),
        ([CAT, DOG, DOG], "out:3: id '7' is repeated (first at out:2)"),
        ([CAT, DOG | {"id": "cow"}], "out:2: id 'cow' is not in refs"),
        ([CAT, {"summary": "x"}], "out:2: no 'id'"),
        ([CAT, {"id": 7}], "out:2: no 'summary'"),
        ([CAT, DOG | {"summary": 3}], "out:2: 'summary' must be a string"),
        ([CAT, '{"id": 7,'], "out:2: not valid JSON"),
        (["", "My outputs", CAT], "out:2: not a JSON object"),
        ([], "out:1: the file is empty"),
        ([{"id": "cat", "output": "x"}, {"id": 7}], "out:1: no output in it"),
        ([{"id": "cat", "category": "x"}, {"id": 7}], "refs: no document has a category"),
        ([CAT | {"indices": [-1]}], "out:1: 'indices' must be a list of whole numbers"),
        ([CAT | {"indices": [True]}], "out:1: 'indices' must be a list of whole numbers"),
        ([CAT | {"indices": [1, 1]}], "out:1: 'indices' names a sentence twice"),
        ([CAT | {"indices": [3]}, DOG], "out:1: index 3 is past the 3 sentences at refs:1"),
        ([CAT | {"indices": [0, 1]}, DOG], "out:2: no 'indices'"),
    ],
)
def test_bad_outputs_are_refused(write, refusal, lines, start):
    write("out", *lines)
    assert refusal("--references refs out").startswith(start)


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("out", "nothing to score against"),
        ("--references twice out", "twice:2: id '7' is repeated (first at twice:1)"),
        ("--references refs out out", "out: names two systems"),
        ("--references refs a=out,out", "out: system 'a' already has a headline"),
        ("--references refs a=out,gone", "gone: No such file"),
        ("--data gone out", "gone: no such folder"),
    ],
)
def test_bad_arguments_are_refused(write, refusal, arguments, start):
    write("out", CAT, DOG)
    write("twice", DOG, DOG)
    assert refusal(arguments).startswith(start)


def test_an_unknown_metric_is_refused(printed, capsys):
    with pytest.raises(SystemExit):
        printed("--references refs out --metrics rouge,meteor")
    assert "unknown metric 'meteor'" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "scipy", "sklearn", "matplotlib", "torch"}),
        (["--references", "refs", "refs"], {"matplotlib", "sacrebleu", "torch", "fairseq"}),
    ],
)
def test_heavy_libraries_stay_unimported(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "ctrlsum_plugin", "evaluate", *arguments]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert "argparse" in imported and not imported & unwanted
