"""From documents to what a selector knows of them."""
