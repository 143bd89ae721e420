"""Make sure that the summary of a thread or a chat says how it ended.

The generator reports a problem more readily than its solution, and the check may drop the one
sentence that held the outcome.
"""

from collections.abc import Sequence

from ctrlsum_plugin.inference.conversation.briefing import MAX_MESSAGES, is_thread
from ctrlsum_plugin.inference.conversation.transcript import Transcript

_MIN_TERMS = 4
"""An utterance with fewer terms is a greeting or thanks."""


def missing_ending(transcript: Transcript, summary: Sequence[str]) -> str:
    """Quote the conversation's outcome, unless it has none or the summary reports it."""
    if (outcome := outcome_of(transcript)) is None:
        return ""
    terms = transcript.terms[outcome]
    for sentence in summary:
        is_named = transcript.utterances[outcome].speaker in transcript.named(sentence)
        has_most = 2 * len(transcript.content(sentence) & terms) > len(terms)
        if outcome in transcript.evidence(sentence) or (is_named and has_most):
            return ""
    return transcript.quotation(outcome)


def outcome_of(transcript: Transcript) -> int | None:
    """Return the index of the main statement of the turn that settles the matter, if any does."""

    def salience(at: int) -> float:
        """Count the uses of its terms in the whole conversation."""
        uses = sum(map(len, transcript.matches(transcript.terms[at]).values()))
        return uses * transcript.quotability(at)

    statements = (
        at
        for at in _outcome_turn(transcript)
        if len(transcript.terms[at]) >= _MIN_TERMS and transcript.utterances[at].text[-1] != "?"
    )
    return max(statements, key=salience, default=None)


def _outcome_turn(transcript: Transcript) -> list[int]:
    """Find a thread's last message if it is by whoever opened the thread, or else the answer to
    the last refusal. Other conversations often end in small talk."""
    utterances, turns = transcript.utterances, transcript.turns
    if is_thread(utterances) and utterances[0].speaker == utterances[-1].speaker:
        return turns[-1]
    if not transcript.refused or len(turns) > MAX_MESSAGES:
        return []
    return next((turn for turn in turns if turn[0] > max(transcript.refused.values())), [])
