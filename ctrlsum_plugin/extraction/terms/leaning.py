"""Whether an English sentence leans on the one before it, or on the document's opening."""

import re
from collections.abc import Sequence

_POINTS_BACK = (
    "he|she|they|his|her|their|its|him|them|both|neither|such|another|others|these|those|that|"
    "the (?:latter|pair|duo|trio|couple|same|other|rest)"
)
_CONNECTS = (
    "and|but|or|nor|so(?! far| many| much)|yet|however|also|instead|meanwhile|moreover|furthermore|"
    "additionally|nevertheless|nonetheless|therefore|thus|hence|consequently|otherwise|similarly|"
    "likewise|conversely|alternatively|besides|then|later|afterwards?|again|still|indeed|finally|"
    "elsewhere|plus|which|in (?:addition(?! to)|fact|contrast(?! to)|other words|particular|turn|"
    "response(?! to))|for (?:example|instance)|as (?:a result(?! of)|such)|on the other hand|"
    "(?:despite|after|before|since|because of|due to|in|for|with|at) (?:this|that|these|then)"
)
# "This report" points at the document, and "this week" at the calendar.
_THIS = (
    "this(?! (?:document|report|paper|article|study|proposal|specification|pep|manual|guide|book|"
    "chapter|meeting|week|month|year|morning|is the (?:\\w+ )?moment)\\b)"
)
# The "it" of "it is hard to say" and "it seems that" stands for nothing.
_IT = "it(?!(?: is| was| ?['’]s| would be| seems| appears)(?: \\w+){0,3} (?:to|that)\\b)"
_OPENER = re.compile(rf"\W*(?:{_POINTS_BACK}|{_CONNECTS}|{_THIS}|{_IT})(?![\w-])", re.IGNORECASE)
# A speaker who is only "he" or "she": at the end of a quotation, or after an opening phrase.
_UNNAMED = re.compile(
    r", ?['\"’”]* ?(?:he|she|they) (?:said|says|added|told|wrote|explained|continued)\b",
    re.IGNORECASE,
)
# "The actor said", "On Friday, the actor said", "In her first interview".
_KNOWN_ALREADY = re.compile(
    r"\W*(?:(?:on|in|at|with|when|as|after|last) (?:\w+ ?, )?)?(?:the|he|she|they|his|her|their)\b",
    re.IGNORECASE,
)
# Quoted words with no speaker: a quotation that nothing follows, or the end of a longer one.
# Tokenized text has ` and '' for its marks, and sets 's apart.
_OPENS = r"(?<!\S)(?:['\"‘“](?=\S)(?!['s]\W|'$)|`)"
_GOES_ON = r"(?:[.,!?] ?['\"’”]+|\S['\"’”]| '') \W*\w"
_ONLY_QUOTED = re.compile(rf"{_OPENS}(?!.*{_GOES_ON})|(?!.*{_OPENS}).*[.!?] ?['\"’”]+$")
_FULL_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_LONE_CAPITAL = re.compile(r"(?:M[rs]s?\.? )?([A-Z][a-z]+)\b(?! [A-Z])")


def presuming(sentences: Sequence[str]) -> list[bool]:
    """Whether each speaks of something as already known, and so makes a poor start. So does one
    that opens with a part of a name which was given whole before."""
    found, named = [], set[str]()
    for sentence in sentences:
        lone = _LONE_CAPITAL.match(sentence)
        is_short_name = bool(lone and lone[1] in named)
        found.append(is_short_name or bool(_KNOWN_ALREADY.match(sentence)) or leans(sentence))
        for name in _FULL_NAME.finditer(sentence):
            # A sentence's first word has a capital whatever it is.
            named.update(name[0].split()[not name.start() :])
    return found


def leans(sentence: str) -> bool:
    return bool(
        _OPENER.match(sentence) or _UNNAMED.search(sentence) or _ONLY_QUOTED.match(sentence)
    )
