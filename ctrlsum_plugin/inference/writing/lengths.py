"""Steer a search towards a length, and end what it finds on a whole sentence or phrase."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.generation.search import Candidate, SearchConfig
from ctrlsum_plugin.inference.writing.options import Length
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.words import count_words

_TOKENS_PER_WORD = 1.3
_LONG_SENTENCE = 64
"""The tokens of a long sentence. A search always has room to finish one."""
# The highest minimum length, as a share of the source. A generator invents to fill a higher one.
_MOST_OF_SOURCE, _MOST_OF_SPEECH = 0.4, 0.18
# Lengths are rounded, because texts share a batch only if their searches are equal.
_ROUNDING = 16

_ENDS_PHRASE = re.compile(r"[^\W\d][,;:]$|[.!?]['\"’”]$")
_CLAUSE = (
    "after|although|amid|because|before|but|despite|during|following|unless|until|when|where|"
    "which|while|who|whose|without|[-–—]"
)
_ADVERBIAL = "after|amid|because|despite|following|while"
# After one of these, the main verb may be yet to come.
_AWAITS_VERB = re.compile(r"(?i),.| (?:who|which|that|whose) |^(?:after|as|if|when|while|\w+ing) ")
_PHRASE = "across|and|as|at|by|for|from|in|near|on|over|with"
_NEEDS_NEXT_WORD = (
    f"{_CLAUSE}|{_PHRASE}|a|about|an|are|be|been|being|between|had|has|have|her|his|into|is|its|"
    "of|or|said|says|than|that|the|their|to|was|were|will"
)


def summary_search(
    search: SearchConfig, length: Length | None, source_tokens: int, is_spoken: bool = False
) -> SearchConfig:
    if length:
        tokens = round(_TOKENS_PER_WORD * length.words)
        longest = max(tokens * (2 if length.in_sentences else 1) + _ROUNDING, _LONG_SENTENCE)
        search = replace(search, min_len=round(0.9 * tokens), max_len_a=0, max_len_b=longest)
    share = _MOST_OF_SPEECH if is_spoken else _MOST_OF_SOURCE
    most = int(share * source_tokens) // _ROUNDING * _ROUNDING
    return replace(search, min_len=max(min(search.min_len, most), 1))


def headline_search(search: SearchConfig, words: int) -> SearchConfig:
    """Aim at so many words. Only the bounds affect a generator that has no length embedding."""
    longest = 3 * words + _ROUNDING
    return replace(search, words=words, min_len=words, max_len_a=0, max_len_b=longest)


def whole_summaries(
    candidates: Sequence[Candidate], longest: int, length: Length | None
) -> list[Candidate]:
    """Trim each candidate to the sentences that are finished and fit. `longest` is the number of
    tokens at which the search was stopped."""
    trimmed = []
    for candidate in candidates:
        sentences = split_sentences(candidate.text)
        if _was_stopped(candidate, longest):
            del sentences[-1:]
        if kept := within(sentences, length):
            trimmed.append(candidate._replace(text=kept))
    return trimmed


def whole_headlines(candidates: Sequence[Candidate], longest: int, words: int) -> list[Candidate]:
    cut = (
        one._replace(text=whole_phrase(joined(one.text), words, _was_stopped(one, longest)))
        for one in candidates
    )
    return [one for one in cut if one.text]


def within(sentences: Sequence[str], length: Length | None) -> list[str]:
    """The first sentences that fit, or else the first alone. None is skipped, because a later
    sentence might refer to it."""
    kept = list(sentences)
    while length and len(kept) > 1 and length.of(kept) > length.amount:
        kept.pop()
    return kept


def is_cut_off(text: str) -> bool:
    """Whether an English line ends on a word that needs another, or inside a quotation."""
    last = "".join(text.split()[-1:]).lower()
    return bool(re.fullmatch(rf"{_NEEDS_NEXT_WORD}|.*[,;:-]", last)) or _leaves_open(text)


def main_clause(sentence: str, words: int) -> str:
    """A sentence as a headline: whole, or up to an adverbial clause, whichever is nearest to that
    length. It is empty if each is over twice as long."""
    tokens = sentence.rstrip(" .").split()
    options = [tokens] + [
        tokens[:end]
        for end in range(max(words // 2, 2), len(tokens))
        if re.fullmatch(_ADVERBIAL, tokens[end]) and not _AWAITS_VERB.search(" ".join(tokens[:end]))
    ]
    texts = (" ".join(one).rstrip(",;:") for one in options if len(one) <= 2 * words + 2)
    whole = (text for text in texts if not is_cut_off(text))
    return min(whole, key=lambda text: abs(count_words(text) - words), default="")


def whole_phrase(text: str, words: int, is_unfinished: bool = False) -> str:
    """The text, if it has about that many words. Otherwise it is cut where an English phrase
    ends, as near to that length as may be. An unfinished text with no such place gives nothing."""
    tokens = text.split()
    if len(tokens) <= 1.3 * words + 1 and not is_unfinished:
        return text
    costs = {} if is_unfinished else {len(tokens): len(tokens) - words}
    for end in range(max(words // 2, 2), len(tokens)):
        last, following = tokens[end - 1], tokens[end]
        if re.fullmatch(_NEEDS_NEXT_WORD, last.lower()) or _leaves_open(" ".join(tokens[:end])):
            continue
        if _ENDS_PHRASE.search(last) or re.fullmatch(_CLAUSE, following):
            costs[end] = abs(end - words)
        elif re.fullmatch(_PHRASE, following):
            costs[end] = abs(end - words) + 3
    return " ".join(tokens[: min(costs, key=costs.__getitem__, default=0)]).rstrip(",;:")


def _leaves_open(text: str) -> bool:
    opened = re.findall(r"(?<!\S)['\"‘“(\[]", text)
    closed = re.findall(r"(?<=\S)['\"’”)\]](?!\w)", text)
    return len(opened) > len(closed)


def _was_stopped(candidate: Candidate, longest: int) -> bool:
    # The scores include that of the closing EOS.
    return len(candidate.positional_scores) > longest
