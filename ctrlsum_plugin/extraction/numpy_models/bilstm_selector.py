"""The twin of `bilstm_selector`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import joined
from ctrlsum_plugin.extraction.codes import Code, bit_values
from ctrlsum_plugin.extraction.numpy_models.twin import Twin
from ctrlsum_plugin.extraction.store import EncodedDocument


class BiLstmTwin(Twin):
    redundancy = "trigram"
    no_preference_share = 0.0

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray]) -> None:
        super().__init__(config, weights)
        self.needs_code = not config["ignore_control"]
        self.added_aspects = config.get("added_aspects", ())

    def logits(self, document: EncodedDocument, code: Code | None, k: int) -> NDArray:
        number = code.number if code and self.needs_code else 0
        bits = (number & np.tile(bit_values(len(self.added_aspects)), (len(document), 1))) > 0
        parts = [document.vectors, bits]
        if self.config.get("membership_input"):
            members = document.membership(k)
            parts += [members, members * (2 * bits - 1)]
        if self.config.get("feature_input"):
            parts.append(document.rows["features"])
        states = self.bilstm("lstm", joined(*parts), self.config["layers"])
        return self.linear("output.1", states)[:, 0]
