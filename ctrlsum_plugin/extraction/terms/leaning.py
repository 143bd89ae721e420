"""Whether an English sentence leans on the one before it, or on the document's opening."""

import re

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


def presumes(sentence: str) -> bool:
    """Whether it speaks of something as already known, and so makes a poor start."""
    return bool(_KNOWN_ALREADY.match(sentence)) or leans(sentence)


def leans(sentence: str) -> bool:
    return bool(_OPENER.match(sentence) or _UNNAMED.search(sentence))
