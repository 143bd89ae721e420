"""Versioned folders and files, written safely. Nothing here depends on a summarization method."""
