"""The selectors, and their losses."""
