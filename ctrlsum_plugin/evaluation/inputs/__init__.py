"""The references, and the outputs that are scored against them."""
