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
    """Quote the main statement of the turn that holds the outcome, unless the summary reports it."""
    statements = [
        at
        for at in _outcome_turn(transcript)
        if len(transcript.terms[at]) >= _MIN_TERMS and transcript.utterances[at].text[-1] != "?"
    ]

    def salience(at: int) -> float:
        """Count the uses of its terms in the whole conversation."""
        uses = sum(map(len, transcript.matches(transcript.terms[at]).values()))
        return uses * transcript.quotability(at)

    if not statements:
        return ""
    main = max(statements, key=salience)
    for sentence in summary:
        is_named = transcript.utterances[main].speaker in transcript.named(sentence)
        shared = transcript.content(sentence) & transcript.terms[main]
        if main in transcript.evidence(sentence) or (is_named and len(shared) > 1):
            return ""
    return transcript.quotation(main)


def _outcome_turn(transcript: Transcript) -> list[int]:
    """Find a thread's last message if it is by whoever opened the thread, or else the answer to
    the last refusal. Other conversations often end in small talk."""
    utterances, turns = transcript.utterances, transcript.turns
    if is_thread(utterances) and utterances[0].speaker == utterances[-1].speaker:
        return turns[-1]
    if not transcript.refused or len(turns) > MAX_MESSAGES:
        return []
    return next((turn for turn in turns if turn[0] > max(transcript.refused.values())), [])
