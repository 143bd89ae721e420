"""A PDF that has a text layer.

`extract` runs these steps. `page` gets the characters from PDFium, and `visibility` drops the
hidden ones. `segments` joins them into parts of lines, and `running_heads` marks headers and
footers. `layout` puts the lines in reading order, and `paragraphs` writes them to the builder.
"""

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
    """Read the PDF in a child process, under limits on memory and CPU time.

    A small PDF can nest drawings that take all memory, and PDFium cannot be interrupted.
    """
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
