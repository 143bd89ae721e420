"""The pointer-generator. All sides get the same tokens and vocabulary, in fp32."""

import json
import shutil
from statistics import median

from benchmarks.bench import PROGRAMS, USER_DIR, Bench, Rows, Run

BATCH, UPDATES, ARTICLES, LENGTH, ROUNDS = 16, 9, 96, 60, 3
TASK = f"{USER_DIR} --task multitask_summarization"
MODEL = (
    f"{TASK} --arch multitask_pointer_generator --criterion consistency_coverage "
    "--optimizer adagrad_init --lr 0.15"
)
QUIET = f"--batch-size {BATCH} --cpu --num-workers 0 --disable-validation"
_OPENNMT_NEEDS = "configargparse pyonmttok ctranslate2 rapidfuzz pyahocorasick fasttext-wheel spacy"


def prepared(bench: Bench) -> str:
    """50,000 words need the whole training set. Its first articles are the valid split."""
    if not (bench.workdir / "words").exists():
        bench.run(
            f"ctrlsum prepare multitask --train {bench.with_all_outputs('train', None)} "
            f"--valid {bench.with_all_outputs('train', BATCH * UPDATES)} "
            f"--test {bench.with_all_outputs('test', ARTICLES)} --destdir words"
        )
    bench.once("tokens", f"python {PROGRAMS}/write_tokens.py words tokens")
    return "words"


def train(bench: Bench) -> Rows:
    """Copy and coverage. Our encoder has `hidden` in each direction, where the peer's has half."""
    python = bench.peer("opennmt", "--no-deps OpenNMT-py==3.5.1", f"{_OPENNMT_NEEDS} tensorboard")
    data = prepared(bench)
    corpus = {"corpus_1": {"path_src": "tokens/valid.src", "path_tgt": "tokens/valid.tgt"}}
    for hidden in (256, 512):
        peer = bench.run(
            f"{python} -m onmt.bin.train -data '{json.dumps(corpus)}' -src_vocab tokens/vocab "
            "-share_vocab -share_embeddings -src_vocab_size 50000 -word_vec_size 128 -layers 1 "
            f"-hidden_size {hidden} -encoder_type brnn -global_attention mlp -copy_attn "
            "-reuse_copy_attn -coverage_attn -lambda_coverage 1 -optim adagrad -learning_rate 0.15 "
            f"-adagrad_accumulator_init 0.1 -max_grad_norm 2 -batch_size {BATCH} -num_workers 0 "
            f"-bucket_size {BATCH * UPDATES} -train_steps {UPDATES} -report_every 1 "
            "-save_model opennmt/model -keep_checkpoint 0"
        )
        ours = bench.run(
            f"fairseq-train {data} {MODEL} {QUIET} --outputs summary --coverage-start 0 "
            f"--hidden-size {hidden} --attention-size {hidden} --train-subset valid --max-epoch 1 "
            "--no-save --log-interval 1 --log-format simple"
        )
        slow = peer.pace(r"Step +\d+/")
        paces = {"OpenNMT-py": (peer, slow), "ctrlsum": (ours, ours.pace("train_inner"))}
        for name, (run, pace) in paces.items():
            figures = {"articles/s": BATCH / pace, "times as fast": slow / pace}
            yield {"hidden size": hidden, "trainer": name, **figures, "peak MB": run.peak_mb}


def _barely_trained(bench: Bench, name: str, flags: str) -> str:
    """Weights do not matter where every output is held to one length."""
    path = f"{name}/checkpoint_last.pt"
    if not (bench.workdir / path).exists():
        shutil.rmtree(bench.workdir / name, ignore_errors=True)
        once = f"--train-subset valid --max-update 1 --save-dir {name} --no-epoch-checkpoints"
        bench.run(f"fairseq-train {flags} {QUIET} {once}")
    return path


def beam(bench: Bench) -> Rows:
    data = prepared(bench)
    plain = bench.once(
        "plain",
        "fairseq-preprocess -s src -t tgt --validpref tokens/valid --testpref tokens/test "
        f"--srcdict {data}/dict.txt --joined-dictionary --destdir plain",
    )
    lstm = (
        f"{plain} --arch lstm --encoder-embed-dim 128 --encoder-hidden-size 256 "
        "--encoder-bidirectional --decoder-embed-dim 128 --decoder-hidden-size 256 "
        "--decoder-out-embed-dim 256 --optimizer sgd"
    )
    ours = f"{data} {MODEL} --outputs summary"
    commands = {
        # Our --user-dir is what lets fairseq load its own checkpoint.
        "fairseq's lstm": f"{plain} {USER_DIR} --path {_barely_trained(bench, 'lstm', lstm)}",
        "ctrlsum": f"{data} {TASK} --path {_barely_trained(bench, 'summary', ours)}",
    }
    search = f"--beam 5 --min-len {LENGTH} --max-len-b {LENGTH} --batch-size {BATCH} --cpu --quiet"
    search += " --no-repeat-ngram-size 0"
    peer = None
    for name, command in commands.items():
        run = bench.run(f"fairseq-generate {command} {search} --scoring sacrebleu")
        rate = run.number(r"([\d.]+) sentences/s")
        peer = peer or rate
        figures = {"articles/s": rate, "times as fast": rate / peer, **run.columns()}
        yield {f"{ARTICLES} articles, {LENGTH} tokens each": name, **figures}


def outputs(bench: Bench) -> Rows:
    data, articles = prepared(bench), bench.first("test", ARTICLES)
    lengths = f"headline=12,summary={LENGTH}"

    def summarize(fields: str) -> Run:
        path = _barely_trained(bench, fields, f"{data} {MODEL} --outputs {fields}")
        folder = f"{fields}/model"
        search = f"--beam 5 --no-repeat-ngram-size 0 --min-len {lengths} --max-len-b {lengths}"
        bench.once(folder, f"ctrlsum export {path} {folder} {search}")
        return bench.run(f"python {PROGRAMS}/timed_summarize.py {folder} {articles}")

    fields = ("category", "headline", "summary")
    systems = {"three models": fields, "one": (",".join(fields),)}
    # The gap is about a machine's noise, so the two take turns.
    rounds = [
        {name: list(map(summarize, models)) for name, models in systems.items()}
        for _ in range(ROUNDS)
    ]
    peer = None
    for name in systems:
        turns = [each[name] for each in rounds]
        loaded = [sum(run.number(r"seconds=(\S+)") for run in runs) for runs in turns]
        peer = peer or median(loaded)
        yield {
            f"{ARTICLES} articles, median of {ROUNDS}": name,
            "seconds, once loaded": median(loaded),
            "range": f"{min(loaded):.1f} to {max(loaded):.1f}",
            "times as fast": peer / median(loaded),
            "seconds in all": median(sum(run.seconds for run in runs) for runs in turns),
            "peak MB": max(run.peak_mb for runs in turns for run in runs),
        }
