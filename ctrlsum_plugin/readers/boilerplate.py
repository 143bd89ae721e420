"""Front and back matter: copyright notices, licences and references."""

import re
from collections.abc import Iterator, Sequence

from ctrlsum_plugin.core.document import Kind, Marked, Section

LINE = re.compile(r"\S(?:.*\S)?")
# A notice names its owner, whereas a sentence about copyright goes on in lower case.
_NOTICE = re.compile(
    r"((?i:copyright\W{0,3}(©|\(c\)))|©|(?i:copyrightc?)\W{1,3}\d{4}(?![:\d])(?! (?!by|the)[a-z]))"
    r"(?![^.]*(( [a-z]+){4}| (is|was|were|has|will|(?!reserv|limit|licens)[a-z]{2,}ed)\b))"
)
_TERMS = re.compile(
    r"(?i)permission is (hereby )?granted|rights reserved|without (any )?warranty|licensed under"
    r"|(public|documentation) license"
)
_LICENCE = re.compile(r"(?i)(appendix )?(\S{1,4} )?(gnu [a-z ]+|apache) licen[cs]e")
_REFERENCES = re.compile(r"(?i)[\dIVX. ]*(references|bibliography|works cited|literature cited)")
_CITATION = re.compile(r"\b(19|20)\d\d[a-z]?[).,;:]|https?://|\bdoi\b")


def find_boilerplate(text: str, sections: Sequence[Section]) -> Iterator[Marked[Kind]]:
    """Mark the paragraphs that are front or back matter.

    A licence's terms count only after a notice or in an appendix, since a text may be about
    licences. A paragraph under "References" counts only if it cites something.
    """
    starting = {section.start: section for section in sections}
    in_notice, in_references, licence_level = False, False, 0
    for paragraph in LINE.finditer(text):
        if section := starting.get(paragraph.start()):
            heading = section.heading
            in_notice, in_references = False, bool(_REFERENCES.fullmatch(heading))
            if not 0 < licence_level < section.level:
                is_late = paragraph.start() > len(text) / 2
                licence_level = section.level if is_late and _LICENCE.fullmatch(heading) else 0
        in_notice = bool(_NOTICE.match(paragraph[0]) or (in_notice and _TERMS.search(paragraph[0])))
        if in_notice or licence_level or (in_references and _CITATION.search(paragraph[0])):
            yield Marked(*paragraph.span(), "boilerplate")
