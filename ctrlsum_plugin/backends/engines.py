"""Choose the engine that runs a sentence encoder. Only the chosen one is imported."""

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
    """Open a Hugging Face encoder by name or folder: in int8 on ONNX Runtime, or else in torch.

    `use_model_pooling` takes the pooling and prompt from its sentence-transformers files, as a
    newly prepared folder does. For stored data, `SentenceEncoder.require` restores them instead.
    """
    if precision not in ("auto", "int8", "fp32", "bf16"):
        raise InputError(f"precision must be auto, int8, fp32 or bf16, not '{precision}'")
    # A folder is recorded by its absolute path, so that it is found from any directory.
    name = str(Path(name).resolve()) if Path(name).is_dir() else name
    # This comes first: a file that was downloaded later would make the int8 cache look stale.
    pooling = load_pooling_config(name) if use_model_pooling else PoolingConfig()
    encoder = _engine(name, cpu, precision, batch_size)
    encoder.set_pooling(pooling)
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
    """Resolve `auto` to int8 on a CPU, if the model or the prepared folder records int8."""
    is_int8 = asked == "auto" and identity.get("precision") == "int8"
    return "int8" if is_int8 and (cpu or not _has_gpu()) else asked


def _has_gpu() -> bool:
    """Importing torch is slow, so it is asked only where NVIDIA's driver is installed."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    from ctrlsum_plugin.backends.hardware import pick_device

    return pick_device().type == "cuda"
