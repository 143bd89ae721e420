"""A plain torch network as a fairseq model."""

from typing import Any, ClassVar

from fairseq.models import BaseFairseqModel
from torch import nn

from ctrlsum_plugin.core.errors import InputError


class Model(BaseFairseqModel):
    task_name: ClassVar[str]

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        self.num_updates = 0

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "Model":
        if getattr(task, "name", None) != cls.task_name:
            raise InputError(f"--arch {cfg._name} needs --task {cls.task_name}")
        return cls(cls.build_network(cfg, task))

    @classmethod
    def build_network(cls, cfg: Any, task: Any) -> nn.Module:
        raise NotImplementedError

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        """Pass the task's name, so that a checkpoint of another task is refused."""
        return super().from_pretrained(*args, **{"task": cls.task_name, **kwargs})

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.network(*args, **kwargs)

    def set_num_updates(self, num_updates: int) -> None:
        self.num_updates = num_updates
