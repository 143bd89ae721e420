"""`--task subaspect_autoencoding`: two updates a batch, the adversary's and then the rest's."""

from typing import Any

import torch
from fairseq.tasks import register_task

from ctrlsum_plugin import compat
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.extraction.relabelling.batches import OracleSentences
from ctrlsum_plugin.tasks.base import Sample, TaskConfig
from ctrlsum_plugin.tasks.datasets import BatchedDataset
from ctrlsum_plugin.tasks.encoded import EncodedTask


@register_task("subaspect_autoencoding", dataclass=TaskConfig)
class SubaspectAutoencodingTask(EncodedTask):
    """fairseq calls `train_step` for each micro-batch before it reduces gradients, so neither
    update can be made there. That step gathers the adversary's gradient and keeps its batch;
    `optimizer_step` moves the adversary, then replays the batches for the autoencoder."""

    name = "subaspect_autoencoding"
    criterion_name = "adversarial_mse"

    def __init__(self, cfg: TaskConfig) -> None:
        super().__init__(cfg)
        if self.run.common.fp16 or self.run.common.amp:
            raise InputError(
                "the autoencoder's two updates cannot share one loss scale, so --fp16 and --amp "
                "are not supported; use --autocast-bf16 or neither"
            )
        if self.run.optimization.clip_norm:
            raise InputError("--clip-norm would reach only one of the two updates; leave it out")
        self._batches: list[Sample] = []

    def load_dataset(self, split: str, combine: bool = False, **kwargs: Any) -> None:
        self.datasets[split] = BatchedDataset(OracleSentences(self.stored_split(split)))

    def train_step(
        self,
        sample: Sample,
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[torch.Tensor, int, dict[str, Any]]:
        self._criterion = criterion
        if not ignore_grad:
            self._batches.append(sample)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        network = compat.unwrap_model(model).network
        autoencoder = network.autoencoder_parameters()
        # Optimizers pass over a weight with no gradient, so one can serve as two.
        for weight in autoencoder:
            weight.grad = None
        optimizer.step()
        network.adversary.zero_grad()
        for weight, gradient in zip(autoencoder, self._replay(network, autoencoder), strict=True):
            weight.grad = gradient.view_as(weight)
        optimizer.step()

    def _replay(self, network: Any, weights: list[torch.Tensor]) -> list[torch.Tensor]:
        """The second update's gradients: the mean over every rank's kept sentences."""
        sizes = [weight.numel() for weight in weights]
        totals = weights[0].new_zeros(sum(sizes) + 1)
        while self._batches:
            sample = self._batches.pop(0)
            with self.precision(network):
                loss = self._criterion.autoencoder_loss(network(**sample["net_input"]))
            totals[:-1] += torch.cat(
                [part.flatten() for part in torch.autograd.grad(loss, weights)]
            )
            totals[-1] += sample["nsentences"]
        if torch.distributed.is_initialized():
            torch.distributed.all_reduce(totals)
        return list((totals[:-1] / totals[-1]).split(sizes))
