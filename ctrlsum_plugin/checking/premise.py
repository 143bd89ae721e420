"""Build the entailment model's premise from the evidence and its context."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.checking.lines import Line

_MAX_WORDS = 100
_SENTENCE_WORDS = 56
_NEIGHBOUR_WORDS = 24
_WORD_LETTERS = 40
"""A longer run, such as an address, is cut: the model would spend dozens of tokens on it."""
_FIRST_PERSON = re.compile(r"\b(?:[Ii]['’]?m|I am|[Ii](?:['’](?:ll|ve|d))?|[Mm][ye])\b(?![.'’]\w)")
_THIRD_PERSON = {"i'm": " is", "im": " is", "i am": " is", "i'll": " will", "i've": " has"}
_THIRD_PERSON |= {"i'd": " would", "my": "'s"}
_PRONOUN = re.compile(r"^(?:\S+ ){0,3}\W?(?:s?he|they|it|his|her|their|th[ie]se?)\b", re.IGNORECASE)
_QUOTED = re.compile(r"""("[^"]*"|“[^”]*”)""")


def premise(lines: Sequence[Line], evidence: Sequence[int], claim: Sentence) -> str:
    """Join as many of the most useful lines as fit, in the source's order."""
    kept: dict[int, str] = {}
    left = _MAX_WORDS
    for at, limit in _by_priority(lines, evidence):
        if at in kept or not 0 <= at < len(lines):
            continue
        words = [word[:_WORD_LETTERS] for word in lines[at].text.split()]
        if len(words) > left < _NEIGHBOUR_WORDS:
            continue
        limit = min(limit, left)
        start = _nearest_part(words, claim, limit) if at in evidence else 0
        kept[at] = " ".join(words[start : start + limit]) + "..." * (start + limit < len(words))
        left -= min(limit, len(words)) + bool(lines[at].speaker)
    parts, speaker = [], ""
    for at in sorted(kept):
        text, line = kept[at], lines[at]
        if line.speaker:
            text = f"{line.speaker}: " * (line.speaker != speaker) + _named(text, line.speaker)
        parts.append(text + "." * text[-1:].isalnum())
        speaker = line.speaker
    return " ".join(parts)


def _by_priority(lines: Sequence[Line], evidence: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield each line's index and word limit, most useful first."""
    if not evidence:
        return
    best = evidence[0]
    yield from ((at, _SENTENCE_WORDS) for at in evidence[:2])
    if _PRONOUN.search(lines[best].text) and best - 1 not in evidence:
        yield best - 1, _NEIGHBOUR_WORDS
    yield from ((at, _SENTENCE_WORDS) for at in evidence[2:])
    # Either neighbour may deny what the evidence says.
    yield from ((at, _NEIGHBOUR_WORDS) for at in (best - 1, best + 1))
    if (heading := lines[best].heading) is not None:
        yield heading, _NEIGHBOUR_WORDS
    # A turn of a conversation is short, and often means little without those around it.
    if lines[best].speaker:
        for distance in range(1, 8):
            for at in evidence:
                yield from ((at + side, _NEIGHBOUR_WORDS) for side in (distance, -distance))


def _nearest_part(words: list[str], claim: Sentence, limit: int) -> int:
    """Return the start of the window of `limit` words that shares most with the claim."""
    if len(words) <= limit:
        return 0
    wanted = set(claim.content)
    hits = [not wanted.isdisjoint(Sentence(word, claim.language).terms) for word in words]
    return int(np.argmax(np.convolve(hits, np.ones(limit), "valid")))


def _named(text: str, speaker: str) -> str:
    """Replace "I" by the speaker's name, since an entailment model does not tie it to a label."""

    def third_person(word: re.Match[str]) -> str:
        return speaker + _THIRD_PERSON.get(word[0].lower().replace("’", "'"), "")

    parts = _QUOTED.split(text)
    parts[::2] = [_FIRST_PERSON.sub(third_person, part) for part in parts[::2]]
    return "".join(parts)
