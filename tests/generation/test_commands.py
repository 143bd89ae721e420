"""The multi-task model through fairseq's commands."""

import json
import math
import re
import shutil

import pytest

import toys
from commands import refusal, run, write_jsonl
from ctrlsum_plugin.storage.checkpoints import read_checkpoint

pytestmark = pytest.mark.fairseq
TEST = toys.VISITS["test"]
FIELDS = ("category", "headline", "summary")


def generate(data, writer, flags=""):
    return f"fairseq-generate {data} --task multitask_summarization --path {writer[0]} {flags}"


def train(data, folder, flags):
    log = run(f"fairseq-train {data} {toys.WRITER} --save-dir {folder} {flags}")
    return folder / "checkpoint_last.pt", log


@pytest.fixture(scope="module")
def generated(visits, writer):
    """What fairseq-generate prints for each output."""
    flags = "--scoring rouge --output-field"
    return {field: run(generate(visits, writer, f"{flags} {field}")) for field in FIELDS}


@pytest.mark.parametrize("field", FIELDS)
def test_the_model_learns_to_copy_names_that_training_never_held(generated, field):
    known = json.dumps(toys.VISITS["train"], ensure_ascii=False)
    assert not any(visit["headline"].split()[0] in known for visit in TEST)
    result = generated[field]
    wanted = {i: visit[field] for i, visit in enumerate(TEST)}
    assert result.lines("D") == result.lines("H") == result.lines("T") == wanted
    assert result.lines("S") == {i: visit["text"] for i, visit in enumerate(TEST)}
    assert "ROUGE-1 = 100.00" in result.out


def test_shards_together_give_the_whole(visits, writer):
    flags = "--batch-size 3 --num-shards 2 --shard-id"
    first, second = (run(generate(visits, writer, f"{flags} {i}")).lines("D") for i in (0, 1))
    assert first and second and not first.keys() & second.keys()
    assert first | second == {i: visit["summary"] for i, visit in enumerate(TEST)}


def test_evaluate_reads_the_logs_of_all_fields(tmp_path, visits, generated):
    for field, result in generated.items():
        (tmp_path / field).write_text(result.out)
    logs = ",".join(map(str, tmp_path.iterdir()))
    report = json.loads(run(f"ctrlsum evaluate --data {visits} m={logs} --format json").out)["m"]
    assert report["category"]["accuracy"] == report["summary"]["rouge2"] == 100


def test_logs_show_each_task(writer):
    first, *_, last = writer[1].logged("train")
    assert last["summary_loss"] < first["summary_loss"] / 10
    assert first["summary_weight"] < first["headline_weight"] < 0.5 < last["summary_weight"]
    assert "consistency_loss" in first and "summary_coverage_loss" not in first
    assert "summary_coverage_loss" in last and not last.get("consistency_loss")
    valid = writer[1].logged("valid")[-1]
    assert valid["category_accuracy"] == valid["headline_rouge1"] == valid["mean_score"] == 100


def test_search_flags_are_honoured(visits, writer):
    def headlines(flags):
        return run(generate(visits, writer, f"--output-field headline {flags}"))

    assert {len(line.split()) for line in headlines("--max-len-b 2").lines("D").values()} <= {1, 2}
    assert headlines("--max-len-b 0 --max-len-a 0.01").lines("D") == headlines(
        "--max-len-b 1"
    ).lines("D")
    long = headlines("--min-len 9 --no-repeat-ngram-size 1 --beam 3 --nbest 2")
    assert len(re.findall("^D-", long.out, re.M)) == 40
    assert len(re.findall(r"^P-\d+\t(\S+ ){9,}", long.out, re.M)) == 40
    for line in long.lines("D").values():
        words = re.findall(r"\w+", line)
        assert len(set(words)) == len(words) and "unk" not in words


def test_nbest_categories_are_ranked(visits, writer):
    out = run(generate(visits, writer, "--output-field category --nbest 3")).out
    scores, labels = zip(*re.findall(r"^D-0\t(\S+)\t(.*)", out, re.M), strict=True)
    assert labels[0] == TEST[0]["category"] and sorted(labels) == ["fine art", "money", "sport"]
    assert sum(2 ** float(score) for score in scores) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--output-field keyphrase", "the model has no such output"),
        ("--unkpen 1", "does not support --unkpen"),
        ("--beam 2 --nbest 3", "--nbest (3) must be from 1 to --beam (2)"),
    ],
)
def test_bad_generation_flags_get_one_line(visits, writer, flags, cause):
    assert cause in refusal(generate(visits, writer, flags))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--task-weights title=1", "unknown output 'title'"),
        ("--outputs keyphrase", "was prepared without the output 'keyphrase'"),
        ("--best-checkpoint-metric bleu", "use one of loss, mean_score"),
    ],
)
def test_bad_training_flags_get_one_line(tmp_path, visits, flags, cause):
    assert cause in refusal(f"fairseq-train {visits} {toys.WRITER} --save-dir {tmp_path} {flags}")


