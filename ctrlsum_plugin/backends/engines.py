"""Which engine runs an encoder. Each is imported only if it is chosen."""

import ctypes
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.pooling import PoolingConfig, load_pooling_config
from ctrlsum_plugin.core.errors import InputError

logger = logging.getLogger(__name__)


def open_encoder(
    name: str,
    *,
    cpu: bool = False,
    precision: str = "auto",
    batch_size: int | None = None,
    use_model_pooling: bool = False,
) -> SentenceEncoder:
    """A Hugging Face model, by name or folder. `int8` runs on the CPU; the rest is torch's.

    A new folder is prepared `use_model_pooling`. For a stored one, `require` sets the reading.
    """
    if precision not in ("auto", "int8", "fp32", "bf16"):
        raise InputError(f"precision must be auto, int8, fp32 or bf16, not '{precision}'")
    # A folder is recorded by its whole path, so that it is found from anywhere.
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    # First, since a file that is fetched later would make an int8 conversion look stale.
    reading = load_pooling_config(name) if use_model_pooling else PoolingConfig()
    encoder = _engine(name, cpu, precision, batch_size)
    encoder.set_pooling(reading)
    return encoder


def _engine(name: str, cpu: bool, precision: str, batch_size: int | None) -> SentenceEncoder:
    if precision == "int8":
        from ctrlsum_plugin.backends.int8.cache import cached_conversion
        from ctrlsum_plugin.backends.int8.encoder import Int8Encoder

        try:
            return Int8Encoder(name, cached_conversion(name))
        except UnsupportedModel as reason:
            logger.warning(f"'{name}' cannot run in int8 ({reason}), so torch runs it, more slowly")
            precision = "auto"
    from ctrlsum_plugin.backends.torch_encoder import TorchEncoder

    return TorchEncoder(name, cpu=cpu, precision=precision, batch_size=batch_size)


def precision_for(identity: Mapping[str, Any], asked: str, cpu: bool) -> str:
    """On a CPU, `auto` is int8 for a model or folder that records it."""
    is_int8 = asked == "auto" and identity.get("precision") == "int8"
    return "int8" if is_int8 and (cpu or not _has_gpu()) else asked


def _has_gpu() -> bool:
    """Only where NVIDIA's driver is installed is it worth importing torch to ask."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    from ctrlsum_plugin.backends.hardware import pick_device

    return pick_device().type == "cuda"
