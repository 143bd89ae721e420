"""Search for the best set of sentences. Every score and penalty is a log-probability."""
