"""The options of `ctrlsum_plugin.load`."""

from dataclasses import dataclass

from ctrlsum_plugin.core.errors import InputError


@dataclass(frozen=True)
class LoadOptions:
    encoder: str | None = None
    """A local copy of the selector's sentence encoder."""
    cpu: bool = False
    precision: str = "auto"
    batch_size: int | None = None

    def __post_init__(self) -> None:
        if self.precision not in ("auto", "int8", "fp32", "bf16"):
            raise InputError(f"precision must be auto, int8, fp32 or bf16, not '{self.precision}'")
        size = self.batch_size
        if size is not None and not (isinstance(size, int) and size >= 1):
            raise InputError(f"batch_size must be 1 or more, not {size!r}")
