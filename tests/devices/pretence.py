"""Faults for `sabotage.attempt`: a command is told of GPUs that are not there."""

from functools import partial

import torch
from faults.sabotage import _patch

# What the usual build of torch for CUDA 13 reports.
_BUILDS = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


def gpus(count, capability=(9, 0)):
    """torch reports them, and any use of one fails."""
    return partial(_pretend_to_fairseq, count, capability)


def full_gpu(function):
    """`function`, named like `module:Class.method`, finds no room."""
    return partial(_patch, function, _find_no_room)


def telling_of_tf32():
    """Each LSTM prints whether cuDNN may use TF32."""
    return partial(torch.nn.modules.module.register_module_forward_pre_hook, _tell_of_tf32)


def pretend(patch, count, capability):
    def refuse(*args, **kwargs):
        raise AssertionError("a GPU was used")

    answers = {
        "is_available": lambda: True,
        "device_count": lambda: count,
        "get_device_capability": lambda *_: capability,
        "get_device_name": lambda *_: "Card",
        "get_arch_list": lambda: _BUILDS,
        "get_rng_state": torch.get_rng_state,
        "current_device": refuse,
        "set_device": refuse,
    }
    for name, answer in answers.items():
        patch(torch.cuda, name, answer)


def _pretend_to_fairseq(count, capability):
    from fairseq.dataclass.configs import DistributedTrainingConfig

    pretend(setattr, count, capability)
    # It counted the GPUs as it was imported.
    DistributedTrainingConfig.__dataclass_fields__["distributed_world_size"].default = count


def _find_no_room(*args, **kwargs):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")


def _tell_of_tf32(module, inputs):
    if isinstance(module, torch.nn.LSTM):
        print(f"rnn in {torch.backends.cudnn.rnn.fp32_precision}", flush=True)
