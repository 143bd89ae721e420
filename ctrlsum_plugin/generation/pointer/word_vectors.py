"""Pretrained word vectors in fastText's text format."""

from pathlib import Path

import numpy as np
import torch

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.notices import warn_once
from ctrlsum_plugin.readers.text_file import read_lines
from ctrlsum_plugin.text.vocabulary import UNK, Vocabulary


def fill_embedding(weight: torch.Tensor, vocabulary: Vocabulary, path: Path) -> int:
    """Set the row of each word that a `.vec` file holds, and give the number of such words."""
    size, found = weight.size(1), set()
    declared = count = 0
    for number, line in read_lines(path):
        word, _, values = line.replace("\t", " ").strip(" ").partition(" ")
        if not (count or declared) and word.isdecimal() and values.strip().isdecimal():
            declared = int(word[:18])
            continue
        count += bool(word)
        if not word or vocabulary.id_of(word) == UNK:
            continue
        try:
            vector = np.array(values.split(), dtype=np.float32)
        except ValueError as error:
            raise InputError(
                f"{path}:{number}: not a word and its numbers; mend the line"
            ) from error
        if len(vector) != size:
            raise InputError(
                f"{path}:{number}: a vector of {len(vector)} numbers, but the embedding has "
                f"{size}; set --embedding-size to the file's"
            )
        if not np.isfinite(vector).all():
            raise InputError(f"{path}:{number}: a number is not finite; mend the line")
        weight[vocabulary.id_of(word)] = torch.from_numpy(vector)
        found.add(word)
    if not count:
        raise InputError(f"{path}: holds no vectors; give each line a word and its numbers")
    if count < declared:
        warn_once(f"{path}: holds {count:,} of the {declared:,} words that it declares")
    if not found:
        raise InputError(f"{path}: holds none of the dictionary's words; give a .vec file")
    return len(found)