def test_a_criterion_of_another_task_is_named(tmp_path, stories):
    command = f"fairseq-train {stories} {toys.SELECTOR} --save-dir {tmp_path}"
    wanted = "needs --task multitask_summarization"
    assert wanted in refusal(f"{command} --criterion consistency_coverage")


def test_another_dictionary_or_task_is_named(tmp_path, visits, stories, writer):
    corpus = write_jsonl(tmp_path / "c.jsonl", TEST)
    run(f"ctrlsum prepare multitask --train {corpus} --test {corpus} --destdir {tmp_path}/d")
    assert "another dictionary" in refusal(generate(tmp_path / "d", writer))
    shutil.copy(visits / "dict.txt", tmp_path / "d")
    assert "not the dictionary this folder" in refusal(generate(tmp_path / "d", writer))
    mixed_up = f"fairseq-generate {stories} --task conditional_extraction --path {writer[0]}"
    assert "was trained for --task multitask_summarization" in refusal(mixed_up)


def test_missing_outputs_and_unseen_categories(tmp_path):
    partial = [
        {key: value for key, value in visit.items() if key != FIELDS[i % 3]}
        for i, visit in enumerate(toys.VISITS["train"])
    ]
    odd = [TEST[0] | {"category": "weather"}, TEST[1], TEST[2] | {"text": " "}]
    corpus = write_jsonl(tmp_path / "train.jsonl", [*partial, {"text": "x"}, {"text": ""}])
    held_out = write_jsonl(tmp_path / "odd.jsonl", odd)
    splits = f"--train {corpus} --valid {held_out} --test {held_out}"
    counts = run(f"ctrlsum prepare multitask {splits} --destdir {tmp_path}/d").out
    assert "train: kept 300, skipped 2" in counts and "without headline: 100" in counts
    assert "in a category that training never saw: 1" in counts
    model = train(tmp_path / "d", tmp_path, "--max-epoch 8 --no-schedule")
    assert model[1].logged("valid")[-1]["category_accuracy"] == 33.33
    headlines = run(generate(tmp_path / "d", model, "--output-field headline")).lines("D")
    assert headlines == {0: TEST[0]["headline"], 1: TEST[1]["headline"], 2: ""}


def test_one_output_alone_stops_early(tmp_path, visits):
    flags = "--outputs category --best-checkpoint-metric category_accuracy --patience 2"
    # At the toys' own rate the loss can reach 0 before the classifier generalizes.
    model = train(visits, tmp_path, f"{flags} --max-epoch 30 --lr 3e-3")
    assert len(model[1].logged("valid")) < 10
    assert model[1].logged("train")[0]["category_weight"] == 1
    assert run(generate(visits, model)).lines("D") == {i: v["category"] for i, v in enumerate(TEST)}


def test_a_folder_of_plain_fairseq_preprocess(tmp_path):
    for split, visits in toys.VISITS.items():
        places = [visit["headline"].split()[-1] for visit in visits]
        (tmp_path / f"{split}.src").write_text("".join(f"{v['text']}\n" for v in visits))
        (tmp_path / f"{split}.tgt").write_text("".join(f"welcome to our {p}\n" for p in places))
    splits = " ".join(f"--{split}pref {tmp_path}/{split}" for split in toys.VISITS)
    run(f"fairseq-preprocess -s src -t tgt {splits} --destdir {tmp_path}/d")
    result = run(generate(tmp_path / "d", train(tmp_path / "d", tmp_path, "--max-epoch 4")))
    assert result.lines("D") == {i: f"welcome to our {place}" for i, place in enumerate(places)}


