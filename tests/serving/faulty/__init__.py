"""A plugin under which the selector hangs, fails or dies on a document whose id says so."""

import os
import subprocess
import sys
import time
from pathlib import Path

from tqdm import tqdm

from ctrlsum_plugin import InputError
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.readers.formats import plain

_stream, _read = Summarizer.stream, plain.read
_WAIT = """import os, pathlib, sys, time
pathlib.Path(sys.argv[1], f"reader-{os.getpid()}").touch()
while not pathlib.Path(sys.argv[1], "go").exists(): time.sleep(0.1)"""


def _sabotaged(self, texts, **options):
    for document in texts if isinstance(texts, list) else ():
        order, _, place = document.id.partition(":")
        if order == "wait":
            Path(place, "pid").write_text(str(os.getpid()))
            # As a download draws it.
            print("ctrlsum: downloading a/b, once", file=sys.stderr)
            tqdm(total=4, initial=1, disable=None).close()
            Path(place, "started").touch()
            while not Path(place, "go").exists():
                time.sleep(0.02)
        elif order == "fail":
            raise KeyError(document.text)
        elif order == "echo":
            raise InputError(str(sorted(options.items())))
        elif order == "die":
            os._exit(9)
    return _stream(self, texts, **options)


def _slow_read(source):
    """As the PDF reader does, it waits for a process of its own."""
    if place := source.opening.partition("wait:")[2]:
        subprocess.run([sys.executable, "-c", _WAIT, place], check=True)
    return _read(source)


Summarizer.stream, plain.read = _sabotaged, _slow_read
