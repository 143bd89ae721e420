"""A document word by word: what `term_selector` reads, and what it predicts of a summary."""
