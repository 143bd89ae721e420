"""Everything that `register()` adds to fairseq."""

from functools import cache
from importlib import import_module

# Each registers itself with fairseq's decorators as it is imported.
_ADAPTERS = (
    "tasks.claim_checking",
    "tasks.conditional_extraction",
    "tasks.multitask_summarization",
    "tasks.subaspect_autoencoding",
    "models.autoencoder",
    "models.exported",
    "models.checker",
    "models.selectors",
    "models.pointer_generator",
    "models.pretrained",
    "criterions.balanced_support",
    "criterions.selection",
    "criterions.consistency_coverage",
    "criterions.adversarial_mse",
    "optim.papers",
    "scoring.rouge",
)


def register_all() -> None:
    _patch_fairseq()
    for name in _ADAPTERS:
        import_module(f"ctrlsum_plugin.{name}")


@cache
def _patch_fairseq() -> None:
    from ctrlsum_plugin import compat

    compat.allow_safe_checkpoint_loading()
    compat.patch_hub_interface()
    compat.guard_checkpoint_loading()
    compat.keep_amp_scale_in_checkpoints()
    compat.patch_distributed_data_parallel()
    compat.refuse_fairseq_architectures()
    compat.restore_logging()
    compat.resume_with_the_same_batches()
    compat.save_checkpoints_atomically()
    compat.patch_device_selection()
    compat.unscale_amp_gradients_once()
    compat.end_commands_cleanly()
