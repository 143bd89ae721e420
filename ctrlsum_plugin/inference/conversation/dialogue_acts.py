"""Recognize offers, refusals and agreement by their cue phrases."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from ctrlsum_plugin.inference.conversation.utterances import Utterance

DISAGREEMENT = re.compile(
    r"(?i)^(?:(?:oh|well|sorry|thanks|hmm),? )?(?:but )?(?:no|nope|nah)"
    r"(?:[,.!]|$| thank| way| need)"
    r"|\b(?:disagree|(?:would|['’]d) (?:rather|prefer)|i['’]m against|i object|(?:is|are) wrong"
    r"|(?:do|would|will|does)(?: not|n['’]t) (?:want|agree|accept|work for|suit)|won['’]t work"
    r"|(?:that|it)(?:['’]s| is| would be) (?:far |much |still )?(?:too|no good|no use|unacceptable)"
    r"|please do(?: not|n['’]t)|not interested)\b|^(?:sorry,? )?(?:i|we) can(?:not|['’]t)[,.!]"
)
AGREEMENT = re.compile(
    r"(?i)^(?:yes|exactly|absolutely|indeed|definitely)\b|(?<!\w)\+1\b"
    r"|\b(?:agreed?|concur|i second|i['’]m with|me too|same here|(?:good|great) (?:idea|point)"
    r"|(?:is|are|['’]s|['’]re) (?:quite )?(?:right|true|correct)|sounds (?:good|great))\b"
)
ACCEPTANCE = re.compile(
    r"(?i)\b(?:yeah|yep|yup|sure|ok(?:ay)?|fine|al+ ?right|of course|no problem|will do|deal|great"
    r"|perfect|cool|i['’]ll|i will|let['’]?s|that works|why not)\b"
)
"""These accept a request. They are also backchannels, so they do not show a shared opinion."""

_OFFER = re.compile(
    r"(?i)(?:\b(?:can|could|shall|should|will|would|let['’]?s|(?:how|what) about|why don['’]t"
    r"|do you want)|['’]ll)\b(?!['’]t| not)"
)
_REACH = 2
"""An offer is among its turn's last two sentences, and a refusal among the reply's first two."""


def turns_of(utterances: Sequence[Utterance]) -> list[list[int]]:
    """Group the indices of the utterances by turn."""
    runs = groupby(range(len(utterances)), lambda index: utterances[index].speaker)
    return [list(run) for _, run in runs]


def refused_offers(utterances: Sequence[Utterance]) -> dict[int, int]:
    """Map the index of each offer or proposal that the next turn refuses to that of the refusal."""
    refused = {}
    for turn, reply in pairwise(turns_of(utterances)):
        refusals = [at for at in reply[:_REACH] if DISAGREEMENT.search(utterances[at].text)]
        # After "I'll send it. Anything else?", a "No" answers only the question.
        last = turn[-1:] if utterances[turn[-1]].text.endswith("?") else turn[-_REACH:]
        offers = [at for at in last if _OFFER.search(utterances[at].text)]
        if offers and refusals:
            refused[offers[-1]] = refusals[0]
    return refused
