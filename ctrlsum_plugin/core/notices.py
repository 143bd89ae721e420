"""Warnings about input."""

import logging
from functools import lru_cache

logger = logging.getLogger(__name__)


@lru_cache(maxsize=1 << 16)
def warn_once(message: str) -> None:
    """Commands read a corpus several times, and each pass would repeat the same warnings."""
    logger.warning(message)
