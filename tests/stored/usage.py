"""What is done with the stored files, both when they are made and when they are tested."""

import json
import re

import ctrlsum_plugin
from commands import run
from ctrlsum_plugin.extraction.relabelling.relabel import load_autoencoder, oracle_latents
from ctrlsum_plugin.extraction.store import ExtractiveFolder

_SELECTOR = "--task conditional_extraction --hidden-size 4 --layers 1"
# By architecture: the prepared folder, and the flags of fairseq-train.
TRAINING = {
    "bilstm_selector": ("extractive", f"{_SELECTOR} --criterion selection_bce --labels relabelled"),
    "feature_selector": ("extractive", f"{_SELECTOR} --criterion selection_soft_bce"),
    "term_selector": (
        "extractive",
        "--task conditional_extraction --criterion term_bce --hidden-size 4 --token-size 4 "
        "--buckets 32",
    ),
    "adversarial_autoencoder": (
        "extractive",
        "--task subaspect_autoencoding --criterion adversarial_mse --hidden-size 8 --latent-size 2",
    ),
    "multitask_pointer_generator": (
        "multitask",
        "--task multitask_summarization --criterion consistency_coverage --no-schedule "
        "--embedding-size 6 --hidden-size 6 --attention-size 4 --dropout 0",
    ),
    "multitask_pretrained": (
        "pretrained",
        "--task multitask_summarization --criterion consistency_coverage --no-schedule "
        "--rank 2 --bag-share 0.25",
    ),
    "support_classifier": ("claims", "--task claim_checking --criterion balanced_support"),
}
EXPORTED = [name for name in TRAINING if name != "adversarial_autoencoder"]
WITH_ENCODER = "feature_selector"
"""This model folder holds the encoder. The other selectors' only name it."""
CLAIM, VERBS = "The cats {} in the barn.", ["hunt", "rest"]
"""The checker learns that a source with "sleep" supports the second verb, and not the first."""


def train_command(root, arch):
    data, flags = TRAINING[arch]
    return (
        f"fairseq-train {root / data} --arch {arch} {flags} --optimizer adam --lr 2e-2 --cpu "
        "--batch-size 8 --num-workers 0 --no-epoch-checkpoints --disable-validation "
        # conda-forge's fairseq loads this split even so.
        "--valid-subset test"
    )


def checkpoint_outputs(root, arch):
    """What a checkpoint gives for the test split of its prepared folder."""
    (data, flags), path = TRAINING[arch], root / f"checkpoints/{arch}.pt"
    if arch not in EXPORTED:
        folder = ExtractiveFolder(root / data)
        split = folder.split("test")
        latents = oracle_latents(load_autoencoder(path, folder), split)
        return {"exact": split.relabelled_codes().tolist(), "close": latents.flatten().tolist()}
    task = " ".join(flags.split()[:2])
    if data == "claims":
        options = "--valid-subset test --batch-size 8 --cpu --num-workers 0"
        result = run(f"fairseq-validate {root / data} {task} --path {path} {options}")
        loss = re.findall(r"\| loss (\S+)", result.out + result.err)[-1]
        return {"exact": [], "close": [float(loss)]}
    if "multitask" in task:
        task += " --beam 5 --no-repeat-ngram-size 0 --max-len-b 200"
    result = run(f"fairseq-generate {root / data} {task} --path {path} --cpu --num-workers 0")
    scores = sorted(re.findall(r"^D-(\d+)\t(\S+)", result.out, re.M))
    return {
        "exact": [text for letter in "STD" for _, text in sorted(result.lines(letter).items())],
        "close": [float(score) for _, score in scores],
    }


def model_outputs(root, arch):
    """What a model folder gives for the same documents."""
    data, _ = TRAINING[arch]
    if data == "claims":
        # Its scores depend on the processor's int8 rounding, so only its verdicts are compared.
        claims = [CLAIM.format(verb) for verb in VERBS]
        found = ctrlsum_plugin.check(CLAIM.format("sleep"), claims, model=root / "models" / arch)
        return {"exact": [support["score"] > 0.5 for support in found], "close": []}
    lines = (root / data / "test.jsonl").read_text(encoding="utf-8").splitlines()
    borrows = data == "extractive" and arch != WITH_ENCODER
    encoder = str(root / f"models/{WITH_ENCODER}/encoder") if borrows else None
    model = ctrlsum_plugin.load(root / "models" / arch, encoder=encoder, cpu=True, precision="fp32")
    control = "importance" if data == "extractive" else None
    summaries = model.summarize([json.loads(line)["text"] for line in lines], control)
    return {
        "exact": [[found.category, found.headline, found.sentences] for found in summaries],
        "close": [score for found in summaries for score in found.scores or ()],
    }
