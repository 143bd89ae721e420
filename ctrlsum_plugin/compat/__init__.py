"""Every workaround for fairseq, each with its reason."""

from ctrlsum_plugin.compat.batches import resume_with_the_same_batches
from ctrlsum_plugin.compat.checkpoints import (
    allow_safe_checkpoint_loading,
    checkpoints_to_load,
    read_checkpoints_on_every_rank,
    save_checkpoints_whole,
)
from ctrlsum_plugin.compat.console import end_commands_cleanly, restore_logging
from ctrlsum_plugin.compat.devices import settle_devices_first
from ctrlsum_plugin.compat.flags import (
    given_generation_flags,
    note_generation_flags,
    refuse_ignored_generation_flags,
    refuse_tpu_bf16,
    run_config,
)
from ctrlsum_plugin.compat.gradients import (
    keep_amp_scale_in_checkpoints,
    keep_fp16_gradients_apart,
    mend_distributed_data_parallel,
    stepped_parameters,
    touch,
    unscale_amp_gradients_once,
    unwrapped,
)
from ctrlsum_plugin.compat.hub import give_our_tasks_a_text_interface
from ctrlsum_plugin.compat.loading import (
    guard_checkpoint_loading,
    is_fairseqs,
    read_own_checkpoint,
    refuse_fairseq_architectures,
)

__all__ = [
    "allow_safe_checkpoint_loading",
    "checkpoints_to_load",
    "end_commands_cleanly",
    "give_our_tasks_a_text_interface",
    "given_generation_flags",
    "guard_checkpoint_loading",
    "is_fairseqs",
    "keep_amp_scale_in_checkpoints",
    "keep_fp16_gradients_apart",
    "mend_distributed_data_parallel",
    "note_generation_flags",
    "read_checkpoints_on_every_rank",
    "read_own_checkpoint",
    "refuse_fairseq_architectures",
    "refuse_ignored_generation_flags",
    "refuse_tpu_bf16",
    "restore_logging",
    "resume_with_the_same_batches",
    "run_config",
    "save_checkpoints_whole",
    "settle_devices_first",
    "stepped_parameters",
    "touch",
    "unscale_amp_gradients_once",
    "unwrapped",
]
