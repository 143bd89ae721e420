"""How much each sentence bears on a topic."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.extraction.chance import HIGH_CHANCE, unrelated
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.index import TermIndex, stems
from ctrlsum_plugin.text.words import words

# The words of "What did the group say about X?" that are not X.
_ASKING_WORDS = """
    a an the of on in to for and or about with by at as from that this it its their they s
    what why how when who which did do does was were is are be say said think thought
    discuss discussed discussing discussion summarize summarise talk talking talked group meeting
"""
_ASKING = frozenset(_ASKING_WORDS.split())
# In words.
_NEARBY, _AROUND, _BEFORE = 40, 300, 400
# Of a topic's words, the rarest so many are looked for.
_MOST_TERMS = 32
# A cosine that an unrelated sentence seldom reaches, and what it gains as sentences grow tenfold.
_CHANCE, _CHANCE_A_DECADE = 0.11, 0.07


class Topic(NamedTuple):
    subject: str
    """What is asked, less the words of asking and the names of speakers."""
    vector: NDArray
    speakers: frozenset[str] = frozenset()
    floor: float = 0.0
    """The cosine that counts as none, for an encoder that finds all sentences alike."""


def topics_of(documents: Sequence[EncodedDocument], about: str, encoder: Any) -> list[Topic | None]:
    """The topic `about` or, if that is blank, each document's own."""
    asked = [
        _parsed(about.strip() or document.layout.about.strip(), set(document.layout.speakers))
        for document in documents
    ]
    subjects = sorted({subject for subject, _ in asked if subject})
    if not subjects:
        return [None] * len(documents)
    topics, others = {}, unrelated(encoder)
    for subject, vector in zip(
        subjects, encoder.encode(subjects, as_queries=True).vectors, strict=True
    ):
        chance = float(_cosines(others.vectors, vector).min()) if others else 0
        topics[subject] = Topic(subject, vector, floor=chance if chance >= HIGH_CHANCE else 0)
    return [topics[text]._replace(speakers=named) if text else None for text, named in asked]


def _cosines(vectors: NDArray, vector: NDArray) -> NDArray:
    vectors = vectors.astype(np.float32)
    norms = np.linalg.norm(vectors, axis=1) * np.linalg.norm(vector)
    cosines: NDArray = vectors @ vector / norms.clip(min=1e-6)
    return cosines


def _parsed(about: str, speakers: set[str]) -> tuple[str, frozenset[str]]:
    subject, named = about, set()
    for name in sorted(speakers, key=lambda name: (-len(name), name)) if about else ():
        # "Ann Lee" is also named by "Ann", and "Dr Ann Lee" by "Ann Lee".
        rest = " ".join(other for other in speakers if other != name).split()
        parts = [re.escape(part) for part in name.split() if len(part) > 2 and part not in rest]
        whole = [f"(?i:{re.escape(name)})"] * (name.lower() not in _ASKING) or [re.escape(name)]
        subject, found = re.subn(rf"(?<!\w)(?:{'|'.join(whole + parts)})(?!\w)", "", subject)
        if name and found:
            named.add(name)
    subject = subject_of(subject)
    return " ".join(subject.split()) if words(subject) else about, frozenset(named)


def subject_of(about: str) -> str:
    """A topic less the words of asking."""
    return re.sub(r"['’]?\w+|\?", lambda word: "" if _asks(word[0]) else word[0], about)


def _asks(word: str) -> bool:
    is_acronym = len(word) > 1 and word.isupper()
    return word == "?" or (word.lstrip("'’").lower() in _ASKING and not is_acronym)


@dataclass(frozen=True)
class Bearing:
    signals: dict[str, NDArray]
    """Each [N]."""
    asked_terms: list[int]
    """The terms of the index that the topic has."""
    is_found: bool
    """Whether anything in the document bears on the topic."""


def bearing_on(topic: Topic, document: EncodedDocument, index: TermIndex) -> Bearing:
    sizes = index.sizes.clip(min=1)
    cosine = (_cosines(document.vectors, topic.vector) - topic.floor) / max(1 - topic.floor, 0.01)
    asked = set(stems(topic.subject))
    terms = sorted(index.terms[stem] for stem in asked if stem in index.terms)
    holds = _holders(index, terms)
    rarity = np.log((len(sizes) + 1) / holds.sum(axis=1))
    usual = holds.sum(axis=1) / sizes.sum()
    speaks = np.array([name in topic.speakers for name in document.layout.speakers] or 0 * sizes)

    def excess(density: Any, reach: int) -> NDArray:
        """How much commoner the topic's words are in a stretch than in the whole."""
        each = (np.log1p(density(x, sizes, reach) / y) for x, y in zip(holds, usual, strict=True))
        return sum(each, np.zeros(len(sizes))) / math.sqrt(max(len(holds), 1))

    places = sizes.cumsum() / sizes.sum()
    signals = {
        "meaning": cosine,
        # One close sentence says more of a passage than many that are vaguely near.
        "meaning around": np.log(_around(np.exp(10 * cosine) * sizes, sizes, _AROUND) + 1e-9),
        "words": rarity @ holds / (rarity.sum() or 1),
        "words around": excess(_around, _AROUND),
        # A subject is named when it is raised, and then talked of.
        "words before": excess(_before, _BEFORE),
        "speaker nearby": _around(speaks * sizes, sizes, _NEARBY),
        "speaker around": _around(speaks * sizes, sizes, _AROUND),
        # A meeting opens by naming every subject, and may close so.
        "agenda": np.exp(-15 * places) * bool(document.layout.speakers),
        "closing": np.exp(15 * (places - 1)) * bool(document.layout.speakers),
    }
    is_near = cosine.max() >= _CHANCE + _CHANCE_A_DECADE * math.log10(len(sizes))
    is_named = 2 * holds.sum(axis=0).max() > min(len(asked), _MOST_TERMS) or speaks.any()
    return Bearing(signals, terms, bool(is_near or is_named))


def _holders(index: TermIndex, terms: Sequence[int]) -> NDArray[np.bool_]:
    """[terms, N]: which sentences have each."""
    rarest = sorted(terms, key=np.bincount(index.term_of).item)[:_MOST_TERMS]
    holds = np.zeros((len(rarest), len(index.sizes)), bool)
    for row, term in zip(holds, rarest, strict=True):
        row[index.sentence_of[index.term_of == term]] = True
    return holds


def _around(amounts: NDArray, sizes: NDArray, reach: int) -> NDArray:
    """[N]: the amount for each word around a sentence, fading out over twice `reach` words."""
    middles = sizes.cumsum() - sizes / 2
    low, high = (middles - reach).clip(min=0), (middles + reach).clip(max=sizes.sum())
    once = _between(amounts, sizes, low, high) / (high - low)
    return _between(once * sizes, sizes, low, high) / (high - low)


def _before(amounts: NDArray, sizes: NDArray, reach: int) -> NDArray:
    """[N]: the amount for each of the `reach` words up to a sentence's end."""
    return _between(amounts, sizes, sizes.cumsum() - reach, sizes.cumsum()) / reach


def _between(amounts: NDArray, sizes: NDArray, low: NDArray, high: NDArray) -> NDArray:
    """How much of the sentences' amounts lies between two places, counted in words."""
    ends, running = np.pad(sizes.cumsum(), (1, 0)), np.pad(amounts.cumsum(), (1, 0))
    return (np.interp(high, ends, running) - np.interp(low, ends, running)).clip(min=0)
