"""The device that one of fairseq's commands runs on."""

import os
import sys
from typing import Any

import torch
from fairseq import tasks
from fairseq.distributed import utils as distributed

from ctrlsum_plugin.backends.hardware import gpu_incompatibility
from ctrlsum_plugin.compat.flags import run_config
from ctrlsum_plugin.core.errors import InputError

_TORCHRUN = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK")


def patch_device_selection() -> None:
    """Choose the device both before ranks start and before a task is set up. Some commands only do
    the second, and fairseq-hydra-train loads no plugin until its ranks have started.

    This changes the whole process, so it does nothing in a program that only imports fairseq.
    """
    if "fairseq_cli" not in sys.modules:
        return
    previous_call, previous_setup = distributed.call_main, tasks.setup_task

    def call_main(run: Any, *args: Any, **kwargs: Any) -> None:
        if run.common.cpu:
            _keep_ranks_on_the_cpu(run.distributed_training)
        _select_device(run)
        previous_call(run, *args, **kwargs)

    def setup_task(cfg: Any, **kwargs: Any) -> Any:
        # Settings that come from a checkpoint belong to another run.
        if not kwargs.get("from_checkpoint") and (run := run_config(cfg)).task is not None:
            _select_device(run)
        return previous_setup(cfg, **kwargs)

    distributed.call_main, tasks.setup_task = call_main, setup_task


def _select_device(run: Any) -> None:
    if run.common.cpu:
        _hide_gpus()
    elif torch.cuda.is_available() and (reason := gpu_incompatibility()):
        raise InputError(f"{reason}; install a build of torch for that card, or pass --cpu")
    if not (run.common.fp16 or run.common.amp or getattr(run.task, "autocast_bf16", False)):
        # Otherwise cuDNN uses TF32, which rounds the inputs of fp32 products to 10 bits.
        torch.backends.cudnn.allow_tf32 = False


def _hide_gpus() -> None:
    """Even with --cpu, fairseq uses any available GPU for gradient norms, for pinned memory and for
    its first all-reduce."""
    if torch.distributed.is_initialized() and torch.distributed.get_backend() == "nccl":
        raise InputError(
            "a run on the CPU has started a rank for each GPU; "
            "set distributed_training.distributed_world_size=1"
        )
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    # CUDA may have read that variable already.
    torch.cuda.is_available = lambda: False


def _keep_ranks_on_the_cpu(ranks: Any) -> None:
    """By default fairseq starts a rank for each GPU that it sees, and joins them with nccl."""
    if ranks.distributed_backend == "nccl":
        ranks.distributed_backend = "gloo"
    if ranks.distributed_init_method is None and all(map(os.getenv, _TORCHRUN)):
        ranks.distributed_init_method = "env://"
        ranks.distributed_world_size = int(os.environ["WORLD_SIZE"])
        ranks.distributed_rank = int(os.environ["RANK"])
    if ranks.distributed_init_method is not None:
        ranks.distributed_no_spawn = True
    elif ranks.distributed_world_size in (1, torch.cuda.device_count()):
        ranks.distributed_world_size = 1
    elif "SLURM_PROCID" not in os.environ:
        raise InputError(
            "with --cpu, fairseq starts no ranks of its own; start each with "
            "--distributed-init-method and --distributed-rank, or with torchrun"
        )
