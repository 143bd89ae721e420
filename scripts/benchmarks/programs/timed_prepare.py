"""`ctrlsum prepare extractive` in torch, with its time split into start-up, encoding and the rest.

Then the best rate of a matrix product, on the same device and at the same precision.
"""

import sys
import time
from collections import Counter
from collections.abc import Mapping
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


def giga_operations(config: Mapping[str, Any], sizes: Any) -> float:
    """Of the products that real tokens need: padding is waste, not work."""
    width = config["hidden_size"]
    each = 4 * width * width + 2 * width * config["intermediate_size"] + 2 * width * sizes
    return 2e-9 * config["num_hidden_layers"] * (each * sizes).sum()


def main() -> None:
    began = time.perf_counter()
    import torch

    from ctrlsum_plugin.backends.torch_encoder import TorchEncoder
    from ctrlsum_plugin.cli.main import main as ctrlsum

    figures: dict[str, Any] = Counter()
    encode, models = TorchEncoder._run, []

    def timed(encoder: Any, pieces: Any, *rest: Any) -> Any:
        before = time.perf_counter()
        figures.setdefault("start", before - began)
        encoding = encode(encoder, pieces, *rest)
        figures["encoding"] += time.perf_counter() - before
        figures["gflop"] += giga_operations(encoder.model.config.to_dict(), pieces.sizes)
        figures["tokens"] += pieces.sizes.sum()
        models.append(encoder.model)
        return encoding

    TorchEncoder._run = timed  # type: ignore[assignment]
    ctrlsum(["prepare", "extractive", *sys.argv[1:]])
    figures["rest"] = time.perf_counter() - began - figures["start"] - figures["encoding"]
    figures["memory"] = torch.cuda.max_memory_allocated() if torch.cuda.is_available() else 0
    figures["peak"] = best_product(models[0].device, models[0].dtype)
    print(*(f"{name}={value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
