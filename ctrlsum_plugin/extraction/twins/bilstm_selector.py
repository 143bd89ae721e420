"""The twin of `bilstm_selector`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ctrlsum_plugin.backends.layers import joined
from ctrlsum_plugin.extraction.codes import Code
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.twins.twin import Twin


class BiLstmTwin(Twin):
    redundancy = "trigram"
    no_preference_share = 0.0

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, NDArray]) -> None:
        super().__init__(config, weights)
        self.needs_code = not config["ignore_control"]

    def logits(self, document: EncodedDocument, code: Code | None, k: int) -> NDArray:
        bits = np.tile(code if code and self.needs_code else Code(), (len(document), 1))
        states = self.bilstm("lstm", joined(document.vectors, bits), self.config["layers"])
        return self.linear("output.1", states)[:, 0]
