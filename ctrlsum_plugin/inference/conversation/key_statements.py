"""The statements that a summary must not lack: what a thread asked, and how a matter was settled.

The generator may pass over them, and the check may drop the one sentence that held them.
"""

from collections.abc import Sequence

from ctrlsum_plugin.inference.conversation.briefing import MAX_MESSAGES, is_thread
from ctrlsum_plugin.inference.conversation.transcript import Transcript

_MIN_TERMS = 4
"""An utterance with fewer terms is a greeting or thanks."""


def missing_statements(transcript: Transcript, summary: Sequence[str]) -> list[tuple[int, str]]:
    """Quote the outcome and a thread's opening, in that order, if the summary does not report
    them. Each quotation comes with the position in the summary at which it belongs."""
    evidence, missing = list(map(transcript.evidence, summary)), []
    if (at := outcome_of(transcript)) is not None:
        speaker, terms = transcript.utterances[at].speaker, transcript.terms[at]
        if not any(
            2 * len(transcript.content(sentence) & terms) > len(terms)
            or (at in cited and speaker in transcript.named(sentence))
            for sentence, cited in zip(summary, evidence, strict=True)
        ):
            later = (n for n, cited in enumerate(evidence) if cited and cited[0] > at)
            missing.append((next(later, len(summary)), transcript.quotation(at)))
    opening = transcript.turns[0] if is_thread(transcript.utterances) else []
    is_reported = any(at in opening for cited in evidence for at in cited)
    if not is_reported and (at := _main_statement(transcript, opening)) is not None:
        missing.append((0, transcript.quotation(at)))
    return missing


def outcome_of(transcript: Transcript) -> int | None:
    """Return the index of the utterance that settles the matter, if one plainly does."""
    turn = _outcome_turn(transcript)
    return _main_statement(
        transcript, [n for n in turn if transcript.utterances[n].text[-1] != "?"]
    )


def _main_statement(transcript: Transcript, indices: Sequence[int]) -> int | None:
    def salience(at: int) -> float:
        """Count the uses of its terms in the whole conversation."""
        uses = sum(map(len, transcript.matches(transcript.terms[at]).values()))
        return uses * transcript.quotability(at)

    telling = (at for at in indices if len(transcript.terms[at]) >= _MIN_TERMS)
    return max(telling, key=salience, default=None)


def _outcome_turn(transcript: Transcript) -> list[int]:
    """Find a thread's last message if it is by whoever opened the thread, or else the answer to
    the last refusal. Other conversations often end in small talk."""
    utterances, turns = transcript.utterances, transcript.turns
    if is_thread(utterances) and utterances[0].speaker == utterances[-1].speaker:
        return turns[-1]
    if not transcript.refused or len(turns) > MAX_MESSAGES:
        return []
    return next((turn for turn in turns if turn[0] > max(transcript.refused.values())), [])
