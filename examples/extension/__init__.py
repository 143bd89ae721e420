"""A fairseq plugin that adds architectures, losses and outputs to ctrlsum: docs/developing.md."""

import ctrlsum_plugin

# Each registers itself with fairseq as it is imported.
from . import conv_selector, focused_attention, gru_writer, numbers_aspect, pairwise_ranking  # noqa: F401

# fairseq takes only one --user-dir, so this one brings in ctrlsum's parts too.
ctrlsum_plugin.register()

# A corpus may now have these two fields, and any generator can learn them.
ctrlsum_plugin.register_output("tone", ctrlsum_plugin.Label("tones", weight=0.1))
ctrlsum_plugin.register_output("teaser", ctrlsum_plugin.Text(limit=50))
