"""Pairs made from a corpus: a claim that its document supports, and the same with one change."""

import re
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

from ctrlsum_plugin.text.words import words

_NAME = re.compile(
    r"(?<![.'‘\"“] )(?<=[a-z,] )(?:[A-Z][a-z]{2,} ?){1,3}(?<! )|^[A-Z][a-z]+ [A-Z][a-z]+"
)
_NUMBER = re.compile(r"(?<![\w.,:/-])\d+(?:[.,]\d+)*(?![\w:/-])")
_VERB = re.compile(r" (?:is|are|was|were|has|have|had|will|would|can|could|must|should) ")
_PRONOUN = re.compile(r"(?i)\W*(?:s?he|they|it|we|i|you|there|th[ie]se?|that|but|and)\b")
_OPPOSITES = (
    "rose fell, rise fall, risen fallen, increased decreased, increase decrease, before after, "
    "more less, higher lower, won lost, win lose, first last, largest smallest, most least, "
    "bought sold, buy sell, opened closed, approved rejected, accepted refused, better worse, "
    "always never, with without, earlier later, north south, father mother, son daughter, "
    "husband wife, brother sister, men women, he she, killed injured, some all, many few, "
    "allowed forbidden, faster slower, required optional, added removed, admitted denied"
)
_MEASURES = (
    "miles kilometres, feet metres, hours minutes, days weeks, months years, million billion, "
    "pounds dollars, tonnes kilograms, inches centimetres"
)
_HEDGES = (
    (r"\b(?:may|might|could)\b(?! have| not)", "will"),
    (r"\b(?:allegedly|possibly|perhaps|almost|nearly|rarely) (?=[a-z]+ed\b)", ""),
    (r"\b(?:hopes|wants|is hoping|has threatened) to\b", "will"),
    (r"\b(?:tried|failed|attempted|refused) to\b", "managed to"),
    (r"(?<= will )(.{15,}?),? (?:only )?(?:if|unless) .*", r"\1."),
    (r"^(?:If|Unless) [^,]+, (.* will .*)", r"\1"),
)
# Model-written frames. The sentence stands for {S}, or for {s} as a clause.
_DENIALS = (
    "It is not true that {s}.|Officials denied that {s}.|There is no proof that {s}.|"
    "Investigators found no sign that {s}.|One post falsely claimed that {s}.|"
    "It is a myth that {s}.|Nobody knows whether {s}.|The inquiry rejected the claim that {s}.|"
    "The next statement is untrue. {S}.|Here is a common myth. {S}.|What follows is a lie. {S}.|"
    "{S}. That is false.|{S}. None of that is true.|{S}. This rumour has been disproved.|"
    "Myth: {S}.|A hoax spread online. {S}. It never happened.|The claim below is wrong. {S}.|"
    "{S}. Or so the story went, but it was made up.|Suppose that {s}.|This report is false. {S}.|"
    "We saw no evidence that {s}.|Do not believe the following. {S}.|She asked whether {s}."
)
_AFFIRMATIONS = (
    "It is true that {s}.|Officials confirmed that {s}.|There is no doubt that {s}.|"
    "Investigators found that {s}.|Nobody disputes that {s}.|The inquiry showed that {s}.|"
    "The next statement is true. {S}.|Here are the facts. {S}.|{S}. That is correct.|"
    "{S}. This has been confirmed.|Fact: {S}.|{S}. That was not a surprise.|"
    "The earlier rumours were false. In fact, {s}.|{S}. Nobody else would comment.|"
    "It is no secret that {s}.|The records are not complete. {S}."
)


class Article(NamedTuple):
    sentences: list[str]
    summary: list[str]


class Pair(NamedTuple):
    kind: str
    true: tuple[str, str]
    """A text and a claim."""
    false: tuple[str, str]


Edit = Callable[[str, Article, Random], str | None]


def pair_from(article: Article, kind: str, random: Random) -> Pair | None:
    text = "\n\n".join(article.sentences)
    if kind == "denial":
        return _denied(article, random)
    for claim in _true_claims(article, random):
        if (edited := EDITS[kind](claim, article, random)) and words(edited) != words(claim):
            return Pair(kind, (text, claim), (text, edited[0].upper() + edited[1:]))
    return None


def _true_claims(article: Article, random: Random) -> Iterator[str]:
    """Yield the summary's sentences of which two of the article's have nearly all the words. Then
    yield the article's own sentences, whole or with a clause left out."""
    own = [{word[:5] for word in words(sentence)} for sentence in article.sentences]
    for sentence in article.summary if random.random() < 0.6 else ():
        left = {word[:5] for word in words(sentence) if len(word) > 3 or word.isdigit()}
        count = len(left)
        for _ in range(2):
            left -= max(own, key=lambda theirs: len(left & theirs))
        if 5 <= count <= 22 and len(left) <= count / 8:
            yield sentence
    for sentence in _plain(article, random):
        shorter = re.sub(r", (?:who|which|aged|\d\d)\b[^,]*,| \([^)]*\)", "", sentence)
        shorter = re.sub(
            r"^(.{45,}?),(?: (?:but|and|which|while|with|as|after) .*)", r"\1.", shorter
        )
        shorter = re.sub(r"^(?:However|But|And|Meanwhile|Now|Also),? ", "", shorter)
        if shorter != sentence or random.random() < 0.35:
            yield shorter[0].upper() + shorter[1:]


