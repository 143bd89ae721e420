"""From a network's scores to a summary's sentences. Every value and cost is a log-probability."""
