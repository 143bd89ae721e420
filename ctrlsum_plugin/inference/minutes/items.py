"""Turn the utterances' tags into the decisions and actions that still stand at the end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.checking.facts.tokens import FUNCTION_WORDS
from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.inference.minutes.assignees import Participants
from ctrlsum_plugin.inference.minutes.head import TaggerConfig
from ctrlsum_plugin.text.words import words

_NEAR = 4
"""The most utterances that may lie between a request and its answer."""
_BACKCHANNEL_WORDS, _TERM_LETTERS = 3, 5
_ENDED = re.compile(r"""[.!?…]['"”’)]*$""")
_ANAPHOR = re.compile(r"(?i)\b(it|that|this|those|these|them|one)\b")
# These words signal a promise or a choice, but say nothing of its subject.
_FORMULAS = frozenset(
    words(
        "yes yeah yep no nope oh okay ok right sure fine good great well just ll re ve m s d t "
        "gonna going go let think mean know please thanks try take look get do happy definitely "
        "actually maybe"
    )
)


@dataclass
class Finding:
    is_action: bool
    people: list[str]
    rows: list[int]
    """The indices of the utterances that state it, in order."""
    main: int
    """The index of the utterance that was tagged."""
    probability: float


def findings_of(
    utterances: Sequence[Utterance], probabilities: NDArray, config: TaggerConfig
) -> list[Finding]:
    """`probabilities` [N, TAGS] are zero for an utterance that the backbone did not read."""
    _, decides, commits, assigns, retracts = probabilities.T
    participants, found = Participants(utterances), list[Finding]()
    is_action = commits + assigns > config.action_above
    is_tagged = is_action | (decides > config.decision_above) | (retracts > 0.5)
    for row in map(int, np.flatnonzero(is_tagged)):
        speaker = utterances[row].speaker
        if retracts[row] > 0.5:
            found = [each for each in found if not _is_retracted(utterances, each, row)]
            continue
        rows, probability = (
            _sentence(utterances, row),
            max(decides[row], commits[row] + assigns[row]),
        )
        new = Finding(bool(is_action[row]), [speaker] if speaker else [], rows, row, probability)
        if new.is_action and assigns[row] > commits[row]:
            new.people = participants.assignees(rows[-1], _text(utterances, rows))
        elif new.is_action and (request := _request_of(found, new, utterances)):
            request.people = request.people or new.people
            request.rows = sorted({*request.rows, *rows})
            continue
        new.rows = _with_subject(utterances, rows)
        # What is said again, or changed, stands as it was last said.
        found = [each for each in found if not _repeats(utterances, each, new)] + [new]
    # Most tasks that are given to no one are only wishes.
    return [each for each in found if each.people or not each.is_action]


def _text(utterances: Sequence[Utterance], rows: Sequence[int]) -> str:
    return " ".join(utterances[row].text for row in rows)


def _terms(utterances: Sequence[Utterance], rows: Sequence[int]) -> set[str]:
    own = set(words(_text(utterances, rows))) - FUNCTION_WORDS - _FORMULAS
    return {word[:_TERM_LETTERS] for word in own}


def _is_backchannel(utterance: Utterance) -> bool:
    return len(utterance.text.split()) < _BACKCHANNEL_WORDS


def _sentence(utterances: Sequence[Utterance], row: int) -> list[int]:
    """Rejoin a sentence that the transcript broke in two where a listener said "Yeah"."""
    rows = [row]
    for step in (-1, 1):
        last = row
        for other in range(row + step, row + step * (_NEAR + 1), step):
            if not 0 <= other < len(utterances):
                break
            if utterances[other].speaker == utterances[row].speaker:
                first, second = sorted((last, other))
                if _ENDED.search(utterances[first].text) or second - first == 1:
                    break
                rows.append(last := other)
            elif not _is_backchannel(utterances[other]):
                break
    return sorted(rows)


def _with_subject(utterances: Sequence[Utterance], rows: list[int]) -> list[int]:
    """Add the utterance that it answers, since "I'll do that" says nothing alone."""
    count = len(_terms(utterances, rows))
    if count > 2 or (count and not _ANAPHOR.search(_text(utterances, rows))):
        return rows
    before = range(rows[0] - 1, max(rows[0] - _NEAR, 0) - 1, -1)
    subject = next((row for row in before if len(_terms(utterances, [row])) > 1), None)
    return rows if subject is None else sorted({*_sentence(utterances, subject), *rows})


def _request_of(
    found: list[Finding], new: Finding, utterances: Sequence[Utterance]
) -> Finding | None:
    """Find the assignment that a commitment accepts."""
    own = _terms(utterances, new.rows)
    for each in reversed(found):
        is_asked = each.is_action and utterances[each.main].speaker not in new.people
        is_theirs = not each.people or set(new.people) <= set(each.people)
        if is_asked and is_theirs and new.main - each.rows[-1] <= _NEAR:
            is_same = len(own) < 3 or own & _terms(utterances, each.rows)
            return each if is_same or _ANAPHOR.search(utterances[new.main].text) else None
    return None


def _repeats(utterances: Sequence[Utterance], old: Finding, new: Finding) -> bool:
    if old.is_action != new.is_action or (new.is_action and old.people != new.people):
        return False
    one, other = _terms(utterances, old.rows), _terms(utterances, new.rows)
    return set(old.rows) <= set(new.rows) or 2 * len(one & other) > len(one)


def _is_retracted(utterances: Sequence[Utterance], finding: Finding, row: int) -> bool:
    """Whether the retraction at `row` directly answers the finding, or repeats its words."""
    between = utterances[finding.rows[-1] + 1 : row]
    is_answer = len(between) < _NEAR and sum(not _is_backchannel(one) for one in between) == 0
    is_others = utterances[row].speaker != utterances[finding.main].speaker
    own = _terms(utterances, finding.rows)
    shared = len(own & _terms(utterances, [row]))
    return (is_answer and is_others) or (shared > 1 and 3 * shared >= len(own))
