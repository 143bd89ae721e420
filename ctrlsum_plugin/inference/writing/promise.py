"""No number or name that the source lacks: such a claim gives way to the source's own words."""

from collections.abc import Sequence
from typing import NamedTuple

from ctrlsum_plugin.checking.checker import Source
from ctrlsum_plugin.inference.writing.lengths import whole_phrase
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

_OWN_WORDS = "the {} was written with {}, so the text's own words stand in its place"


class Promise(NamedTuple):
    source: Source
    read: str
    """What the generator read."""
    notes: list[str]

    def summary(self, sentences: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(self._kept("summary", sentence) for sentence in sentences))

    def line(self, output: str, text: str, words: int | None) -> str:
        """A headline, or another output of one line."""
        sentence = self._kept(output, text)
        if sentence == text:
            return text
        phrase = whole_phrase(sentence, words or count_words(text)).removesuffix(".")
        # A cut can fall inside a number: "a hundred | and five".
        return sentence if self.source.missing(phrase) else phrase

    def _kept(self, output: str, claim: str) -> str:
        """The claim; or else the sentence that covers most of it, or the first that was read."""
        nearest = self.source.nearest(claim)
        if missing := self.source.missing(claim):
            is_quoted = not missing[0][-1].isalnum() and missing[0][0] in "\"'“‘„«"
            fault = f"{'a quotation' if is_quoted else 'a number or a name'} that the text lacks"
        elif not nearest and _spaced(claim) not in _spaced(self.read):
            fault = "a sentence that has nothing of the text"
        else:
            return claim
        self.notes.append(_OWN_WORDS.format(output, fault))
        return _spaced(nearest or split_sentences(self.read)[0])


def _spaced(text: str) -> str:
    return " ".join(text.split())
