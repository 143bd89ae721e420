"""Whether a source supports what was written about it. Only `training` imports torch."""
