"""fairseq models: thin wrappers around the networks of the two methods."""
