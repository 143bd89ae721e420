"""Whether a sentence gives a statement or a promise to the person who made it.

Each clause that opens with a speaker's name is looked up in what each person said. It is
misattributed if another's words match it clearly better.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ctrlsum_plugin.checking.facts.lexicon import lexicon
from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.inference.conversation.condensing import topic_terms
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.text.words import words

_LONG_QUOTATION = 30
_MARGIN = 0.2
"""Of a clause's weight. It was chosen on reference summaries, with and without swapped names."""

_REPORTS = re.compile(
    r"(?:sa(?:y|id)|t(?:ell|old)|ask|suggest|propos|recommend|advis|th(?:ink|ought)|believ|argu"
    r"|explain|mention|not(?:e|ing)|point|report|stat(?:e|ing)|add(?:s|ed)|claim|repl|respond"
    r"|answer|announc|introduc|present|wonder|warn|complain|inform|remind|request|indicat)\w*"
)
_ASKS = re.compile(r"ask|wonder|request|suggest|propos")
# Whoever responds need not repeat what they respond to.
_RESPONDS = re.compile(
    r"(?:(?:dis)?agree|accept|approv|confirm|thank|refus|declin|reject|object|oppos|support"
    r"|second|congratulat|apologi|like|welcom)\w*"
)
_OPENS_CLAUSE = re.compile(
    r"(?i)(?:^|[,;:]|\b(?:and|but|so|while|whereas|because|then|when|although|according to))"
    r" ?(?:the |(?:Dr|Mr|Mrs|Ms)\.? )?$"
)
_FURTHER_CLAUSE = re.compile(r" (?:and|but) (?=that |will )")
_QUOTATION = re.compile(r'“.*?”|".*?"')
_OWN_VOICE = re.compile(r"(?:^|(?<=[a-z,] ))I(?=['’]| [a-z])|\b(?:[Mm]y|me)\b")
_FIRST_PERSON = re.compile(r"(?i)\b(?:i|im|my)\b")
_SECOND_PERSON = re.compile(r"(?i)\b(?:you|your|u|ur|please|pls)\b")
_OF_OTHERS = re.compile(
    r"(?i)\b(?:(?:can|could|will|would|do|did|are|have) (?:you|u)|you to|please|pls|we|let['’]?s"
    r"|i (?:think|heard?|hope|know|guess|see|mean))\b"
)


class _Clause(NamedTuple):
    speakers: list[str]
    terms: set[str]
    is_report: bool
    """It tells what they said, and not what they did or will do."""
    may_ask: bool


