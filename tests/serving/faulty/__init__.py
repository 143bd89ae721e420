"""A plugin under which the selector hangs, fails or dies on a document whose id says so."""

import os
import time
from pathlib import Path

from tqdm import tqdm

from ctrlsum_plugin.inference.summarizer import Summarizer

_stream = Summarizer.stream


def _sabotaged(self, texts, **options):
    for document in texts if isinstance(texts, list) else ():
        order, _, place = document.id.partition(":")
        if order == "wait":
            Path(place, "pid").write_text(str(os.getpid()))
            # As a download draws it.
            tqdm(total=4, initial=1, disable=None).close()
            Path(place, "started").touch()
            while not Path(place, "go").exists():
                time.sleep(0.02)
        elif order == "fail":
            raise KeyError(document.text)
        elif order == "die":
            os._exit(9)
    return _stream(self, texts, **options)


Summarizer.stream = _sabotaged
