"""The steps around a generator: what it reads, where its outputs end, and which are chosen."""
