"""Which engine runs an encoder. Each is imported only if it is chosen."""

import logging
from pathlib import Path

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.core.errors import InputError

logger = logging.getLogger(__name__)


def open_encoder(name: str, *, cpu: bool = False, precision: str = "auto") -> SentenceEncoder:
    """A Hugging Face model, by name or folder. `int8` runs on the CPU; the rest is torch's."""
    if precision not in ("auto", "int8", "fp32", "bf16"):
        raise InputError(f"precision must be auto, int8, fp32 or bf16, not '{precision}'")
    # A folder is recorded by its whole path, so that it is found from anywhere.
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    if precision == "int8":
        from ctrlsum_plugin.backends.int8.cache import converted
        from ctrlsum_plugin.backends.int8.encoder import Int8Encoder, Unsupported

        try:
            return Int8Encoder(name, converted(name))
        except Unsupported as reason:
            logger.warning(f"'{name}' cannot run in int8 ({reason}), so torch runs it, more slowly")
            precision = "auto"
    from ctrlsum_plugin.backends.torch_encoder import TorchEncoder

    return TorchEncoder(name, cpu=cpu, precision=precision)
