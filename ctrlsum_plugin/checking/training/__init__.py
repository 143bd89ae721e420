"""The checker's training code: its prepared folder, its batches and its torch network."""
