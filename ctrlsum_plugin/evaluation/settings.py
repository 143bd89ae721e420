"""What an evaluation measures, and how it resamples."""

from dataclasses import dataclass

from ctrlsum_plugin.evaluation.metrics import METRICS
from ctrlsum_plugin.readers.corpus import CorpusFile


@dataclass(frozen=True)
class Settings:
    metrics: tuple[str, ...] = tuple(name for name in METRICS if not METRICS[name].is_slow)
    split_sentences: bool = False
    """Whether ROUGE-L looks for sentences inside a line."""
    sentences: int = 3
    """How many sentences a selector was asked for: the `k` of adherence."""
    train: CorpusFile | None = None
    """The corpus that trains the classifier of the consistency proxies."""
    samples: int = 10_000
    resamples: int = 1_000
    seed: int = 1
