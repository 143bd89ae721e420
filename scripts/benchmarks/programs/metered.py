"""train|generate FLAGS: fairseq's own command, and then its pace, arithmetic and memory.

peak: the best rate of a matrix product in bf16.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

figures: dict[str, Any] = Counter()


class Arithmetic(TorchDispatchMode):
    """Counts the operations of matrix products and attention."""

    total = 0

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **kwargs or {})
        if count := flop_registry.get(function.overloadpacket):
            self.total += count(*args, **kwargs or {}, out_val=result)
        return result


def now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


def metered(step: Callable[..., Any], size_of: Callable[..., int], warm_up: int) -> Any:
    """The first call is counted. Those after `warm_up` are timed, with all that lies between."""
    ends: list[float] = []
    sizes, arithmetic = [], Arithmetic()

    def call(*args: Any, **kwargs: Any) -> Any:
        sizes.append(size_of(*args))
        if ends:
            result = step(*args, **kwargs)
        else:
            # A fused LSTM would hide its products.
            torch.backends.cudnn.enabled = torch.backends.mkldnn.enabled = False  # type: ignore[assignment]
            with arithmetic:
                result = step(*args, **kwargs)
            torch.backends.cudnn.enabled = torch.backends.mkldnn.enabled = True  # type: ignore[assignment]
            if torch.cuda.is_available():
                torch.cuda.memory.reset_peak_memory_stats()
        ends.append(now())
        first = min(warm_up, (len(ends) + 1) // 2)
        if timed := sizes[first:]:
            seconds = ends[-1] - ends[first - 1]
            figures["pace"] = seconds / len(timed)
            figures["flops"] = arithmetic.total / sizes[0] * sum(timed) / seconds
        return result

    return call


def timed(name: str, function: Callable[..., Any]) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        began, result = now(), function(*args, **kwargs)
        figures[name] += now() - began
        return result

    return call


def meter_training(command: Any) -> None:
    trainer, batches_of = command.Trainer, command.Trainer.get_train_iterator

    def get_train_iterator(*args: Any, **kwargs: Any) -> Any:
        figures["batches"] = len(batches := batches_of(*args, **kwargs))
        return batches

    trainer.get_train_iterator = get_train_iterator
    # Long enough to use up the batches that the loaders made while the device woke.
    trainer.train_step = metered(trainer.train_step, lambda _, batch: batch[0]["ntokens"], 16)
    command.validate = timed("validation", command.validate)
    saver = command.checkpoint_utils
    saver.save_checkpoint = timed("saving", saver.save_checkpoint)


def meter_generation(command: Any) -> None:
    task_of = command.tasks.setup_task

    def setup_task(*args: Any, **kwargs: Any) -> Any:
        task = task_of(*args, **kwargs)
        task.inference_step = metered(task.inference_step, lambda *given: len(given[2]["id"]), 2)
        return task

    command.tasks.setup_task = setup_task


def best_product() -> float:
    device, size = ("cuda", 8192) if torch.cuda.is_available() else ("cpu", 512)
    matrix, rates = torch.randn(size, size, device=device, dtype=torch.bfloat16), []
    for _ in range(10):
        began = now()
        matrix @ matrix.T
        rates.append(2 * size**3 / (now() - began))
    return max(rates)


def main() -> None:
    name = sys.argv.pop(1)
    if name == "peak":
        figures["flops"] = best_product()
    else:
        command = import_module(f"fairseq_cli.{name}")
        (meter_training if name == "train" else meter_generation)(command)
        # fairseq would forget the peak after each update.
        torch.cuda.reset_peak_memory_stats = lambda *_: None  # type: ignore[assignment]
        figures.update(validation=0, saving=0)
        command.cli_main()
    figures["memory"] = torch.cuda.max_memory_allocated() if torch.cuda.is_available() else 0
    print(*(f"{key}={value}" for key, value in figures.items()))


if __name__ == "__main__":
    main()
