"""The pretrained models that questions and digests use, whatever the selector's own encoder.

Their thresholds and weights hold for these models alone. Each is opened once, when first needed.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.backends.engines import open_encoder
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.text.script_coverage import MULTILINGUAL_ENCODER

if TYPE_CHECKING:
    from ctrlsum_plugin.backends.int8.reranker import Reranker

RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_ENGLISH_FINGERPRINT = "f134f405ecbad554"

Model = TypeVar("Model")
logger = logging.getLogger(__name__)


def encoder_for(is_english: bool, own: SentenceEncoder) -> SentenceEncoder | None:
    """The encoder for a language. This is `own` if it is the same model, so that a document's
    vectors are reused."""
    if is_english and own.fingerprint == _ENGLISH_FINGERPRINT:
        return own
    return _encoder(ENGLISH_ENCODER if is_english else MULTILINGUAL_ENCODER)


@cache
def reranker() -> "Reranker | None":
    from ctrlsum_plugin.backends.int8.reranker import open_reranker

    return _if_available(lambda: open_reranker(RERANKER))


@cache
def _encoder(name: str) -> SentenceEncoder | None:
    return _if_available(lambda: open_encoder(name, cpu=True, precision="int8"))


def _if_available(open_model: Callable[[], Model]) -> Model | None:
    """The model, or None with a warning. A machine with no network can still match words."""
    try:
        return open_model()
    except InputError as error:
        # Its remedy, `--encoder`, is for the selector's own encoder.
        logger.warning(f"{str(error).rsplit('; ', 1)[0]}; going on without it")
        return None
