"""fairseq's usual options, through its commands, on both generators."""

import json
import math
import re
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import pytest
import torch

import backbones
import toys
from commands import Result, refusal, run, write_jsonl
from ctrlsum_plugin import load
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.store.preprocessors import load_preprocessor
from ctrlsum_plugin.inference.architectures import torch_network
from ctrlsum_plugin.storage.checkpoints import read_checkpoint
from ctrlsum_plugin.storage.model_folder import ModelFolder
from sharing import made_once

pytestmark = pytest.mark.fairseq
TASK = "--task multitask_summarization --num-workers 0"
TUNING = f"{TASK} --criterion consistency_coverage --optimizer adam --batch-size 16 --no-schedule"
TUNING += " --task-weights category=1 --consistency-weight 0 --log-format json"
SCORING = "--score-reference --gen-subset valid --output-field summary"
DETOUR = "went to the went to the went to the"


class Trained(NamedTuple):
    architecture: str
    corpora: dict
    data: Path
    checkpoint: Path
    log: Result
    folder: Path

    def generate(self, flags, path=None, data=None):
        return run(
            f"fairseq-generate {data or self.data} {TASK} --path {path or self.checkpoint} {flags}"
        )

    def tune(self, data, flags, root):
        start = f"--arch {self.architecture} --finetune-from-model {self.folder}"
        log = run(f"fairseq-train {data} {TUNING} {start} {flags} --save-dir {root}")
        return root / "checkpoint_last.pt", log


@pytest.fixture(scope="module", params=["multitask_pointer_generator", "multitask_pretrained"])
def model(request, tmp_path_factory):
    if request.param == "multitask_pretrained":
        _family, _backbone, *parts = request.getfixturevalue("adapted_bart")
        return Trained(request.param, backbones.TRIPS, *parts)
    data, (checkpoint, log) = map(request.getfixturevalue, ("visits", "writer"))
    folder = tmp_path_factory.mktemp("habits") / "model"
    run(f"ctrlsum export {checkpoint} {folder}")
    return Trained(request.param, toys.VISITS, data, checkpoint, log, folder)


@pytest.fixture(scope="module")
def smoothed(tmp_path_factory, model):
    """The model after an epoch more, with labels smoothed by a half."""
    flags = "--label-smoothing 0.5 --lr 1e-2 --max-epoch 1 --log-interval 1"
    name = f"smoothed-{model.architecture}"
    return made_once(tmp_path_factory, name, lambda root: model.tune(model.data, flags, root))


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory, model):
    """A folder prepared --like the model, with other headlines and categories, and no summary."""

    def prepare(root):
        files = ""
        for split, documents in model.corpora.items():
            kinds = ["fun" if doc["category"] == "sport" else "dull" for doc in documents]
            changed = [
                {"text": doc["text"], "headline": DETOUR, "category": kind}
                for doc, kind in zip(documents, kinds, strict=True)
            ]
            files += f" --{split} {write_jsonl(root / split, changed)}"
        flags = f"--like {model.folder} --outputs category,headline --destdir {root}/data"
        run(f"ctrlsum prepare multitask {files} {flags}")
        return root / "data"

    return made_once(tmp_path_factory, f"elsewhere-{model.architecture}", prepare)


def every(result, letter):
    """All of each sample's lines of one letter, less any score."""
    found = {}
    for number, line in re.findall(rf"^{letter}-(\d+)\t(?:\S+\t)?(.*)$", result.out, re.M):
        found.setdefault(int(number), []).append(line)
    return found


def token_probabilities(result):
    lines = sorted(every(result, "P").items())
    return [[2 ** float(score) for score in line.split()] for _, (line,) in lines]


def test_sampling_varies_unless_top_k_or_top_p_narrows_it(model):
    hot = "--sampling --temperature 4 --beam 3 --nbest 3 --max-len-b 15"
    free, top_k, top_p = (
        every(model.generate(f"{hot} {flag}"), "H")
        for flag in ("", "--sampling-topk 1", "--sampling-topp 0.001")
    )
    assert sum(len(set(samples)) == 3 for samples in free.values()) >= 18
    assert top_k == top_p
    wanted = [[document["summary"]] * 3 for document in model.corpora["test"]]
    assert sum(top_k[i] == samples for i, samples in enumerate(wanted)) >= 19


