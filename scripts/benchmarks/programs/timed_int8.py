"""ENCODER CORPUS: the int8 encoder's rate alone, and the engine's best rate on a bare product."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from onnx import TensorProto
from timed_prepare import giga_operations

from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.backends.int8.graph import GraphBuilder
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.backends.int8.threads import BackgroundJob, thread_count
from ctrlsum_plugin.backends.pretrained import local_folder
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.sentences import split_document

SHAPES = [(96, 384, 1536), (384, 384, 1536), (384, 1536, 384), (768, 768, 3072), (1536,) * 3]
TURN_OPERATIONS = 2e10


def product_rate(rows: int, inner: int, columns: int) -> float:
    """Integers in and out, with no scaling, on every core at once."""
    graph = GraphBuilder()
    product = graph.op("MatMulInteger", "x", np.ones((inner, columns), np.int8))
    corner = graph.op("Cast", graph.op("Slice", product, [0, 0], [1, 1]), to=TensorProto.FLOAT)
    session = open_session(graph.serialized({"x": (np.uint8, 2)}, [corner]))
    inputs, operations = {"x": np.ones((rows, inner), np.uint8)}, 2 * rows * inner * columns
    calls, seconds = thread_count() * round(TURN_OPERATIONS / operations), []
    for _ in range(3):
        began = time.perf_counter()
        BackgroundJob(lambda _: session.run(None, inputs), range(calls)).wait()
        seconds.append(time.perf_counter() - began)
    return 1e-9 * calls * operations / min(seconds)


def main() -> None:
    name, corpus = sys.argv[1:]
    encoder = open_encoder(name, precision="int8")
    config = json.loads(Path(f"{local_folder(name)}/config.json").read_bytes())
    documents = read_corpus(Path(corpus))
    sentences = [text for document in documents for text in split_document(document).sentences]
    began = time.perf_counter()
    encoder.encode(sentences)
    seconds = time.perf_counter() - began
    sizes = encoder.tokenize(sentences).sizes
    print(f"tokens={sizes.sum() / seconds} rate={giga_operations(config, sizes) / seconds}")
    print(f"peak={max(product_rate(*shape) for shape in SHAPES)}")


if __name__ == "__main__":
    main()
