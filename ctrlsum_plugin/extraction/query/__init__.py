"""Find the sentences that answer a question, or bear on a topic."""