class Attribution:
    """Cheap to make: the conversation is indexed when a claim first needs it."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def misattributed(self, claim: str) -> bool:
        """So is a claim that says "I", or copies a sentence: it gives the words to the writer."""
        is_unreported = (
            _OWN_VOICE.search(_QUOTATION.sub("", claim)) or tuple(words(claim)) in self._keys
        )
        return bool(self._speakers and is_unreported) or any(
            self._shortfall(clause) >= _MARGIN for clause in self._clauses(claim)
        )

    def stand_in(self, claim: str) -> str:
        """The sentence that covers most of the claim, quoted under its speaker; or nothing."""
        terms = self._content(claim)
        shared = self._shared(terms)
        worth = {
            number: self._weight(found) * _quotability(self._said[number].text)
            for number, found in shared.items()
            if len(found) > 1
        }
        if not worth:
            return ""
        best = max(worth, key=worth.__getitem__)
        speaker, text, _ = self._said[best]
        verb = "asked" if text.endswith("?") else "said"
        return f"{speaker} {verb}: “{text.rstrip(' ,—')}”" if speaker else text

    def _shortfall(self, clause: _Clause) -> float:
        """How much better another's sentence matches it than any that bears on those it names."""
        own, other = dict.fromkeys(clause.speakers, 0.0), 0.0
        for number, terms in self._shared(clause.terms).items():
            weight, (speaker, text, _) = self._weight(terms), self._said[number]
            # What someone did or will do is plainly another's only if that other said "I".
            is_personal = _FIRST_PERSON.search(text) and not _OF_OTHERS.search(text)
            if text.endswith("?") and clause.is_report and not clause.may_ask:
                # "Bo says that it is done" may report a bare "Yes".
                people = self._speakers
            elif clause.is_report or is_personal:
                people = {speaker}
                other = other if speaker in own else max(other, weight)
            elif _SECOND_PERSON.search(text) and not _FIRST_PERSON.search(text):
                people = self._speakers - {speaker}
            else:
                people = {speaker, *self._named(text)}
            for person in people & own.keys():
                own[person] = max(own[person], weight)
        # "Ann and Bo recommend it" needs both. "Ann and Bo will go" needs only one to have said so.
        named = min(own.values()) if clause.is_report else max(own.values())
        # One more term in the divisor, so that a single shared word decides little.
        return (other - named) / (self._weight([*clause.terms, ""]) or 1)

    def _clauses(self, claim: str) -> Iterator[_Clause]:
        name = self._mention.pattern
        groups = re.finditer(rf"{name}(?:(?:, {name})*,? and {name})?(?!['’])", claim)
        subjects = [one for one in groups if _OPENS_CLAUSE.search(claim, 0, one.start())]
        for subject, following in pairwise([*subjects, None]):
            assert subject
            rest = claim[subject.end() : following.start() if following else None]
            verb, _, said = re.sub(r"^ (?:(?:also|then|\w+ly) )?", "", rest).partition(" ")
            if not _RESPONDS.fullmatch(verb):
                is_report = bool(_REPORTS.fullmatch(verb)) or verb == ","
                speakers, may_ask = self._named(subject[0]), bool(_ASKS.match(verb))
                # One true half must not carry the other: "says that it is wet and that it leaks".
                for piece in _FURTHER_CLAUSE.split(said if is_report else rest):
                    yield _Clause(speakers, self._content(piece), is_report, may_ask)

    def _named(self, text: str) -> list[str]:
        return [self._aliases[name.lower()] for name in self._mention.findall(text)]

    def _content(self, text: str) -> set[str]:
        return topic_terms(self._mention.sub("", text))

    def _shared(self, terms: set[str]) -> dict[int, set[str]]:
        """For each sentence that has any of the terms, which."""
        shared = defaultdict(set)
        for term in sorted(terms):
            for number in self._postings.get(term, ()):
                shared[number].add(term)
        return shared

    def _weight(self, terms: Iterable[str]) -> float:
        """Rare terms weigh more. One that nobody said is the writer's wording, and counts half."""
        counts = (len(self._postings.get(term, ())) for term in terms)
        return math.fsum(math.log1p(len(self._said) / (n or 1)) / (1 if n else 2) for n in counts)

    @cached_property
    def _said(self) -> list[Utterance]:
        return utterances_of(self._document)

    @cached_property
    def _speakers(self) -> set[str]:
        return {one.speaker for one in self._said} - {""}

    @cached_property
    def _keys(self) -> set[tuple[str, ...]]:
        return {tuple(words(one.text)) for one in self._said if one.speaker}

    @cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for number, one in enumerate(self._said):
            for term in topic_terms(one.text):
                postings[term].append(number)
        return postings

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """Each speaker by their whole name, and by any part of it that is theirs alone."""
        known = lexicon()
        parts = [
            (part, speaker)
            for speaker in self._speakers
            for part in set(re.findall(r"[^\W\d_]{2,}", speaker.lower()))
            if part in known.names or part not in known.common
        ]
        uses = Counter(part for part, _ in parts)
        whole = {speaker.lower(): speaker for speaker in sorted(self._speakers)}
        return {part: speaker for part, speaker in parts if uses[part] == 1} | whole

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        """A name has a capital, unless its label has none: "Will" is someone, and "will" is not."""
        spellings = {*self._speakers}
        for alias in self._aliases:
            spellings |= {alias.title(), alias.capitalize(), alias.upper()}
        known = sorted((one for one in spellings if one.lower() in self._aliases), key=len)
        return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, known[::-1])) or '(?!)'})(?!\w)")


def _quotability(text: str) -> float:
    """Less for a sentence that is broken off or long."""
    is_whole = not text[0].islower() and text[-1] != "," and not re.search("[—…]", text)
    return (1 if is_whole else 0.6) * min(_LONG_QUOTATION / len(text.split()), 1)