def test_diverse_groups_start_apart_and_keep_true_scores(model):
    flags = "--beam 3 --nbest 3 --diverse-beam-groups 3 --diverse-beam-strength 99 --max-len-b 9"
    result = model.generate(flags)
    assert all(len(set(starts)) == 3 for starts in every(result, "H").values())
    # Plain beams would share the likeliest first token, and these would add up to more than 1.
    for lines in every(result, "P").values():
        assert 0.5 < sum(2 ** float(line.split()[0]) for line in lines) <= 1.001


def test_an_output_starts_with_its_references_prefix(tmp_path, model):
    corpus = write_jsonl(tmp_path / "c", [d | {"summary": DETOUR} for d in model.corpora["test"]])
    run(f"ctrlsum prepare multitask --test {corpus} --like {model.folder} --destdir {tmp_path}/d")
    lines = model.generate("--prefix-size 5 --max-len-b 12", data=tmp_path / "d").lines("H")
    assert len(lines) == 20
    assert all(line.startswith("went to") and line != DETOUR for line in lines.values())


def first_glances(model):
    """The word of each source that a headline's first token attends to most, in training."""
    manifest = json.loads((model.folder / "ctrlsum.json").read_text())
    preprocessor = load_preprocessor(manifest["codec"])
    network = torch_network(ModelFolder(model.folder), preprocessor).eval()
    for document in model.corpora["test"]:
        text, source = (
            document["text"],
            padded_ids([preprocessor.encode(document["text"], {}).source]),
        )
        taught = network(*source, {"headline": padded_ids([[preprocessor.end]])}, False)["headline"]
        # Less <s> and </s>.
        token = taught.scores[0, 0, 1:-1].argmax()
        _, end = preprocessor.tokenizer.encode(text, add_special_tokens=False).offsets[token]
        yield len(text[:end].split()) - 1


def test_alignments_pair_printed_words(model):
    result = model.generate("--output-field headline --print-alignment --max-len-b 15")
    sources, headlines, firsts = result.lines("S"), result.lines("H"), []
    for number, (line,) in sorted(every(result, "A").items()):
        origins, words = zip(*(map(int, pair.split("-")) for pair in line.split()), strict=True)
        assert list(words) == list(range(len(headlines[number].split())))
        firsts.append(origins[0])
    if model.architecture == "multitask_pretrained":
        assert firsts == list(first_glances(model))
    else:
        # No dictionary has these names, so each was copied from where the attention was.
        assert firsts == [sources[i].split().index(headlines[i].split()[0]) for i in range(20)]


def test_references_are_scored_as_validation_does_and_an_ensemble_by_the_mean(model, smoothed):
    paths = (model.checkpoint, smoothed[0], f"{model.checkpoint}:{smoothed[0]}")
    one, other, both = (model.generate(SCORING, path) for path in paths)
    assert other.lines("H") == other.lines("T")
    scores = map(float, re.findall(r"^H-\d+\t(\S+)", other.out, re.M))
    wanted = smoothed[1].logged("valid")[-1]["summary_loss"]
    assert -fmean(scores) * math.log(2) == pytest.approx(wanted, abs=1e-3)
    for ours, theirs, mean in zip(*map(token_probabilities, (one, other, both)), strict=True):
        assert mean == pytest.approx([*map(fmean, zip(ours, theirs, strict=True))], abs=1e-3)


def test_label_smoothing_makes_a_fine_tuned_model_less_sure(model, smoothed):
    before, after = (log.logged("valid")[-1] for log in (model.log, smoothed[1]))
    # No model can do better on a smoothed target than its entropy: that of 2/3, 1/6 and 1/6.
    entropy = -(2 / 3 * math.log(2 / 3) + 1 / 3 * math.log(1 / 6))
    steps = [step["category_loss"] for step in smoothed[1].logged("train_inner")]
    assert before["category_loss"] < entropy - 0.3 and min(steps) > entropy - 1e-3
    assert after["summary_loss"] > before["summary_loss"] + 0.1
    # Less sure, but better than a guess. Its accuracy would hang on classes that it barely parts.
    assert before["category_loss"] + 0.1 < after["category_loss"] < math.log(3)
    # A new pointer-generator averages about 76 after an epoch. Either output alone is noisy.
    assert (after["summary_rouge1"] + after["headline_rouge1"]) / 2 > 80


