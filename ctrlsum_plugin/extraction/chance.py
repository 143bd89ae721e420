"""How alike an encoder finds sentences that have nothing in common."""

import numpy as np

from ctrlsum_plugin.backends.encoder import Encoding, SentenceEncoder

HIGH_CHANCE = 0.45
"""From this likeness on, a fixed threshold tells nothing. By chance alone, BERT-base recalls 0.42,
MiniLM 0.12 and e5 over 0.6."""
_UNRELATED = (
    "The council voted on Tuesday, after a long debate, to close the old bridge to lorries.",
    "Whisk the eggs with a little sugar until they are pale, then fold in the flour.",
    "She scored twice in the second half, and her team went top of the league.",
    "Shares in the bank fell 4% when it warned that profits would be lower this year.",
    "Astronomers have found a planet that circles its star once in nine hours.",
    "Police are looking for a man who left a stolen van outside a school last night.",
    "His first novel, written at 23, is about two brothers who inherit a farm.",
    "Patients who took the drug slept better, but some of them complained of headaches.",
)


def unrelated(encoder: SentenceEncoder) -> Encoding | None:
    """None if the encoder cannot read them: unknown words would all match each other."""
    ids = encoder.tokenize(_UNRELATED).ids
    if not len(ids) or np.mean(ids == encoder.unknown_id) > 0.1:
        return None
    return encoder.encode(_UNRELATED, keep_states=True)
