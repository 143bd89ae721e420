"""Compare our int8 BERT graphs with torch.onnx.export and ONNX Runtime's quantizer.

Usage: compare_onnx_exporter.py MODEL CORPUS WORKDIR [SENTENCES [ENGINE...]]

MODEL is a sentence encoder or a cross-encoder. Each step runs in a process of its own, on one
thread, one sentence to a call. The engines are `ours` and torch's two exporters, `torchscript`
and `dynamo`. The last needs `pip install onnxscript`.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

ENGINES = ("ours", "dynamo", "torchscript")
INPUTS = ["input_ids", "token_type_ids", "attention_mask"]


def is_reranker(name: str) -> bool:
    return name.startswith("cross-encoder/")


def torch_model(name: str) -> Any:
    """A module from token ids to the last states, or to a cross-encoder's score."""
    import torch
    from transformers import AutoModel, AutoModelForSequenceClassification

    from ctrlsum_plugin.backends.pretrained import fetch

    class Model(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            kind = AutoModelForSequenceClassification if is_reranker(name) else AutoModel
            self.model = kind.from_pretrained(fetch(name), attn_implementation="eager")

        def forward(self, input_ids: Any, token_type_ids: Any, attention_mask: Any) -> Any:
            return self.model(input_ids, attention_mask, token_type_ids)[0]

    return Model().eval()


def convert(engine: str, name: str, folder: Path) -> None:
    if engine == "ours":
        from ctrlsum_plugin.backends.engines import open_encoder
        from ctrlsum_plugin.backends.int8.reranker import open_reranker

        _ = open_reranker(name) if is_reranker(name) else open_encoder(name, precision="int8")
        return
    import torch
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    model, graph = torch_model(name), str(folder / "fp32.onnx")
    example = tuple(torch.ones(1, 9, dtype=torch.long) for _ in INPUTS)
    axes = {key: {1: "tokens"} for key in INPUTS}
    is_dynamo = engine == "dynamo"
    torch.onnx.export(
        model, example, graph, input_names=INPUTS, dynamic_axes=axes, dynamo=is_dynamo
    )
    config = model.model.config
    fused = optimize_model(graph, "bert", config.num_attention_heads, config.hidden_size)
    fused.save_model_to_file(graph)
    # With 7-bit weights, as ours have, no processor without VNNI saturates.
    quantize_dynamic(
        graph,
        folder / "model.onnx",
        op_types_to_quantize=["MatMul", "Attention"],
        per_channel=True,
        reduce_range=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )


def runner(engine: str, name: str, folder: Path) -> Callable[[dict[str, Any]], Any]:
    if engine == "fp32":
        import torch

        model = torch_model(name).requires_grad_(False)
        return lambda inputs: model(*map(torch.from_numpy, inputs.values())).numpy()
    import onnxruntime

    from ctrlsum_plugin.backends.int8.session import open_session

    if engine == "ours":
        ours = open_session(str(next(folder.glob("*/model.onnx"))))
        names = [each.name for each in ours.get_inputs()]
        return lambda inputs: ours.run(None, dict(zip(names, inputs.values(), strict=False)))[-1]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    return lambda inputs: session.run(None, inputs)[0]


def encode(engine: str, name: str, folder: Path) -> None:
    run = runner(engine, name, folder)
    rows = json.loads((folder.parent / "tokens.json").read_text())
    inputs = [{key: np.array([x]) for key, x in zip(INPUTS, row, strict=True)} for row in rows]
    began = time.process_time()
    results = [run(each) for each in inputs]
    seconds = time.process_time() - began
    pooled = [x.ravel() if is_reranker(name) else x[0].mean(axis=0) for x in results]
    np.savez(folder / "results.npz", outputs=pooled, seconds=seconds)


def write_tokens(name: str, corpus: str, count: int, path: Path) -> None:
    """A cross-encoder's question is the first sentence of each document's summary."""
    from tokenizers import Tokenizer

    from ctrlsum_plugin import read
    from ctrlsum_plugin.backends.pretrained import fetch
    from ctrlsum_plugin.core.document import joined
    from ctrlsum_plugin.text.sentences import split_document

    tokenizer = Tokenizer.from_file(str(fetch(name) / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    pairs = chain.from_iterable(
        [(question, joined(each.text)[start:end]) for start, end in split_document(each).spans]
        for each in read(corpus)
        for question in [joined(each.references["summary"]).partition(".")[0]]
    )
    found = tokenizer.encode_batch(
        [pair if is_reranker(name) else pair[1] for pair in islice(pairs, count)]
    )
    path.write_text(json.dumps([[x.ids, x.type_ids, x.attention_mask] for x in found]))


def measured(step: str, engine: str, name: str, folder: Path) -> tuple[float, int]:
    """Run a step in a new process, and return its CPU seconds and its peak memory in MB."""
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"CTRLSUM_CACHE": str(folder), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, step, engine, name, str(folder)]
    with (folder / f"{step}.log").open("w") as log:
        child = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{engine} failed; see {log.name}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def agreement(found: Any, true: Any) -> str:
    if true.shape[1] == 1:
        errors = np.abs(found - true)
        return f"logits off by {errors.mean():.3f}, at most {errors.max():.2f}"
    cosines = (found * true).sum(1) / np.linalg.norm(found, axis=1) / np.linalg.norm(true, axis=1)
    return f"cosine {cosines.mean():.4f}, at least {cosines.min():.3f}"


def main(name: str, corpus: str, workdir: str, count: str = "1000", *engines: str) -> None:
    root = Path(workdir)
    root.mkdir(parents=True)
    write_tokens(name, corpus, int(count), root / "tokens.json")
    measured("encode", "fp32", name, root / "fp32")
    true = np.load(root / "fp32/results.npz")["outputs"]
    print("| Engine | Conversion | Encoding | Against fp32 |\n|---|---|---|---|")
    for engine in engines or ENGINES:
        seconds, megabytes = measured("convert", engine, name, root / engine)
        _, running = measured("encode", engine, name, root / engine)
        found = np.load(root / engine / "results.npz")
        print(
            f"| {engine} | {seconds:.1f} s, {megabytes} MB | {found['seconds']:.2f} s, "
            f"{running} MB | {agreement(found['outputs'], true)} |",
            flush=True,
        )


if __name__ == "__main__":
    if step := {"convert": convert, "encode": encode}.get(sys.argv[1]):
        step(sys.argv[2], sys.argv[3], Path(sys.argv[4]))
    else:
        main(*sys.argv[1:])
