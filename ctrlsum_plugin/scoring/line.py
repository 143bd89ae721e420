"""A printed line that remembers its sentences."""

from ctrlsum_plugin.core.document import Passage


class Line(str):
    """fairseq gives a scorer only the strings it printed, but ROUGE-L needs their sentences."""

    passage: Passage

    def __new__(cls, text: str, passage: Passage) -> "Line":
        line = super().__new__(cls, text)
        line.passage = passage
        return line
