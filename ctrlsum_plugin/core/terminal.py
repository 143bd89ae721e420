"""Keep control characters in users' text from acting on a terminal."""

import re

# Control characters that are not white space, and those that can show text in another order.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_EMBEDDING = re.compile(r"[\u202a-\u202c\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape control characters as JSON does, so that a line of JSON keeps its value."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def strip_bidi_embeddings(text: str) -> str:
    """Drop bidirectional embeddings and isolates, which are too common in Arabic to escape."""
    return _EMBEDDING.sub("", text)
