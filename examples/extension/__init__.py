"""A fairseq plugin that adds architectures and losses to ctrlsum; see docs/extending.md."""

import ctrlsum_plugin

# Each registers itself with fairseq as it is imported.
from . import conv_selector, focused_attention, gru_writer, pairwise_ranking  # noqa: F401

# fairseq takes only one --user-dir, so this one brings in ctrlsum's parts too.
ctrlsum_plugin.register()
