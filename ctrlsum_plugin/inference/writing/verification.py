"""Whether a claim may be printed, and which of the source's words can stand in for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ctrlsum_plugin.checking.checker import Source
from ctrlsum_plugin.checking.facts.lexicon import is_common, lexicon
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.core.support import is_weak
from ctrlsum_plugin.inference.conversation.attribution import Attribution
from ctrlsum_plugin.inference.writing.qualifiers import (
    ATTRIBUTION,
    dropped_qualifier,
    with_attribution,
)

WEAK = "had little support in the text"
LACKING = "had a number, a name or a quotation that the text lacks"
GARBLED = "had a word that is neither English nor the text's"
MISATTRIBUTED = "gave words to the wrong speaker"
_DROPPED = "left out {}"

_MOST_NOVEL = 0.4
"""Of a claim's words of content. The checker passes much that a generator makes up to fill its
length, such as "Click here for the latest news". Chosen on validation articles."""
_SHORT_WORD = 5

_OPENING_MARK = re.compile(r"(?<!\w)['\"‘“]")
_QUOTED = re.compile(r"(?<!\w)['\"‘“](\w+(?: \w+){2,})[.,!?]?['\"’”](?!\w)")


@dataclass(frozen=True)
class Verifier:
    source: Source
    text: str = ""
    """The source's, in which to see whether quoted words were spoken."""
    attribution: Attribution | None = None
    """For a conversation."""
    brief: str = ""
    """What the generator read, if its claims are to keep mostly to those words."""

    def fault(self, claim: str) -> str:
        """Why the claim may not be printed, or nothing. The checker's backbone may read it."""
        return self.surface_fault(claim) or (WEAK if self._is_weak(claim) else "")

    def surface_fault(self, claim: str) -> str:
        """As `fault`, but only what is seen without a model."""
        if self.source.missing(claim) or self._makes_up_speech(claim):
            return LACKING
        if self.attribution and self.attribution.misattributed(claim):
            return MISATTRIBUTED
        if self.source.language == "en":
            if self.brief and self._novel_share(claim) >= _MOST_NOVEL:
                return WEAK
            if self.brief and self._is_garbled(claim):
                return GARBLED
            for evidence in self.evidence(claim):
                kind = dropped_qualifier(claim, evidence)
                if kind and not (self.attribution and kind == ATTRIBUTION):
                    return _DROPPED.format(kind)
        return ""

    def credited(self, claim: str) -> str:
        """The claim with the attribution that it left out. It is empty if it left none out."""
        if self.surface_fault(claim) != _DROPPED.format(ATTRIBUTION):
            return ""
        return with_attribution(claim, self.evidence(claim)[0])

    def evidence(self, claim: str) -> list[str]:
        """The sentence that covers most of the claim, and the one that covers the rest."""
        if not (nearest := self.source.nearest(claim)):
            return []
        ours, theirs = (Sentence(text, self.source.language) for text in (claim, nearest))
        rest = [term for term in ours.content if term not in theirs.terms]
        words = [ours.spellings[term] for term in rest if term in ours.spellings]
        second = self.source.nearest(" ".join(words)) if len(words) > 2 else ""
        return [" ".join(one.split()) for one in dict.fromkeys([nearest, second]) if one]

    def story_share(self, headline: str, sentence: str) -> float:
        """How much of the headline's content the sentence, or the source's behind it, has."""
        return shared_share(
            headline, [sentence, *self.evidence(sentence)[:1]], self.source.language
        )

    def stand_in(self, claim: str) -> str:
        """The source's sentence for it. There is none if that is weak too, as a sentence is that
        the source goes on to deny."""
        if self.attribution:
            sentence = self.attribution.stand_in(claim)
        else:
            sentence = "".join(self.evidence(claim)[:1])
        return sentence if sentence and not self._is_weak(sentence) else ""

    def _novel_share(self, claim: str) -> float:
        terms = Sentence(claim, "en").content
        return sum(term not in self._brief_terms for term in terms) / max(len(terms), 1)

    def _is_garbled(self, claim: str) -> bool:
        """Barred from repeating a term, a generator misspells it: "anaphic" for "anaphoric"."""
        spellings = Sentence(claim, "en").spellings.items()
        strange = (word for term, word in spellings if term not in self._brief_terms)
        return any(
            len(word) > _SHORT_WORD and not is_common(word) and word not in self.text.casefold()
            for word in strange
            if word not in lexicon().names
        )

    @cached_property
    def _brief_terms(self) -> set[str]:
        return set(Sentence(self.brief, "en").content)

    def _is_weak(self, claim: str) -> bool:
        """In a language that the checker cannot read, a claim needs only some evidence."""
        if self.source.language != "en":
            return not self.source.nearest(claim)
        return is_weak(self.source.check([claim])[0])

    def _makes_up_speech(self, claim: str) -> bool:
        """Whether it puts quotation marks around words that the text has only outside them."""
        for words in _QUOTED.findall(claim) if not self.attribution else ():
            paragraphs = (one.partition(words) for one in re.split(r"\n\s*\n", self.text))
            befores = [before for before, found, _ in paragraphs if found]
            if befores and not any(map(_OPENING_MARK.search, befores)):
                return True
        return False


def shared_share(claim: str, others: Sequence[str], language: str) -> float:
    """How much of a claim's content the others have, from 0 to 1."""
    terms = set(Sentence(claim, language).content)
    return len(terms & set(Sentence(" ".join(others), language).content)) / max(len(terms), 1)
