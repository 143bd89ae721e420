"""Which of a document's sentences a summary is made of."""

from collections.abc import Sequence

from ctrlsum_plugin.core.document import Passage, joined


def running_text(passage: Passage) -> str:
    """Running text with single spaces, the form in which texts are compared."""
    return " ".join(joined(passage).split())


def find_picks(summary: Passage, sentences: Sequence[str]) -> list[int] | None:
    """Indices of the sentences that spell the summary, or None if it is no extract.

    Of several readings, as when a document repeats a sentence, the one that ends first wins.
    """
    picks = _in_document_order(running_text(summary), sentences)
    return _in_any_order(summary, sentences) if picks is None else picks


def _in_document_order(text: str, sentences: Sequence[str]) -> list[int] | None:
    if not text:
        return []
    text += " "
    # One sentence may be the start of another, so every partial reading is kept, by its end.
    readings: dict[int, list[int]] = {0: []}
    for index, sentence in enumerate(sentences):
        piece = running_text(sentence) + " "
        for end, picks in list(readings.items()):
            if text.startswith(piece, end):
                readings.setdefault(end + len(piece), [*picks, index])
        if len(text) in readings:
            return readings[len(text)]
    return None


def _in_any_order(summary: Passage, sentences: Sequence[str]) -> list[int] | None:
    unused: list[str | None] = [running_text(sentence) for sentence in sentences]
    picks = []
    for line in filter(None, map(running_text, lines_of(summary))):
        if line not in unused:
            return None
        picks.append(unused.index(line))
        unused[picks[-1]] = None
    return picks


def lines_of(passage: Passage) -> list[str]:
    return passage.split("\n") if isinstance(passage, str) else passage
