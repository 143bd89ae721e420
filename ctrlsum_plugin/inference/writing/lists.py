"""Lists that mislead when a summary gives only a part of them.

"Copying is permitted provided that the following conditions are met:" must be followed by every
condition, and an item under "The tenant must not:" says the opposite without that lead-in.
"""

import re
from collections import defaultdict
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from ctrlsum_plugin.checking.facts.terms import Sentence
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.extraction.layout import layout_of
from ctrlsum_plugin.extraction.picking.lists import lead_ins
from ctrlsum_plugin.inference.writing.qualifiers import has_condition
from ctrlsum_plugin.text.sentences import split_document

_ITEM_MARK = r"\(?(?:\d{1,2}|[a-z]|[ivx]{2,4})[.)] "
_FIRST_ITEM_INSIDE = re.compile(r"(?<=:) (?=\(?[1ai][.)] )")
_ANNOUNCEMENT = re.compile(r"(?i)\b(?:the following|as follows)\b|:(?:\W*$| \(?[1ai][.)])")
_RESTRICTION = re.compile(
    r"(?i)\b(?:not|never|only|prohibit\w*|forbid\w*|exclu\w+|reject\w*|conditions|criteria)\b"
)
_FEWEST_SHARED_TERMS = 2


class SourceList(NamedTuple):
    """A lead-in and its items. There are no items if the text after a colon could not be parsed."""

    lead_in: str
    items: list[str]

    @property
    def text(self) -> str:
        """The whole list as one line."""
        items = [item + ";" * item[-1].isalnum() for item in self.items]
        return re.sub(";$", ".", " ".join([self.lead_in, *items]))

    def is_misstated_by(self, claim: str) -> bool:
        """Whether the claim announces the list, or repeats an item that the lead-in restricts."""
        if _ANNOUNCEMENT.search(claim):
            return True
        if not (has_condition(self.lead_in) or _RESTRICTION.search(self.lead_in)):
            return False
        terms = _terms(claim) - _terms(self.lead_in)
        needed = min(_FEWEST_SHARED_TERMS, len(_terms(claim))) or 1
        return any(len(terms & _terms(item)) >= needed for item in self.items)


class SourceLists:
    """The lists of one document. They are found when a claim first needs them."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def containing(self, sentence: str) -> SourceList | None:
        """The list that this source sentence introduces or is an item of."""
        return self._by_sentence.get(sentence)

    @cached_property
    def _by_sentence(self) -> dict[str, SourceList]:
        sentences, spans, _ = split_document(self._document)
        sentences = [" ".join(one.split()) for one in sentences]
        parents = lead_ins(sentences, layout_of(self._document, spans)).tolist()
        # A nested list counts as a part of the outermost one.
        members = defaultdict(list)
        for at, parent in enumerate(parents):
            if parent >= 0:
                parents[at] = parents[parent] if parents[parent] >= 0 else parent
                members[parents[at]].append(sentences[at])
        found: dict[str, SourceList] = {}
        for at, sentence in enumerate(sentences):
            lead_in, *first = _FIRST_ITEM_INSIDE.split(sentence, maxsplit=1)
            others = members[at]
            if first and not others:
                others = [*takewhile(re.compile(_ITEM_MARK).match, sentences[at + 1 :])]
            if sentence not in found and (first or others or sentence.endswith(":")):
                whole = SourceList(lead_in, [item for item in first + others if item])
                found |= dict.fromkeys([sentence, *others], whole)
        return found


def _terms(text: str) -> set[str]:
    return set(Sentence(text, "en").content)
