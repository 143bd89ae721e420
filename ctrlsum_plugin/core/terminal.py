"""Users' text must not be able to steer a terminal."""

import re

# Control characters that are not white space.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters as JSON does, so a line of JSON keeps its value."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
