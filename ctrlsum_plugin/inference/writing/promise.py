"""No number or name that the source lacks: such a claim gives way to the source's own words."""

from collections.abc import Sequence

from ctrlsum_plugin.checking.checker import Source
from ctrlsum_plugin.inference.writing.lengths import whole_phrase
from ctrlsum_plugin.text.words import count_words

OWN_WORDS = "what was written for the {} had a number or a name that the text lacks, so {}"
_REPLACED, _LEFT_OUT = "the text's own words stand in its place", "it is left out"


def kept_summary(sentences: Sequence[str], source: Source, notes: list[str]) -> list[str]:
    kept = [
        _own_words(one, source, "summary", notes) if source.missing(one) else one
        for one in sentences
    ]
    return list(dict.fromkeys(filter(None, kept)))


def kept_line(name: str, text: str, words: int | None, source: Source, notes: list[str]) -> str:
    """A headline, or another output of one line."""
    if not source.missing(text):
        return text
    sentence = _own_words(text, source, name, notes)
    phrase = whole_phrase(sentence, words or count_words(text)).removesuffix(".")
    # A cut can fall inside a number: "a hundred | and five".
    return sentence if source.missing(phrase) else phrase


def _own_words(claim: str, source: Source, output: str, notes: list[str]) -> str:
    """The sentence that covers most of the claim, if any does."""
    sentence = " ".join(source.nearest(claim).split())
    notes.append(OWN_WORDS.format(output, _REPLACED if sentence else _LEFT_OUT))
    return sentence
