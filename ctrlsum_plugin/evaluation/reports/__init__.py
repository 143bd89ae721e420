"""Results as tables, text and a page."""