def test_the_schedule_goes_on_across_resumes_even_with_another_batch_size(tmp_path, visits):
    flags = "--log-interval 1 --update-freq 2 --disable-validation --max-update"
    # The last run has fewer batches than the epoch has done, so fairseq must start it afresh.
    runs = "3", "7 --batch-size 30", "12 --batch-size 30", "14 --batch-size 100 --reset-dataloader"
    steps = [
        step
        for more in runs
        for step in train(visits, tmp_path, f"{flags} {more}")[1].logged("train_inner")
    ]
    # In twos, 19 batches are 10 updates an epoch, 10 batches are 5, and 3 are 2.
    epochs = [0, 0.1, 0.2] + [0.3 + n / 5 for n in range(10)] + [2.1 + 1 / 2]
    wanted = [1 / (1 + math.exp((1 - progress) / 0.5)) for progress in epochs]
    assert [step["headline_weight"] for step in steps] == pytest.approx(wanted, abs=1e-4)


def changes(before, after):
    """The norm of the change in each head's weights, and in the shared ones."""
    squares = {}
    for name, weight in before.items():
        part = name.split(".")[2] if ".heads." in name else "shared"
        squares[part] = squares.get(part, 0) + (after[name] - weight).square().sum().item()
    return {part: math.sqrt(total) for part, total in squares.items()}


def snapshots(visits, folder, flags, updates):
    saving = f"--save-interval-updates 1 --disable-validation --max-update {max(updates)}"
    train(visits, folder, f"{flags} {saving}")
    return [read_checkpoint(folder / f"checkpoint_1_{update}.pt").weights for update in updates]


@pytest.mark.parametrize(
    "precision", ["", pytest.param("--fp16 --fp16-init-scale 4", marks=pytest.mark.gpu)]
)
def test_the_idle_decoder_does_not_move_in_the_coverage_phase(tmp_path, visits, precision):
    flags = f"--coverage-start 0.1 --paper-coverage --weight-decay 0.1 {precision}"
    second, third, fourth = snapshots(visits, tmp_path, flags, (2, 3, 4))
    moved = [
        {part for part, norm in changes(*pair).items() if norm}
        for pair in ((second, third), (third, fourth))
    ]
    assert moved == [{"shared", "category", "headline"}, {"shared", "category", "summary"}]


def test_each_task_is_clipped_on_its_own(tmp_path, visits):
    flags = "--optimizer sgd --lr 1 --task-clip-norm 0.001 --no-schedule"
    norms = changes(*snapshots(visits, tmp_path, flags, (1, 2)))
    assert norms == pytest.approx(
        dict.fromkeys(("shared", "category", "headline", "summary"), 0.001), rel=0.01
    )


def test_the_embedding_starts_from_a_vec_file(tmp_path, visits):
    (tmp_path / "words.vec").write_text(f"2 24\nnowhere {'1 ' * 24}\nbank {'0.5 ' * 24}\n")
    flags = f"--embedding-file {tmp_path}/words.vec --lr 1e-9 --max-update 1 --disable-validation"
    checkpoint = read_checkpoint(train(visits, tmp_path, flags)[0])
    row = 4 + checkpoint.trained_on["words"].index("bank")
    assert checkpoint.weights["network.embedding.weight"][row].tolist() == pytest.approx([0.5] * 24)
    wrong = (
        f"fairseq-train {visits} {toys.WRITER} {flags} --embedding-size 8 --save-dir {tmp_path}/b"
    )
    assert "words.vec:3: a vector of 24 numbers" in refusal(wrong)


@pytest.mark.parametrize("tokenizer", ["word", "sentencepiece", "mecab"])
def test_prepared_ids_give_the_text_back(tmp_path, tokenizer):
    from ctrlsum_plugin.generation.store.folder import MultitaskFolder

    if tokenizer == "mecab":
        pytest.importorskip("fugashi")
    odd = {
        "text": "Ünï's café: 東京 は晴れ。 (£3.50) <unk> " + "bar " * 99,
        "headline": "Ünï's 東京",
    }
    files = (
        f"--train {write_jsonl(tmp_path / 'a', TEST)} --test {write_jsonl(tmp_path / 'b', [odd])}"
    )
    flags = f"--tokenizer {tokenizer} --vocab-size 80 --outputs headline --max-text-tokens 60"
    counts = run(f"ctrlsum prepare multitask {files} --destdir {tmp_path}/d {flags}").out
    assert counts.endswith("text truncated to 60 tokens: 1\n")
    folder = MultitaskFolder(tmp_path / "d")
    example = folder.split("test").example(0)
    assert len(folder.preprocessor.vocabulary) <= 80 and len(example.source) == 61
    assert folder.preprocessor.decode("text", example.source, example.unknown).startswith(
        odd["text"][:40]
    )
    assert (
        folder.preprocessor.decode("headline", example.targets["headline"], example.unknown)
        == odd["headline"]
    )
