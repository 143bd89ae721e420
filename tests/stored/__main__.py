"""Write `format-N` for the present format version: `PYTHONPATH=tests python -m stored`.

Run it once for each new version. A released version's folder is never made again: it stands for
the files that users hold.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stored.usage import (
    CLAIM,
    EXPORTED,
    TRAINING,
    VERBS,
    WITH_ENCODER,
    checkpoint_outputs,
    model_outputs,
    train_command,
)

import backbones
import entailers
import toys
from commands import ROOT, USER_DIR, write_jsonl
from ctrlsum_plugin.storage.folders import FORMAT_VERSION


def run(command):
    name, *arguments = shlex.split(command)
    subprocess.run([Path(sys.executable).with_name(name), *arguments], check=True)


def prepare(name, kind, corpora, documents, flags=""):
    train = write_jsonl(Path("train.jsonl"), corpora["train"][:documents])
    first, second = corpora["test"][:2]
    structure = {"title": "Bar", "sections": [[0, "Bas"]], "language": "en"}
    if kind == "extractive":
        end = len(first["text"][0])
        item = [end + 1, end + 1 + len(first["text"][1]), 1]
        first = first | {"structure": {"kinds": [[0, end, "caption"]], "list_items": [item]}}
    test = write_jsonl(Path("test.jsonl"), [first, second | structure])
    run(f"ctrlsum prepare {kind} --train {train} --test {test} --destdir out/{name} {flags}")
    manifest = Path(f"out/{name}/ctrlsum.json")
    manifest.write_text(manifest.read_text().replace(f"{Path.cwd()}/", ""))


def train(arch, updates):
    flags = f"--user-dir {USER_DIR.name} --plasma-path none --save-dir {arch}"
    run(f"{train_command(Path('out'), arch)} {flags} --max-update {updates}")
    shutil.copy(f"{arch}/checkpoint_last.pt", f"out/checkpoints/{arch}.pt")


def make_files():
    """Checkpoints record their commands' flags, so every path here is relative."""
    Path(USER_DIR.name).symlink_to(USER_DIR)
    Path("out/checkpoints").mkdir(parents=True)
    toys.save_encoder(Path("toy-encoder"), seed=0)
    shutil.copytree(backbones.save_backbone(Path("toy-backbone"), "t5"), "out/toy-backbone")
    encoding = "--encoder toy-encoder --cpu --precision fp32"
    prepare("extractive", "extractive", toys.STORIES, 6, encoding)
    prepare("multitask", "multitask", toys.VISITS, 24)
    prepare("pretrained", "multitask", backbones.TRIPS, 24, "--backbone toy-backbone")
    entailers.save_backbone(Path("toy-entailer"), VERBS)
    shutil.copytree("toy-entailer", "out/toy-entailer")
    claims = [
        {"text": CLAIM.format("sleep"), "claim": CLAIM.format(verb), "label": label}
        for label, verb in enumerate(VERBS)
    ]
    prepare("claims", "claims", {"train": 4 * claims, "test": claims}, 8, "--backbone toy-entailer")

    train("adversarial_autoencoder", 10)
    autoencoder = "out/checkpoints/adversarial_autoencoder.pt"
    run(f"ctrlsum relabel out/extractive --autoencoder {autoencoder} --assignment paper")
    for arch in EXPORTED:
        train(arch, 10 if TRAINING[arch][0] == "extractive" else 200)
        flags = "--with-encoder" if arch == WITH_ENCODER else ""
        run(f"ctrlsum export out/checkpoints/{arch}.pt out/models/{arch} {flags}")


def main():
    root = Path(__file__).with_name(f"format-{FORMAT_VERSION}").resolve()
    if root.exists():
        sys.exit(f"{root} exists")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        make_files()
        for path in filter(Path.is_file, Path("out").rglob("*")):
            for place in (tempfile.gettempdir(), ROOT, sys.prefix):
                assert os.fsencode(place) not in path.read_bytes(), f"{path} names {place}"
        shutil.copytree("out", root)
        os.chdir(root)
    expected = {
        "checkpoints": {arch: checkpoint_outputs(root, arch) for arch in TRAINING},
        "models": {arch: model_outputs(root, arch) for arch in EXPORTED},
    }
    (root / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
