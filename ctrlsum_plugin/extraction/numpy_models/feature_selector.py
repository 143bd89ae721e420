"""The twin of `feature_selector`."""

from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import gelu, joined
from ctrlsum_plugin.extraction.codes import Code, control_number
from ctrlsum_plugin.extraction.numpy_models.twin import Twin
from ctrlsum_plugin.extraction.store import EncodedDocument


class FeatureTwin(Twin):
    needs_code = False
    redundancy = "overlap"
    # A code's own scores fill a summary with its sub-aspect, where two sentences of three would
    # do. Mixing in this share of the no-preference scores lets the best other sentence in.
    no_preference_share = 0.4

    def logits(self, document: EncodedDocument, code: Code | None, k: int) -> NDArray:
        meaning = self.linear("meaning.2", self.layer_norm("meaning.0", joined(document.vectors)))
        facts = self.linear("facts.0", joined(document.rows["features"], document.membership(k)))
        inputs = gelu(joined(meaning, facts))
        states = self.bilstm("lstm", inputs, self.config["layers"])
        hidden = gelu(self.linear("output.0", joined(states, inputs)))
        return self.linear("output.2", hidden)[:, control_number(code)]
