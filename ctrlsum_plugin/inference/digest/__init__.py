"""One summary of several documents, in which each sentence names its source."""
