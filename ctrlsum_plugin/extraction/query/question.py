"""What a question or a topic asks for."""

import re
from collections.abc import Collection
from typing import NamedTuple

from ctrlsum_plugin.text.words import words

# The words of "What did the group say about X?" that are not X.
_ASKING_WORDS = """
    a an the of on in to for and or about with by at as from that this it its their they s
    what why how when who which did do does was were is are be say said think thought
    discuss discussed discussing discussion summarize summarise talk talking talked group meeting
"""
_ASKING = frozenset(_ASKING_WORDS.split())


class Question(NamedTuple):
    text: str
    subject: str
    """The text, less the words of asking and the names of speakers."""
    speakers: frozenset[str]
    """Those of the document that it names."""


def parse_question(about: str, speakers: Collection[str] = ()) -> Question:
    subject, named = about, set()
    for name in sorted(speakers, key=lambda name: (-len(name), name)):
        # "Ann Lee" is also named by "Ann", and "Dr Ann Lee" by "Ann Lee".
        rest = " ".join(other for other in speakers if other != name).split()
        parts = [re.escape(part) for part in name.split() if len(part) > 2 and part not in rest]
        whole = [f"(?i:{re.escape(name)})"] * (name.lower() not in _ASKING) or [re.escape(name)]
        subject, found = re.subn(rf"(?<!\w)(?:{'|'.join(whole + parts)})(?!\w)", "", subject)
        if name and found:
            named.add(name)
    subject = re.sub(r"['’]?\w+|\?", lambda word: "" if _asks(word[0]) else word[0], subject)
    return Question(about, " ".join(subject.split()) if words(subject) else about, frozenset(named))


def _asks(word: str) -> bool:
    is_acronym = len(word) > 1 and word.isupper()
    return word == "?" or (word.lstrip("'’").lower() in _ASKING and not is_acronym)
