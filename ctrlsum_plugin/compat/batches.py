"""The batches of a resumed run."""

from typing import Any

from fairseq.tasks import FairseqTask

from ctrlsum_plugin.compat.loading import is_our_task


def resume_with_the_same_batches() -> None:
    """fairseq builds its batches once, seeded by the epoch at which the process starts. A run
    resumed after the first epoch would thus train on other batches than an unbroken one."""
    previous = FairseqTask.get_batch_iterator

    def get_batch_iterator(task: Any, *args: Any, **kwargs: Any) -> Any:
        if is_our_task(task) and not kwargs.get("update_epoch_batch_itr"):
            # The iterator learns its true epoch from the checkpoint, just afterwards.
            kwargs["epoch"] = 1
        return previous(task, *args, **kwargs)

    FairseqTask.get_batch_iterator = get_batch_iterator