def test_fine_tuning_takes_other_outputs_and_categories(tmp_path, model, elsewhere):
    checkpoint, log = model.tune(
        elsewhere, "--lr 1e-2 --max-epoch 2 --validate-interval 2", tmp_path
    )
    assert read_checkpoint(checkpoint).trained_on["categories"] == ["dull", "fun"]
    assert "start afresh, such as heads.category" in log.out + log.err
    before, after = log.logged("train")
    assert after["headline_loss"] < before["headline_loss"] / 2
    assert log.logged("valid")[-1]["category_accuracy"] == 100


def test_an_averaged_checkpoint_holds_the_mean_and_validates(tmp_path, model, smoothed):
    paths, mean = (model.checkpoint, smoothed[0]), tmp_path / "mean.pt"
    run(f"ctrlsum average {paths[0]} {paths[1]} --output {mean}")
    one, other = (read_checkpoint(path).weights for path in paths)
    wanted = {name: (one[name] + other[name]) / 2 for name in one}
    torch.testing.assert_close(dict(read_checkpoint(mean).weights), wanted)
    flags = f"{TASK} --path {mean} --batch-size 8 --log-format json"
    (valid,) = run(f"fairseq-validate {model.data} {flags}").logged("valid")
    before, after = (log.logged("valid")[-1]["summary_loss"] for log in (model.log, smoothed[1]))
    assert before < valid["summary_loss"] < after and valid["summary_rouge1"] > 80


def test_typed_lines_have_no_reference_to_score(visits, writer):
    command = f"fairseq-interactive {visits} {TASK} --path {writer[0]} --score-reference"
    assert "need references for the summary" in refusal(command, "A line.\n")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"temperature": 0.0}, "above 0"),
        ({"sampling_topk": 3}, "need --sampling"),
        ({"sampling": True, "sampling_topp": 1.5}, "--sampling-topp in"),
        ({"diverse_beam_groups": 2}, "must be a multiple"),
        ({"diverse_beam_strength": 2.0}, "needs --diverse-beam-groups"),
        ({"diverse_beam_groups": 5, "sampling": True}, "cannot be combined"),
        ({"score_reference": True, "prefix_size": 1}, "cannot be combined"),
        ({"print_alignment": "soft"}, "use hard"),
        ({"prefix_size": 1}, "is for a text"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(flags, cause):
    from fairseq.dataclass.configs import GenerationConfig

    from ctrlsum_plugin.tasks.searching import constraints_from

    with pytest.raises(InputError, match=cause):
        constraints_from(GenerationConfig(**flags), "category")


def test_the_default_search_is_the_one_that_was_validated(tmp_path, visits):
    """After a few updates a model repeats itself, so any other search scores otherwise."""
    flags = f"{toys.WRITER} --outputs summary --max-update 4 --save-dir {tmp_path}"
    (valid,) = run(f"fairseq-train {visits} {flags}").logged("valid")
    flags = f"{visits} {TASK} --path {tmp_path}/checkpoint_last.pt"
    generate = f"fairseq-generate {flags} --gen-subset valid --scoring rouge"
    default, repeating = run(generate), run(f"{generate} --no-repeat-ngram-size 0")
    assert f"beam=1: ROUGE-1 = {valid['summary_rouge1']:.2f}" in default.out
    assert repeating.lines("D") != default.lines("D")
    typed = "".join(visit["text"] + "\n" for visit in toys.VISITS["valid"][:3])
    assert (
        run(f"fairseq-interactive {flags}", typed).lines("D").items() < default.lines("D").items()
    )
    run(f"ctrlsum export {tmp_path}/checkpoint_last.pt {tmp_path}/m")
    summaries = load(tmp_path / "m").summarize([visit["text"] for visit in toys.VISITS["valid"]])
    assert dict(enumerate(summary.text for summary in summaries)) == default.lines("D")
