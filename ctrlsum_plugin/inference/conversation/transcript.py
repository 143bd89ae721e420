"""An index of a conversation: who said which terms, and what the speakers are called."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from ctrlsum_plugin.checking.facts.lexicon import lexicon
from ctrlsum_plugin.inference.conversation.condensing import topic_terms
from ctrlsum_plugin.inference.conversation.dialogue_acts import (
    DISAGREEMENT,
    refused_offers,
    turns_of,
)
from ctrlsum_plugin.inference.conversation.utterances import Utterance

_LONG_QUOTATION = 30


class Transcript:
    def __init__(self, utterances: list[Utterance]) -> None:
        self.utterances, self.turns = utterances, turns_of(utterances)
        self.speakers = {one.speaker for one in utterances} - {""}
        self.refused = refused_offers(utterances)
        self.rebutted = {
            at: utterances[before[0]].speaker
            for before, turn in pairwise(self.turns)
            if DISAGREEMENT.search(utterances[turn[0]].text)
            for at in turn
        }
        """For each utterance of a turn that opens by disagreeing, the speaker whom it answers."""
        self.terms = [topic_terms(one.text) for one in utterances]
        self._postings = defaultdict(list)
        for index, terms in enumerate(self.terms):
            for term in terms:
                self._postings[term].append(index)
        self._aliases = _aliases(self.speakers)
        self.mention = _mention_pattern(self.speakers, self._aliases)

    def named(self, text: str) -> list[str]:
        """List the speakers whom the text mentions."""
        return [self._aliases[name.lower()] for name in self.mention.findall(text)]

    def content(self, text: str) -> set[str]:
        """Return the text's terms, without the speakers' names."""
        return topic_terms(self.mention.sub("", text))

    def matches(self, terms: set[str]) -> dict[int, set[str]]:
        """Map each utterance that has any of the terms to those that it has."""
        shared = defaultdict(set)
        for term in sorted(terms):
            for index in self._postings.get(term, ()):
                shared[index].add(term)
        return shared

    def weight(self, terms: Iterable[str]) -> float:
        """Sum their IDF. A term that nobody said is the writer's wording, and counts half."""
        counts = (len(self._postings.get(term, ())) for term in terms)
        return math.fsum(math.log1p(len(self.terms) / (n or 1)) / (1 if n else 2) for n in counts)

    def evidence(self, claim: str) -> list[int]:
        """Cover the claim greedily with utterances, best first. Each must add two terms, unless
        the claim has only one."""
        terms, found = self.content(claim), []
        least = min(len(terms), 2)
        while shared := {at: own for at, own in self.matches(terms).items() if len(own) >= least}:
            scores = {at: self.weight(own) * self.quotability(at) for at, own in shared.items()}
            found.append(max(scores, key=scores.__getitem__))
            terms -= shared[found[-1]]
        return found

    def quotability(self, index: int) -> float:
        """Score an utterance from 0 to 1, lower if it is broken off or long."""
        text = self.utterances[index].text
        is_whole = not text[0].islower() and text[-1] != "," and not re.search("[—…]", text)
        return (1 if is_whole else 0.6) * min(_LONG_QUOTATION / len(text.split()), 1)

    def quotation(self, index: int, verb: str = "") -> str:
        """Quote an utterance under its speaker's name. A refused offer comes with its refusal."""
        speaker, text, _ = self.utterances[index]
        reply = ""
        if not verb and index in self.refused:
            reply = " " + self.quotation(self.refused[index], "replied")
        verb = verb or ("asked" if text.endswith("?") else "said")
        return (f"{speaker} {verb}: “{text.rstrip(' ,—')}”" if speaker else text) + reply


def _aliases(speakers: set[str]) -> dict[str, str]:
    """Map each whole name to its speaker, and each part of a name that is theirs alone."""
    known = lexicon()
    parts = [
        (part, speaker)
        for speaker in speakers
        for part in set(re.findall(r"[^\W\d_]{2,}", speaker.lower()))
        if part in known.names or part not in known.common
    ]
    uses = Counter(part for part, _ in parts)
    whole = {speaker.lower(): speaker for speaker in sorted(speakers)}
    return {part: speaker for part, speaker in parts if uses[part] == 1} | whole


def _mention_pattern(speakers: set[str], aliases: dict[str, str]) -> re.Pattern[str]:
    """A name has a capital, unless its label has none: "Will" is someone, and "will" is not."""
    spellings = {*speakers}
    for alias in aliases:
        spellings |= {alias.title(), alias.capitalize(), alias.upper()}
    known = sorted((one for one in spellings if one.lower() in aliases), key=len)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, known[::-1])) or '(?!)'})(?!\w)")
