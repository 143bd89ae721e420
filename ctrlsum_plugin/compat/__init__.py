"""Every workaround for fairseq, each with its reason. `registry.py` applies the patches."""

from ctrlsum_plugin.compat.batches import resume_with_the_same_batches
from ctrlsum_plugin.compat.checkpoints import (
    allow_safe_checkpoint_loading,
    checkpoints_to_load,
    read_checkpoints_on_every_rank,
    save_checkpoints_atomically,
)
from ctrlsum_plugin.compat.console import end_commands_cleanly, restore_logging
from ctrlsum_plugin.compat.devices import patch_device_selection
from ctrlsum_plugin.compat.flags import (
    given_generation_flags,
    note_generation_flags,
    refuse_ignored_generation_flags,
    refuse_tpu_bf16,
    run_config,
)
from ctrlsum_plugin.compat.gradients import (
    disable_flat_fp16_gradients,
    keep_amp_scale_in_checkpoints,
    patch_distributed_data_parallel,
    stepped_parameters,
    unscale_amp_gradients_once,
    unwrap_model,
    zero_loss,
)
from ctrlsum_plugin.compat.hub import patch_hub_interface
from ctrlsum_plugin.compat.loading import (
    guard_checkpoint_loading,
    is_fairseq_builtin,
    read_own_checkpoint,
    refuse_fairseq_architectures,
)

__all__ = [
    "allow_safe_checkpoint_loading",
    "checkpoints_to_load",
    "disable_flat_fp16_gradients",
    "end_commands_cleanly",
    "given_generation_flags",
    "guard_checkpoint_loading",
    "is_fairseq_builtin",
    "keep_amp_scale_in_checkpoints",
    "note_generation_flags",
    "patch_device_selection",
    "patch_distributed_data_parallel",
    "patch_hub_interface",
    "read_checkpoints_on_every_rank",
    "read_own_checkpoint",
    "refuse_fairseq_architectures",
    "refuse_ignored_generation_flags",
    "refuse_tpu_bf16",
    "restore_logging",
    "resume_with_the_same_batches",
    "run_config",
    "save_checkpoints_atomically",
    "stepped_parameters",
    "unscale_amp_gradients_once",
    "unwrap_model",
    "zero_loss",
]
