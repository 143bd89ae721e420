"""From a Hugging Face DeBERTa to the files that `EntailmentModel` runs, a layer at a time."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import SafetensorError

from ctrlsum_plugin.backends.deberta import LINEARS, classifier_weights, open_deberta
from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.int8.encoder import TOKENIZER
from ctrlsum_plugin.backends.int8.entailment.deberta import LayerGraph
from ctrlsum_plugin.backends.int8.entailment.runtime import (
    CONFIG,
    LAYER,
    OUTER_WEIGHTS,
    WORDS,
    EntailmentModel,
)
from ctrlsum_plugin.backends.int8.session import open_session
from ctrlsum_plugin.core.errors import one_line

# Outliers occur in the same few channels whatever the text, so a little text finds them.
_CALIBRATION_TEXTS = (
    ("The council voted on Tuesday, after a long debate, to close the old bridge.", "It is open."),
    ('"We don\'t know why," she said; it cost $4.5 million (12%) in 2019!', "It cost money"),
    ("Ann: Rain kept the ferries in port. Tom: I lost my ticket.", "Tom Was Late For Work"),
)


def convert(name: str, folder: Path, next_step: Callable[[], object]) -> None:
    """Fill `folder` from the folder `name`, calling `next_step` after each of three steps."""
    try:
        shape, weights = open_deberta(Path(name))
    except (OSError, ValueError, SafetensorError) as error:
        raise UnsupportedModel(f"it is damaged ({one_line(error)}); download it again") from error
    (folder / CONFIG).write_text(json.dumps(shape._asdict()), encoding="utf-8")
    shutil.copyfile(Path(name, TOKENIZER), folder / TOKENIZER)
    next_step()
    words = weights.stored("embeddings.word_embeddings.weight")
    np.save(folder / WORDS, words.astype(np.float16, copy=False))
    outer = {part: weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")}
    outer["mean_word"] = words.mean(0, dtype=np.float32)
    np.savez(
        folder / OUTER_WEIGHTS, allow_pickle=False, **outer, **classifier_weights(shape, weights)
    )
    del words
    next_step()
    model = EntailmentModel(folder)
    texts = [model.embedded(model.encode(*pair).ids) for pair in _CALIBRATION_TEXTS]
    for number in range(shape.depth):
        observer = open_session(LayerGraph(shape, weights, number, None).build())
        runs = [observer.run(None, {"states": x, **model.layer_inputs(x.shape[1])}) for x in texts]
        texts, *found = map(list, zip(*runs, strict=True))
        abs_max = {linear: np.max(each, 0) for linear, each in zip(LINEARS, found, strict=True)}
        (folder / LAYER.format(number)).write_bytes(
            LayerGraph(shape, weights, number, abs_max).build()
        )
    next_step()
