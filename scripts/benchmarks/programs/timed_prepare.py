"""`ctrlsum prepare extractive`, with its time split into start-up, encoding and the rest.

Then the best rate of a matrix product, on the same device and at the same precision.
"""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

SHAPES = [(512, 768, 768), (1024, 768, 3072), (1024, 3072, 768), (2048, 2048, 2048), (4096,) * 3]


def best_product(device: Any, dtype: Any) -> float:
    import torch

    rates = []
    for rows, inner, columns in SHAPES:
        left, right = (torch.randn(n, inner, device=device, dtype=dtype) for n in (rows, columns))
        for _ in range(2 if rows > 2048 else 8):
            began = time.perf_counter()
            (left @ right.T)[0, 0].item()
            rates.append(2e-9 * rows * inner * columns / (time.perf_counter() - began))
    return max(rates)


def main() -> None:
    began = time.perf_counter()
    from ctrlsum_plugin.backends.encoder import SentenceEncoder
    from ctrlsum_plugin.cli.main import main as ctrlsum

    figures: dict[str, Any] = Counter()
    encode, models = SentenceEncoder.encode, []

    def timed(encoder: Any, sentences: Sequence[str], **options: Any) -> Any:
        before = time.perf_counter()
        figures.setdefault("start", before - began)
        encoding = encode(encoder, sentences, **options)
        # Reading a result waits for the device.
        encoding.vectors.sum().item()
        figures["encoding"] += time.perf_counter() - before
        # Only the products that real tokens need count: padding is waste, not work.
        config, sizes = encoder._model.config, encoding.lengths + 2
        width = config.hidden_size
        each = 4 * width * width + 2 * width * config.intermediate_size + 2 * width * sizes
        figures["gflop"] += 2e-9 * config.num_hidden_layers * (each * sizes).sum()
        figures["tokens"] += sizes.sum()
        models.append(encoder._model)
        return encoding

    SentenceEncoder.encode = timed  # type: ignore[assignment]
    ctrlsum(["prepare", "extractive", *sys.argv[1:]])
    figures["rest"] = time.perf_counter() - began - figures["start"] - figures["encoding"]
    figures["peak"] = best_product(models[0].device, models[0].dtype)
    print(*(f"{name}={value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
