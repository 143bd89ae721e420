"""Sentences, words and tokenizers."""
