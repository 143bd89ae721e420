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
# Tokenized text has ` and '' for its marks, and sets 's apart.
_OPENS = r"(?<![^\s:—–(])(?:['\"‘“](?=[A-Za-z])(?!s\b)|`+ |\" (?=\w))"
_GOES_ON = r"(?:\S['\"’”](?!\w)|[.,!?] ['\"]| '')\W{0,8}\w"
# A quotation that nothing follows, or the end of a longer one.
_ONLY_QUOTED = re.compile(rf"{_OPENS}(?!.*{_GOES_ON})|(?!.*{_OPENS}).*[.!?] ?['\"’”]{{1,3}}$")
_SURNAME = re.compile(r"\b[A-Z][a-z]+ ([A-Z][a-z]+)\b(?! [A-Z])")
_LONE_CAPITAL = re.compile(r"(?:M[rs]s?\.? )?([A-Z][a-z]+)\b(?! [A-Z])")


def presuming(sentences: Sequence[str]) -> list[bool]:
    """Whether each speaks of something as already known, and so makes a poor start. So does one
    that opens with the last word of a name which was given whole before."""
    found, named = [], set[str]()
    for sentence in sentences:
        lone = _LONE_CAPITAL.match(sentence)
        is_known = (lone and lone[1] in named) or _KNOWN_ALREADY.match(sentence)
        found.append(bool(is_known))
        named.update(_SURNAME.findall(sentence))
    return found


def needs_context(sentence: str) -> bool:
    """Whether it leans, or is quoted words with no speaker."""
    return leans(sentence) or bool(_ONLY_QUOTED.match(sentence))


def leans(sentence: str) -> bool:
    """Trained networks take this as an input, so it must not change."""
    return bool(_OPENER.match(sentence) or _UNNAMED.search(sentence))
