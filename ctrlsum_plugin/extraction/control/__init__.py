"""The sub-aspects: which sentences belong to each, and whether a selector follows them."""
