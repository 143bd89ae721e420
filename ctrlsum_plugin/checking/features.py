"""Lexical features of a claim and its evidence, which both stages of the checker read."""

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
_SHORT_SENTENCE = 12


class ClaimFeatures(NamedTuple):
    """Each value is from 0 to about 1. Model folders store the field names, so they must stay."""

    words: float
    """The shares of the claim's content words, bigrams and trigrams that the source has."""
    pairs: float
    triples: float
    likeness: float
    """The mean similarity of each word to its best match in the source, and then the minimum."""
    least_likeness: float
    novelty: float
    """The damped count of words that resemble nothing in the source."""
    nearest_gain: float
    further_gain: float
    """The share of the claim that the nearest sentence covers, and the share that the others
    add."""
    nearest_words: float
    nearest_pairs: float
    is_abridged: float
    """Whether the claim is the nearest sentence with words left out."""
    is_copied: float
    is_spliced: float
    """Whether the claim begins with the words of one sentence and ends with those of another."""
    length: float
    missing_number: float
    missing_name: float
    missing_quotation: float
    distant_number: float
    distant_name: float
    """Whether the claim has a number or name that is in the source but not in the nearest
    sentence."""
    numbers_reordered: float
    names_reordered: float
    is_swapped: float
    is_negated: float
    negation_dropped: float
    doubt_dropped: float
    """Whether the nearest sentence has a word of doubt or denial that the claim has not."""
    doubt_nearby: float
    is_spoken: float


def claim_features(
    claim: Sentence,
    evidence: Evidence,
    sentences: Sequence[Sentence],
    grams: Container[tuple[str, ...]],
    missing: Collection[str],
    is_spoken: bool,
) -> ClaimFeatures:
    """`grams` are the source's n-grams. `missing` has the kinds of fact that the source lacks."""
    first, found = evidence.sentences[0], [sentences[at] for at in evidence.sentences[:3]]
    nearest, unread = found[0], iter(found[0].terms)
    dropped = set(nearest.terms).difference(claim.terms)

    def is_distant(terms: Sequence[str]) -> bool:
        return any((term,) in grams and (term,) not in nearest.grams for term in terms)

    return ClaimFeatures(
        words=_share(ngrams(claim.content, 1), grams),
        pairs=_share(ngrams(claim.terms, 2), grams),
        triples=_share(ngrams(claim.terms, 3), grams),
        likeness=float(evidence.similarity.mean()),
        least_likeness=float(evidence.similarity.min()),
        novelty=math.log1p((1 - evidence.similarity).sum()) / 2,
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
        distant_number=is_distant(claim.number_terms),
        distant_name=is_distant(claim.names),
        numbers_reordered=_is_reordered(claim.number_terms, nearest.terms),
        names_reordered=_is_reordered(claim.names, nearest.terms),
        is_swapped=_is_swapped(claim, found, grams),
        is_negated=_is_negated(claim, found),
        negation_dropped=NOT in dropped,
        doubt_dropped=not _DOUBT.isdisjoint(dropped) or "?" in nearest.text,
        doubt_nearby=any(map(_casts_doubt, _neighbours(first, sentences))),
        is_spoken=is_spoken,
    )


def may_be_denied(
    features: ClaimFeatures, evidence: Evidence, sentences: Sequence[Sentence]
) -> bool:
    """Whether the source may only be quoting the claim, to deny it. No list has every way to
    say "That was made up", so any short neighbour counts, and any that ends in a colon."""
    is_doubted = features.doubt_nearby or features.doubt_dropped or features.negation_dropped
    around = _neighbours(evidence.sentences[0], sentences)
    return bool(is_doubted) or any(
        len(one.terms) < _SHORT_SENTENCE or one.text.endswith(":") for one in around
    )


def _neighbours(at: int, sentences: Sequence[Sentence]) -> list[Sentence]:
    return [*sentences[max(at - 1, 0) : at], *sentences[at + 1 : at + 2]]


def _casts_doubt(neighbour: Sentence) -> bool:
    """Whether a neighbouring sentence may deny the evidence. A negation counts only in a short one,
    since a long one's usually concerns its own content."""
    is_denial = NOT in neighbour.terms and len(neighbour.terms) < _SHORT_SENTENCE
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
    """Whether the evidence has another name or number in the same context as the claim's."""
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
