"""A PDF that has a text layer."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import pdf_resource_limits
from ctrlsum_plugin.readers.builder import DocumentBuilder
from ctrlsum_plugin.readers.source import Source


def read(source: Source) -> DocumentBuilder:
    """A small PDF can hold drawings within drawings that take all memory. PDFium has no limits and
    cannot be interrupted, so it runs in a process of its own, which the system holds to ours."""
    content = source.content()
    memory, seconds = pdf_resource_limits(len(content))
    program = str(Path(__file__).with_name("extract.py"))
    result = subprocess.run(
        [sys.executable, program, source.name, str(memory), str(seconds)],
        input=content,
        capture_output=True,
        check=False,
        # Each thread that NumPy starts would take its share of the memory.
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
    )
    if b"ModuleNotFoundError" in result.stderr:
        raise ModuleNotFoundError(result.stderr.decode().splitlines()[-1])
    if result.returncode:
        raise InputError(
            f"{source.name}: damaged, or expands past the limit of {memory >> 20:,} MB and "
            f"{seconds} s for a PDF of its size; save it again, or as text"
        )
    outcome: DocumentBuilder | str = pickle.loads(result.stdout)
    if isinstance(outcome, str):
        raise InputError(outcome)
    return outcome
