"""Decide whether a claim may be printed, and find the source's words that can stand in for it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ctrlsum_plugin.checking.checker import Source
from ctrlsum_plugin.checking.facts.lexicon import is_common, lexicon
from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.core.support import is_weak
from ctrlsum_plugin.inference.conversation.attribution import Attribution
from ctrlsum_plugin.inference.writing.lists import SourceList, SourceLists
from ctrlsum_plugin.inference.writing.qualifiers import (
    ATTRIBUTION,
    dropped_qualifier,
    with_attribution,
)
from ctrlsum_plugin.text.words import count_words

# Each fault completes the note "what was written for a sentence ...".
WEAK = "had little support in the text"
LACKING = "had a number, a name or a quotation that the text lacks"
GARBLED = "had a word that is neither English nor the text's"
PART_OF_LIST = "gave only a part of a list"
SPLICED = "did not keep to one sentence of the text"
_DROPPED = "left out {}"

_MOST_NOVEL = 0.4
"""The share of a claim's content words that may be absent from the brief. The checker passes much
of the padding that a generator invents, such as "Click here for the latest news". The value was
chosen on validation articles."""
_SHORT_WORD = 5
_LIST_WORDS = 150
"""A longer list would swamp a summary, so it is left out and does not stand in."""

_OPENING_MARK = re.compile(r"(?<!\w)['\"‘“]")
_QUOTED = re.compile(r"(?<!\w)['\"‘“](\w+(?: \w+){2,})[.,!?]?['\"’”](?!\w)")
_DOCUMENT = r"(?:this|the present) (?:paper|article|work|study|document|proposal|pep)"
_PRESENTS = r"(?:present|describe|propose|introduce)s?"
_FRAME = re.compile(rf"(?i)(?:in {_DOCUMENT},? )?(?:{_DOCUMENT}|we)\b(?: {_PRESENTS}\b)?")
_OWN_WORK = re.compile(rf"(?i)\b(?:{_DOCUMENT}|we|our)\b")


@dataclass(frozen=True)
class Verifier:
    """The checker, together with rules for the faults that it is known to miss."""

    source: Source
    text: str = ""
    """The document's text, in which quotations are looked up."""
    attribution: Attribution | None = None
    """Checks who said what, if the document is a conversation."""
    brief: str = ""
    """What the generator read. If it is set, claims must keep mostly to its words."""
    lists: SourceLists | None = None
    compresses_only: bool = False
    """Whether a claim may only shorten one source sentence. On papers and proposals the generator
    splices sentences and adds words, and the checker passes much of that."""

    def fault(self, claim: str) -> str:
        """Why the claim may not be printed, or the empty string if it may."""
        return self.rule_fault(claim) or (WEAK if self._is_weak(claim) else "")

    def rule_fault(self, claim: str) -> str:
        """Like `fault`, but with the rules alone, so that the entailment model does not run."""
        if self.source.missing(claim) or self._invents_quotation(claim):
            return LACKING
        if self.attribution and (fault := self.attribution.fault(claim)):
            return fault
        if self.source.language == "en":
            if self.brief and self._novel_share(claim) >= _MOST_NOVEL:
                return WEAK
            if self.brief and self._is_garbled(claim):
                return GARBLED
            if self._misstated_list(claim):
                return PART_OF_LIST
            for evidence in self.evidence(claim):
                kind = dropped_qualifier(claim, evidence)
                if kind and not (self.attribution and kind == ATTRIBUTION):
                    return _DROPPED.format(kind)
        return ""

    def sentence_fault(self, sentence: str) -> str:
        """Like `fault`, for a sentence that was generated for the summary."""
        if self.compresses_only and not is_compression(sentence, self.source.nearest(sentence)):
            return SPLICED
        return self.fault(sentence)

    def is_spliced_title(self, title: str) -> bool:
        return self.compresses_only and not is_title_of(title, self.source.nearest(title))

    def with_attribution(self, claim: str, is_short: bool = False) -> str:
        """The claim with the attribution that it left out, or nothing if it left none out."""
        if self.rule_fault(claim) != _DROPPED.format(ATTRIBUTION):
            return ""
        return with_attribution(claim, self.evidence(claim)[0], is_short)

    def evidence(self, claim: str) -> list[str]:
        """The source sentence that covers most of the claim, and the one that covers the rest."""
        if not (nearest := self.source.nearest(claim)):
            return []
        ours, theirs = (Sentence(text, self.source.language) for text in (claim, nearest))
        rest = [term for term in ours.content if term not in theirs.terms]
        words = [ours.spellings[term] for term in rest if term in ours.spellings]
        second = self.source.nearest(" ".join(words)) if len(words) > 2 else ""
        return [" ".join(one.split()) for one in dict.fromkeys([nearest, second]) if one]

    def repeats_word(self, line: str) -> bool:
        """Whether it repeats a word more often than its evidence does, as a generator does to fill
        a headline's length: "Lock files for apps and apps"."""
        ours, theirs = (
            Counter(Sentence(text, self.source.language).content)
            for text in (line, self.source.nearest(line))
        )
        return bool(self.brief) and any(n > max(theirs[term], 1) for term, n in ours.items())

    def story_share(self, headline: str, sentence: str) -> float:
        """The share of the headline's content that is in the sentence or in its evidence."""
        return shared_share(
            headline, [sentence, *self.evidence(sentence)[:1]], self.source.language
        )

    def stand_in(self, claim: str) -> str:
        """The source's sentence for the claim. There is none if the checker finds that sentence
        weak too, as it does when the source goes on to deny it."""
        if self.attribution:
            sentence = self.attribution.stand_in(claim)
        else:
            sentence = "".join(self.evidence(claim)[:1])
            if self._misstated_list(sentence):
                return ""
        return sentence if sentence and not self._is_weak(sentence) else ""

    def whole_list(self, claim: str) -> str:
        """The list that the claim or its evidence gives a part of, if it is short enough."""
        found = self._misstated_list(claim) or self._misstated_list(self.source.nearest(claim))
        return (
            found.text if found and found.items and count_words(found.text) <= _LIST_WORDS else ""
        )

    def _misstated_list(self, claim: str) -> SourceList | None:
        if not (self.lists and claim):
            return None
        lists = filter(None, map(self.lists.containing, self.evidence(claim)))
        return next((one for one in lists if one.is_misstated_by(claim)), None)

    def _novel_share(self, claim: str) -> float:
        terms = Sentence(claim, "en").content
        return sum(term not in self._brief_terms for term in terms) / max(len(terms), 1)

    def _is_garbled(self, claim: str) -> bool:
        """N-gram blocking can make a generator misspell a term, as "anaphic" for "anaphoric"."""
        spellings = Sentence(claim, "en").spellings.items()
        novel = (word for term, word in spellings if term not in self._brief_terms)
        return any(
            len(word) > _SHORT_WORD and not is_common(word) and word not in self.text.casefold()
            for word in novel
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

    def _invents_quotation(self, claim: str) -> bool:
        """Whether it puts quotation marks around words that the text has only outside them."""
        for words in _QUOTED.findall(claim) if not self.attribution else ():
            paragraphs = (one.partition(words) for one in re.split(r"\n\s*\n", self.text))
            befores = [before for before, found, _ in paragraphs if found]
            if befores and not any(map(_OPENING_MARK.search, befores)):
                return True
        return False


def shared_share(claim: str, others: Sequence[str], language: str) -> float:
    """The share of a claim's content words that the other texts have, from 0 to 1."""
    terms = set(Sentence(claim, language).content)
    return len(terms & set(Sentence(" ".join(others), language).content)) / max(len(terms), 1)


def is_compression(claim: str, sentence: str) -> bool:
    """Whether the claim's content words occur in the sentence, in order. It may open with a frame
    such as "This paper presents" only if the sentence is about the authors' own work too."""
    if frame := _FRAME.match(claim):
        if not _OWN_WORK.search(sentence):
            return False
        claim = claim[frame.end() :]
    remaining = iter(Sentence(sentence, "en").content)
    return all(term in remaining for term in Sentence(claim, "en").content)


def is_title_of(title: str, sentence: str) -> bool:
    """Whether the title is a compression of the sentence, and repeats no content word."""
    terms = Sentence(title, "en").content
    return len(terms) == len(set(terms)) and is_compression(title, sentence)
