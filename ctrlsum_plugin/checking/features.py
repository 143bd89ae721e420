"""What can be told of a claim from its words and its evidence, before any model reads them."""

import math
from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from itertools import pairwise
from typing import NamedTuple

from ctrlsum_plugin.checking.evidence import Evidence
from ctrlsum_plugin.checking.facts.missing import NAME, NUMBER, QUOTATION
from ctrlsum_plugin.checking.facts.terms import NOT, Sentence
from ctrlsum_plugin.text.words import ngrams

# These only send a claim on to the entailment model, which judges what they mean.
_DOUBT = frozenset(
    Sentence(
        "false falsely untrue wrong incorrect myth lie hoax rumour rumor fake fiction deny denial "
        "dispute disprove debunk refute retract reject claim allege allegedly accuse suspect "
        "suppose imagine believe doubt whether if unless may might could possibly perhaps",
        "en",
    ).terms
)
_FEW = 12


class Features(NamedTuple):
    """Each is from 0 to about 1. A model folder records their names."""

    words: float
    """The share of its words of content that the source has."""
    pairs: float
    triples: float
    likeness: float
    """As `words`, with credit for a word of like meaning."""
    least_likeness: float
    novelty: float
    """How many of its words the source has nothing like."""
    nearest_gain: float
    further_gain: float
    """The share of it that the nearest sentence covers, and that the others add."""
    nearest_words: float
    nearest_pairs: float
    is_abridged: float
    """Whether it is the nearest sentence with words left out."""
    is_copied: float
    is_spliced: float
    """Whether it begins in one sentence's words, and ends in another's."""
    length: float
    missing_number: float
    missing_name: float
    missing_quotation: float
    distant_number: float
    distant_name: float
    """Whether it has one that the source has, but not the nearest sentence."""
    numbers_reordered: float
    names_reordered: float
    is_swapped: float
    is_negated: float
    negation_dropped: float
    doubt_dropped: float
    """Whether the nearest sentence has a word of doubt or denial that the claim has not."""
    doubt_nearby: float
    is_spoken: float


def features_of(
    claim: Sentence,
    evidence: Evidence,
    sentences: Sequence[Sentence],
    grams: Container[tuple[str, ...]],
    missing: Collection[str],
    is_spoken: bool,
) -> Features:
    """`grams` are the source's runs of terms, and `missing` the kinds of what it lacks."""
    first, found = evidence.sentences[0], [sentences[at] for at in evidence.sentences[:3]]
    nearest, unread = found[0], iter(found[0].terms)
    dropped = set(nearest.terms).difference(claim.terms)

    def is_distant(terms: Sequence[str]) -> bool:
        return any((term,) in grams and (term,) not in nearest.grams for term in terms)

    return Features(
        words=_share(ngrams(claim.content, 1), grams),
        pairs=_share(ngrams(claim.terms, 2), grams),
        triples=_share(ngrams(claim.terms, 3), grams),
        likeness=float(evidence.likeness.mean()),
        least_likeness=float(evidence.likeness.min()),
        novelty=math.log1p((1 - evidence.likeness).sum()) / 2,
        nearest_gain=evidence.gains[0],
        further_gain=sum(evidence.gains[1:]),
        nearest_words=_share(ngrams(claim.content, 1), nearest.grams),
        nearest_pairs=_share(ngrams(claim.terms, 2), nearest.grams),
        is_abridged=all(term in unread for term in claim.terms),
        is_copied=_bare(claim.text) == _bare(nearest.text),
        is_spliced=_is_spliced(claim, found),
        length=min(math.log1p(len(claim.terms)) / 4, 1),
        missing_number=NUMBER in missing,
        missing_name=NAME in missing,
        missing_quotation=QUOTATION in missing,
        distant_number=is_distant(claim.figures),
        distant_name=is_distant(claim.names),
        numbers_reordered=_is_reordered(claim.figures, nearest.terms),
        names_reordered=_is_reordered(claim.names, nearest.terms),
        is_swapped=_is_swapped(claim, found, grams),
        is_negated=_is_negated(claim, found),
        negation_dropped=NOT in dropped,
        doubt_dropped=not _DOUBT.isdisjoint(dropped) or "?" in nearest.text,
        doubt_nearby=any(map(_casts_doubt, _neighbours(first, sentences))),
        is_spoken=is_spoken,
    )


def may_be_framed(features: Features, evidence: Evidence, sentences: Sequence[Sentence]) -> bool:
    """Whether the source may only be quoting the claim, to deny it. No list has every way to
    say "That was made up", so any short neighbour counts, and any that ends in a colon."""
    is_doubted = features.doubt_nearby or features.doubt_dropped or features.negation_dropped
    around = _neighbours(evidence.sentences[0], sentences)
    return bool(is_doubted) or any(
        len(one.terms) < _FEW or one.text.endswith(":") for one in around
    )


def _neighbours(at: int, sentences: Sequence[Sentence]) -> list[Sentence]:
    return [*sentences[max(at - 1, 0) : at], *sentences[at + 1 : at + 2]]


def _casts_doubt(neighbour: Sentence) -> bool:
    """A long sentence's "not" is about its own matter, but a short one's may be about the next."""
    is_denial = NOT in neighbour.terms and len(neighbour.terms) < _FEW
    return is_denial or not _DOUBT.isdisjoint(neighbour.terms)


def _is_spliced(claim: Sentence, evidence: Sequence[Sentence]) -> bool:
    triples = ngrams(claim.terms, 3)
    starts, ends = (
        [set(end) <= one.grams for one in evidence] for end in (triples[:1], triples[-1:])
    )
    return any(starts) and any(ends) and not any(map(min, starts, ends))


def _is_reordered(ours: Sequence[str], theirs: list[str]) -> bool:
    places = [theirs.index(term) for term in dict.fromkeys(ours) if term in theirs]
    return any(one > other for one, other in pairwise(places))


def _is_swapped(
    claim: Sentence, evidence: Sequence[Sentence], grams: Container[tuple[str, ...]]
) -> bool:
    """Whether its evidence has another name or number among the same words."""
    theirs = defaultdict(set)
    for sentence in evidence:
        for slot, term in sentence.slots:
            theirs[slot].add(term)
    for slot, ours in claim.slots:
        _, beside, side = slot
        if theirs[slot] and (ours, *beside)[::side] not in grams:
            # Two words of one name are the same person.
            pairs = (pair for other in theirs[slot] for pair in ((ours, other), (other, ours)))
            if not any(pair in grams for pair in pairs):
                return True
    return False


def _is_negated(claim: Sentence, evidence: Sequence[Sentence]) -> bool:
    """Whether the claim denies a word that its evidence affirms, or the reverse."""
    theirs = {polarity for sentence in evidence for polarity in sentence.polarities}
    return any((term, not denied) in theirs for term, denied in claim.polarities - theirs)


def _bare(text: str) -> str:
    return "".join(text.casefold().split()).replace("’", "'").rstrip(".")


def _share(items: Sequence[tuple[str, ...]], known: Container[tuple[str, ...]]) -> float:
    return sum(item in known for item in items) / max(len(items), 1)