def _plain(article: Article, random: Random) -> list[str]:
    """Statements of moderate length, in no one's quoted words."""
    found = [
        sentence
        for sentence in article.sentences
        if 8 <= len(sentence.split()) <= 32 and sentence.endswith(".") and sentence[0].isupper()
        if not re.search(r"""[:"“”‘?]| '|'\W""", sentence)
    ]
    return random.sample(found, len(found))


def _swapped(pattern: re.Pattern[str]) -> Edit:
    def edit(claim: str, article: Article, random: Random) -> str | None:
        found = list(pattern.finditer(claim))
        if len(found) < 2:
            return None
        one, other = sorted(random.sample(found, 2), key=re.Match.start)
        between = claim[one.end() : other.start()]
        # "Ann and Tom" is "Tom and Ann".
        if not set(words(between)) - {"and", "or"} or between.count(",") > 1:
            return None
        return claim[: one.start()] + other[0] + between + one[0] + claim[other.end() :]

    return edit


def _replaced(pattern: re.Pattern[str]) -> Edit:
    """Replace a match by another from the same document, so that a look-up cannot reveal it."""

    def edit(claim: str, article: Article, random: Random) -> str | None:
        if not (found := list(pattern.finditer(claim))):
            return None
        old, used = random.choice(found), set(words(claim))
        others = [
            other
            for sentence in article.sentences
            for other in pattern.findall(sentence)
            if used.isdisjoint(words(other)) and other.count(" ") == old[0].count(" ")
            if not other[0].isdigit() or abs(len(other) - len(old[0])) < 2
        ]
        return claim[: old.start()] + random.choice(others) + claim[old.end() :] if others else None

    return edit


def _exchanged(pairs: str, before: str = "") -> Edit:
    table = {a: b for pair in pairs.split(", ") for a, b in (pair.split(), pair.split()[::-1])}
    pattern = re.compile(rf"{before}\b(?:{'|'.join(table)})\b")

    def edit(claim: str, article: Article, random: Random) -> str | None:
        if not (found := list(pattern.finditer(claim))):
            return None
        old = random.choice(found)
        return claim[: old.start()] + table[old[0]] + claim[old.end() :]

    return edit


def _negated(claim: str, article: Article, random: Random) -> str | None:
    if re.search(r"(?<=is|re|as|ve|ad|ll|ld) not ", claim):
        return claim.replace(" not ", " ", 1)
    is_plain = not re.search(r"n['’]t|\b(?:no|not|never)\b", claim) and random.random() < 0.15
    return _VERB.sub(r"\g<0>not ", claim, count=1) if is_plain else None


def _unhedged(claim: str, article: Article, random: Random) -> str | None:
    edits = (re.sub(hedge, plain, claim, count=1) for hedge, plain in _HEDGES)
    return next((edited for edited in edits if edited != claim), None)


def _joined(claim: str, article: Article, random: Random) -> str | None:
    """Join the claim's subject to what another sentence says of something else."""
    if not (verb := _VERB.search(claim)) or _PRONOUN.match(claim) or verb.start() > 60:
        return None
    subject = claim[: verb.start()]
    for other in _plain(article, random):
        theirs = _VERB.search(other)
        if not theirs or theirs[0] != verb[0] or _PRONOUN.match(other) or theirs.start() > 60:
            continue
        if not any(len(word) > 3 for word in set(words(subject)) & set(words(other))):
            return subject + other[theirs.start() :]
    return None


def _denied(article: Article, random: Random) -> Pair | None:
    """Here the claim stays, and its source changes."""
    short = [one for one in _plain(article, random) if len(one.split()) < 18 and "," not in one]
    short = [one for one in short if not _PRONOUN.match(one) and " not " not in one]
    if not short:
        return None
    claim, at = short[0], article.sentences.index(short[0])
    is_name = claim.split()[0].lower() not in " ".join(article.sentences).split()
    clause = claim if is_name else claim[0].lower() + claim[1:]

    def framed(frames: str) -> tuple[str, str]:
        middle = random.choice(frames.split("|")).format(S=claim[:-1], s=clause[:-1])
        around = article.sentences[max(at - 1, 0) : at], article.sentences[at + 1 : at + 2]
        return " ".join([*around[0], middle, *around[1]]), claim

    return Pair("denial", framed(_AFFIRMATIONS), framed(_DENIALS))


EDITS: dict[str, Edit] = {
    "order of numbers": _swapped(_NUMBER),
    "order of parties": _swapped(_NAME),
    "number": _replaced(_NUMBER),
    "party": _replaced(_NAME),
    "unit": _exchanged(_MEASURES, r"(?<=\d )"),
    "opposite": _exchanged(_OPPOSITES),
    "negation": _negated,
    "hedge": _unhedged,
    "join": _joined,
}
