"""A folder of plain `fairseq-preprocess`: its long sources, and the words that it has lost."""

import pytest

import toys
from commands import run

pytestmark = pytest.mark.fairseq
TEST = toys.VISITS["test"]


def test_sources_are_cut_and_no_score_is_against_unk(tmp_path):
    for split, visits in toys.VISITS.items():
        (tmp_path / f"{split}.src").write_text("".join(f"{v['text']}\n" for v in visits[:20]))
        (tmp_path / f"{split}.tgt").write_text("".join(f"{v['headline']}\n" for v in visits[:20]))
    data, splits = tmp_path / "d", " ".join(f"--{s}pref {tmp_path}/{s}" for s in toys.VISITS)
    run(f"fairseq-preprocess -s src -t tgt {splits} --destdir {data}")
    # With the original gone, validation has a loss but no ROUGE.
    (tmp_path / "valid.tgt").write_text("other words\n" * 20)
    flags = f"{toys.WRITER} --max-update 1 --max-text-tokens 5 --save-dir {tmp_path}"
    trained = run(f"fairseq-train {data} {flags}")
    (valid,) = trained.logged("valid")
    assert "summary_loss" in valid and "summary_rouge1" not in valid
    assert f"to {data}/valid.src-tgt.tgt" in trained.out + trained.err
    flags = f"--task multitask_summarization --path {tmp_path}/checkpoint_last.pt --max-len-b 3"
    found = run(f"fairseq-generate {data} {flags} --num-workers 0")
    assert found.lines("T") == {i: visit["headline"] for i, visit in enumerate(TEST)}
    assert {len(line.split()) for line in found.lines("S").values()} == {5}
    unscored = run(f"fairseq-generate {data} {flags} --num-workers 0 --gen-subset valid")
    assert len(unscored.lines("D")) == 20 and not unscored.lines("T")
    assert "Generate valid with" not in unscored.out
