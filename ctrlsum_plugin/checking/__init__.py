"""Whether a source supports what was written about it. Nothing here imports torch."""
