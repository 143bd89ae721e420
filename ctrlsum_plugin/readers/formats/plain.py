"""Plain text."""

import re

from ctrlsum_plugin.core.limits import check_sentences
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.text.wrapping import unwrapped

_RULE = re.compile(r"^[ \t]*[-=~*_#^+]{3,}[ \t]*$", re.MULTILINE)


def read(source: Source) -> str:
    text = source.file.text()
    check_sentences(text, source.name)
    return unwrapped(_RULE.sub("", text))
