"""What an evaluation measures, and how it resamples."""

from dataclasses import dataclass

from ctrlsum_plugin.readers.corpus import CorpusFile

# ROUGE, accuracy and macro-F1 are always measured: `rouge` alone asks for nothing more.
DEFAULT_METRICS = ("rouge", "length", "repetition", "selection", "consistency")
SLOW_METRICS = ("bleu", "chrf", "novelty")
METRICS = DEFAULT_METRICS + SLOW_METRICS


@dataclass(frozen=True)
class Settings:
    metrics: tuple[str, ...] = DEFAULT_METRICS
    sentences: int = 3
    """How many a selector was asked for: the `k` of adherence."""
    train: CorpusFile | None = None
    """The separate classifier's corpus."""
    samples: int = 10_000
    resamples: int = 1_000
    seed: int = 1
