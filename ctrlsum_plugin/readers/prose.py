"""The builder under the name by which a reader of your own may import it."""

from ctrlsum_plugin.readers.builder import DocumentBuilder

Prose = DocumentBuilder
