import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.evaluation.inputs.picks import find_picks

SENTENCE = st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=3).map(" ".join)
TEN = [f"Line {n} is here." for n in range(10)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(SENTENCE, st.booleans()), max_size=8))
def test_found_picks_spell_the_summary_in_document_order(document):
    sentences = [text for text, _ in document]
    summary = " ".join(text for text, picked in document if picked)
    picks = find_picks(summary, sentences)
    assert " ".join(sentences[index] for index in picks) == summary
    assert picks == sorted(set(picks))


@pytest.mark.parametrize(
    ("summary", "picks"),
    [("B. A.", [1, 2]), (["C.", "A.", "A."], [3, 0, 2]), ("C.\nB.", [3, 1]), ("A. D.", None)],
)
def test_repeated_and_reordered_sentences(summary, picks):
    assert find_picks(summary, ["A.", "B.", "A.", "C."]) == picks


@pytest.mark.parametrize("text", [TEN, " ".join(TEN)])
@pytest.mark.parametrize("output", [{"indices": [0, 3, 9]}, {"summary": [TEN[0], TEN[3], TEN[9]]}])
def test_positions_need_no_folder_and_no_reference(write, scores, text, output):
    write("refs", {"text": text})
    write("out", {"id": 0} | output)
    selection = scores("--references refs out")["out"]["selection"]
    assert (selection["mean_index"], selection["mean_depth"]) == (4, 40)
    thirds = [100 / 3 * (n in (0, 3, 9)) for n in range(31)]
    assert selection["by_index"] == pytest.approx(thirds)
    assert selection["by_tenth"] == pytest.approx(thirds[:10])
    assert "adherence_position" not in selection


def test_references_without_text_give_only_absolute_positions(write, scores):
    write("refs", {"summary": "A."})
    write("out", {"id": 0, "summary": ["A.", "B."], "indices": [0, 50]})
    selection = scores("--references refs out")["out"]["selection"]
    assert selection["by_index"] == [50, *[0] * 29, 50]
    assert not {"mean_depth", "by_tenth"} & selection.keys()


def test_an_abstractive_system_has_no_selection(write, scores):
    write("refs", *[{"text": TEN, "summary": "Lines."}] * 2)
    write("out", {"id": 0, "summary": TEN[0]}, {"id": 1, "summary": "Lines are here."})
    assert "selection" not in scores("--references refs out")["out"]


def test_indices_counted_from_one_get_a_warning(write, scores, caplog):
    write("refs", {"text": TEN, "summary": "Lines."})
    write("out", {"id": 0, "summary": TEN[:2], "indices": [1, 2]})
    scores("--references refs out")
    assert "out:1: 'indices' names sentences that are not in 'summary'" in caplog.text


@pytest.mark.usefixtures("extractive_folder")
@pytest.mark.parametrize(
    ("picks", "k", "bits", "members"),
    [
        ([0, 1, 2], 2, [1, 0, 1], [2, 1, 3]),
        ([0, 1, 2], 1, [0, 0, 1], [1, 1, 3]),
        ([2, 4, 5], 2, [0, 1, 0], [1, 2, 1]),
        ([2, 4], 2, [1, 1, 1], [1, 1, 1]),
    ],
)
def test_adherence_is_the_share_of_summaries_that_meet_a_bit(
    write, scores, picks, k, bits, members
):
    # The two inner sentences, 1 and 2, are the most central. The empty summary meets no bit.
    write("out", {"id": "a", "indices": picks}, {"id": "b", "indices": []})
    result = scores(f"--data ext --split valid --sentences {k} out")["out"]
    names = ["importance", "diversity", "position"]
    assert [result["selection"][f"adherence_{name}"] for name in names] == [50 * b for b in bits]
    shares = [result["selection"][f"share_{name}"] for name in names]
    assert shares == pytest.approx(100 * np.array(members) / len(picks))
    assert f"|k:{k}|" in result["signature"]
