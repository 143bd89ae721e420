"""Check that a sentence reports a conversation truly: who said what, who agreed with whom, and
whether an offer was taken up. The entailment model misses these, since all the words are there."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ctrlsum_plugin.core.document import Document
from ctrlsum_plugin.inference.conversation.dialogue_acts import ACCEPTANCE, AGREEMENT, DISAGREEMENT
from ctrlsum_plugin.inference.conversation.transcript import Transcript
from ctrlsum_plugin.inference.conversation.utterances import utterances_of
from ctrlsum_plugin.text.words import words

MISATTRIBUTED = "gave words to the wrong speaker"
UNSPOKEN_STANCE = "had someone agree or disagree who did not say so"
REFUSED = "passed over the refusal of an offer"

_MARGIN = 0.2
"""Another speaker must match this much more of a clause's weight. It was tuned on reference
summaries, with and without swapped names."""

_REPORTS = re.compile(
    r"(?:sa(?:y|id)|t(?:ell|old)|ask|suggest|propos|recommend|advis|th(?:ink|ought)|believ|argu"
    r"|explain|mention|not(?:e|ing)|point|report|stat(?:e|ing)|add(?:s|ed)|claim|repl|respond"
    r"|answer|announc|introduc|present|wonder|warn|complain|inform|remind|request|indicat"
    r"|confirm)\w*"
)
_ASKS = re.compile(r"ask|wonder|request|suggest|propos")
# Whoever responds need not repeat what they respond to.
_RESPONDS = re.compile(
    r"(?:(?:dis)?agree|accept|approv|thank|refus|declin|reject|object|oppos|support"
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
_STANCE = re.compile(
    r"(?:^| and| but|,)(?: also| then| \w+ly)*(?: do| does| did)?(?P<negated> not|n['’]t)? "
    r"(?P<verb>(?:dis)?agree[sd]?|concur(?:s|red)?|side[sd])\b"
)
_AS_PROPOSAL = re.compile(
    r"(?i)\b(?:offer|suggest|propos|ask|recommend|advis|want|wonder|th(?:ink|ought)|refus|declin"
    r"|reject|turn(?:s|ed) (?:it )?down|could|should|might)"
)


class _Clause(NamedTuple):
    speakers: list[str]
    text: str
    is_report: bool
    """Whether it tells what they said, and not what they did or will do."""
    may_ask: bool


class Attribution:
    """The conversation is indexed only when a claim first needs it."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @cached_property
    def transcript(self) -> Transcript:
        return Transcript(utterances_of(self._document))

    def fault(self, claim: str) -> str:
        """Return why the claim misreports the conversation, or ""."""
        if self._lacks_speaker(claim) or self._misattributed(claim):
            return MISATTRIBUTED
        if not all(self._stances_hold(*subject) for subject in self._subjects(claim)):
            return UNSPOKEN_STANCE
        is_refused = self.transcript.refused.keys() & self.transcript.evidence(claim)
        return REFUSED if is_refused and not _AS_PROPOSAL.search(claim) else ""

    def stand_in(self, claim: str) -> str:
        """Quote the utterance behind the claim's misattributed clause, or else behind most of the
        claim. Return "" if none bears on it."""
        texts = [*self._misattributed(claim), claim]
        found = [index for text in texts for index in self.transcript.evidence(text)]
        return self.transcript.quotation(found[0]) if found else ""

    def _misattributed(self, claim: str) -> list[str]:
        clauses = (one for subject in self._subjects(claim) for one in self._clauses(*subject))
        return [clause.text for clause in clauses if self._is_anothers(clause)]

    def _lacks_speaker(self, claim: str) -> bool:
        """Whether it gives someone's words to no one: it says "I", copies an utterance, or has a
        bare "they" for someone's "I"."""
        transcript = self.transcript
        if _OWN_VOICE.search(_QUOTATION.sub("", claim)) or tuple(words(claim)) in self._said:
            return bool(transcript.speakers)
        if transcript.named(claim) or not re.search(r"(?i)\bthey\b", claim):
            return False
        return any(
            _is_personal(transcript.utterances[at].text) for at in transcript.evidence(claim)
        )

    def _subjects(self, claim: str) -> Iterator[tuple[list[str], str]]:
        """Yield the speakers that open each clause, with the text up to the next such clause."""
        groups = re.finditer(rf"{self._names}(?!['’])", claim)
        subjects = [one for one in groups if _OPENS_CLAUSE.search(claim, 0, one.start())]
        for subject, following in pairwise([*subjects, None]):
            assert subject
            predicate = claim[subject.end() : following.start() if following else None]
            yield self.transcript.named(subject[0]), predicate

    def _clauses(self, speakers: list[str], predicate: str) -> Iterator[_Clause]:
        verb, _, said = re.sub(r"^ (?:(?:also|then|\w+ly) )?", "", predicate).partition(" ")
        if not _RESPONDS.fullmatch(verb):
            is_report, may_ask = bool(_REPORTS.fullmatch(verb)) or verb == ",", _ASKS.match(verb)
            # One true half must not carry the other: "says that it is wet and that it leaks".
            for piece in _FURTHER_CLAUSE.split(said if is_report else predicate):
                yield _Clause(speakers, piece, is_report, bool(may_ask))

    def _is_anothers(self, clause: _Clause) -> bool:
        """Whether another speaker's words match the clause clearly better than its subject's."""
        transcript, terms = self.transcript, self.transcript.content(clause.text)
        own, other, opponent = dict.fromkeys(clause.speakers, 0.0), 0.0, 0.0
        for index, shared in transcript.matches(terms).items():
            weight, (speaker, text, _) = transcript.weight(shared), transcript.utterances[index]
            if text.endswith("?") and clause.is_report and not clause.may_ask:
                # "Bo says that it is done" may report a bare "Yes".
                people = transcript.speakers
            # What someone did or will do is plainly another's only if that other said "I".
            elif clause.is_report or _is_personal(text):
                people = {speaker}
                if speaker not in own:
                    other = max(other, weight)
                    is_opposed = len(shared) > 1 and transcript.rebutted.get(index) in own
                    opponent = max(opponent, weight * is_opposed)
            elif _SECOND_PERSON.search(text) and not _FIRST_PERSON.search(text):
                people = transcript.speakers - {speaker}
            else:
                people = {speaker, *transcript.named(text)}
            for person in people & own.keys():
                own[person] = max(own[person], weight)
        # "Ann and Bo recommend it" needs both. "Ann and Bo will go" needs only one to have said so.
        named = min(own.values()) if clause.is_report else max(own.values())
        # The two sides of a dispute share most of their words, so there no margin is allowed.
        if opponent and opponent >= named:
            return True
        # Elsewhere it counts one more term, so that a single shared word decides little.
        return other - named >= _MARGIN * (transcript.weight([*terms, ""]) or 1)

    def _stances_hold(self, speakers: list[str], predicate: str) -> bool:
        """Whether the speakers expressed each agreement or disagreement that it gives them."""
        for stance in _STANCE.finditer(_QUOTATION.sub("", predicate)):
            agrees = stance["verb"].startswith("dis") == bool(stance["negated"])
            rest = stance.string[stance.end() :]
            if others := re.match(rf" with (?:both |the )?({self._names})", rest):
                pairs = ((a, b) for a in speakers for b in self.transcript.named(others[1]))
                holds = all(self._responds(*pair, agrees) for pair in pairs)
            else:
                said = (one.text for one in self.transcript.utterances if one.speaker in speakers)
                holds = any(
                    _has_stance(text, agrees) or (agrees and ACCEPTANCE.search(text))
                    for text in said
                )
            if not holds:
                return False
        return True

    def _responds(self, speaker: str, other: str, agrees: bool) -> bool:
        """Whether the speaker takes that stance while naming the other, or in reply to them."""
        utterances = self.transcript.utterances
        for before, turn in pairwise(self.transcript.turns):
            for index in turn if utterances[turn[0]].speaker == speaker else ():
                text = utterances[index].text
                replied_to = [utterances[before[0]].speaker] if index == turn[0] else []
                if _has_stance(text, agrees) and other in (
                    self.transcript.named(text) or replied_to
                ):
                    return True
        return False

    @cached_property
    def _names(self) -> str:
        """A pattern for one or more speakers: "Ann, Bo and Cy"."""
        name = self.transcript.mention.pattern
        return rf"{name}(?:(?:, {name})*,? and {name})?"

    @cached_property
    def _said(self) -> set[tuple[str, ...]]:
        return {tuple(words(one.text)) for one in self.transcript.utterances if one.speaker}


def _has_stance(text: str, agrees: bool) -> bool:
    disagrees = bool(DISAGREEMENT.search(text))
    return not disagrees and bool(AGREEMENT.search(text)) if agrees else disagrees


def _is_personal(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text)) and not _OF_OTHERS.search(text)
