"""Who is to do an action, and by when. Both are taken from what was said, or else left out."""

import re
from collections import Counter
from collections.abc import Sequence

from ctrlsum_plugin.checking.facts.lexicon import is_common
from ctrlsum_plugin.inference.conversation.utterances import Utterance

EVERYONE = "everyone"
_ALL = re.compile(r"(?i)\b(every(one|body)|(each|all) of (you|us)|(you|we) (all|each))\b")
_SEVERAL = re.compile(r"(?i)\b(you (two|three|both|guys)|(two|three|both) of you|together)\b")
_YOU = re.compile(r"(?i)\b(you|your|yours|please|(we|committee) could have)\b")
# Whoever is named after these words receives the work, and does not do it.
_AS_OBJECT = re.compile(
    r"(?i)\b(to|with|from|about|on|tell|send|give|show|e?-?mail|call|ring|copy|cc|help|do|thanks,?)"
    r" (the )?$"
)
_OWNING = r"['’]s (?!gonna|going)"
# A transcript may label its speakers by role or number, while they call each other by name.
_ADDRESSED = re.compile(
    r"\b([A-Z][a-z]+)(?=,? (?:you|the|(?:can|could|would|will) you|please)\b|'ll|'s gonna"
    r"| (?:and [A-Z][a-z]+ )?(?:will|is|are|can|should|needs|has|to|takes|owns|gets)\b)"
    r"|(?<=, )([A-Z][a-z]+)(?=[.?]$)"
)
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = (
    r"(?:january|february|march|april|(?-i:May)|june|july|august|september|october|november"
    r"|december|(?-i:Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec))"
)
_NUMBER = (
    r"(?:\d{1,2}|a few|a couple of|half an|an?|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|\w+teen|twenty|thirty|forty)"
)
_ORDINAL = r"(?:\d\d?(?:st|nd|rd|th)|(?:twenty.|thirty.)?(?:first|second|third|\w{2,9}th))"
_DATE = (
    rf"(?:(?:the )?(?:{_ORDINAL}|\d\d?) (?:of )?{_MONTH}|{_MONTH} (?:the )?(?:{_ORDINAL}|\d\d?)"
    r"|\d{4}-\d\d-\d\d|\d\d?/\d\d?(?:/\d{2,4})?)"
)
_PERIOD = r"(?:week(?:end)?|month|quarter|year|sprint|term|meeting|session|appointment|time)"
_HOUR = r"(?:morning|afternoon|evening|night|lunchtime)"
_CLOCK = rf"(?:noon|midday|midnight|{_NUMBER}(?::\d\d| ?[ap]\.?m| o'clock)+)"
_NEAR = (
    rf"(?:(?:today|tonight|tomorrow)(?: {_HOUR})?|this (?:{_HOUR}|week(?:end)?|month|sprint)"
    rf"|(?:early |late )?next (?:{_DAY}|{_PERIOD}))"
)
_WHEN = (
    rf"(?:(?:this |next )?{_DAY}(?: {_HOUR}|,? {_DATE})?|{_DATE}|{_NEAR}|(?:the|our) next {_PERIOD}"
    rf"|{_CLOCK}(?: {_NEAR}| on {_DAY})?|(?:the )?(?:end|start|beginning|close) of (?:the |this "
    rf"|next )?(?:day|business|play|{_PERIOD}|{_MONTH}|{_DAY})(?: {_NEAR})?|(?-i:EOD|COB))"
)
_CALENDAR = re.compile(rf"(?i)(?:{_DAY}|{_MONTH})s?$")
_DUES = [
    re.compile(rf"(?i)\b(?:{pattern})(?![\w'’])")
    for pattern in (
        rf"(?:by|before|no later than|due(?: on| by)?) (?:{_WHEN}|{_MONTH}|the {_ORDINAL}(?! \w))",
        rf"(?:within|in(?: the next)?) {_NUMBER} (?:working |business )?(?:minute|hour|day|week)s?"
        r"|within the hour",
        rf"(?:on|at|for|over) {_WHEN}|over the weekend|(?:first thing )?{_NEAR}",
    )
]


def due_in(text: str) -> str | None:
    """Find the due date. A deadline outranks any other time, and two of one rank give None."""
    for pattern in _DUES:
        if found := {match.lower(): match for match in pattern.findall(text)}:
            return found.popitem()[1] if len(found) == 1 else None
    return None


def _short_names(label: str) -> set[str]:
    """Return `Ann`, `Okoro` and `AO` for `Ann Okoro`, but not `Manager` for `Sales Manager`."""
    parts = re.findall(r"\b[A-Z][^\W\d_]+", label)
    initials = "".join(part[0] for part in parts if not part.isupper())
    rare = (part for part in parts if not part.isupper() and not is_common(part.lower()))
    return {*parts[:1], *rare, *[initials] * (len(initials) > 1)}


def _pattern(label: str, short_names: Sequence[str]) -> re.Pattern[str]:
    """Match a speaker. A one-word label in lower case counts only as in "the clerk" or "sales
    will"."""
    name = re.escape(label)
    uncased = name if " " in label else rf"(?<=the ){name}|{name}(?=,? (?:will|you|is going)\b)"
    forms = "|".join([f"(?i:{uncased})", name, *short_names])
    return re.compile(rf"(?<!\w)(?:{forms})(?![\w-]|{_OWNING})")


class Participants:
    def __init__(self, utterances: Sequence[Utterance]) -> None:
        self._utterances = utterances
        self._labels = [name for name in dict.fromkeys(one.speaker for one in utterances) if name]
        short = {name: _short_names(name) for name in self._labels}
        counts = Counter(form for own in short.values() for form in own)
        self._patterns = {
            name: _pattern(name, sorted(form for form in own if counts[form] == 1))
            for name, own in short.items()
        }

    def assignees(self, index: int, text: str) -> list[str]:
        """Name the people to whom the utterance at `index` gives a task. `text` is its sentence."""
        speaker = self._utterances[index].speaker
        others = [name for name in self._labels if name != speaker]
        if named := self._named(text, others):
            return named
        if _ALL.search(text):
            return [EVERYONE]
        if _SEVERAL.search(text):
            return []
        # Among several people, a bare "you" is the one who answers, if only one does.
        if len(others) > 1:
            answering = {one.speaker for one in self._utterances[index + 1 : index + 4]}
            others = [name for name in others if name in answering and _YOU.search(text)]
        return others if len(others) == 1 else []

    def _named(self, text: str, others: Sequence[str]) -> list[str]:
        mentions = [
            (match, name) for name in others for match in self._patterns[name].finditer(text)
        ]
        for match in _ADDRESSED.finditer(text):
            is_label = any(pattern.search(match[0]) for pattern in self._patterns.values())
            if not is_label and not is_common(match[0].lower()) and not _CALENDAR.match(match[0]):
                mentions.append((match, match[0]))
        mentions.sort(key=lambda mention: mention[0].start())
        doers = (name for match, name in mentions if not _AS_OBJECT.search(text[: match.start()]))
        return list(dict.fromkeys(doers))
