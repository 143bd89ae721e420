"""English speech as one would quote it: without fillers, stutters and transcribers' marks.

Only what cannot carry meaning goes. So "uh-huh", "5 mm", "had had" and "two two" stay, a
correction keeps both its halves, and words that were not heard leave an ellipsis.
"""

import re

from ctrlsum_plugin.core.document import Document, joined
from ctrlsum_plugin.text.language import language_of

_SAMPLE = 20_000
_SOUNDS = (
    r"(?:non)?vocalsound|comment|(?:long )?pause|laugh(?:s|ter|ing)?|chuckles?|cough(?:s|ing)?"
    r"|sighs?|clears throat|(?:background )?noise|music|applause|silence"
)
_UNHEARD = r"gap|inaudible|unintelligible|indistinct|crosstalk|interruption"
# Round brackets also hold a speaker's own words, as in "the third track (music)".
_SOUND = re.compile(rf"(?i)[{{\[<](?:{_SOUNDS})\.?[}}\]>]|\((?:laugh(?:s|ter)|coughs|sighs)\)")
_GAP = re.compile(rf"(?i)[{{\[(<](?:{_UNHEARD})(?: [\d:]{{1,8}})?\.?[}}\])>]")
_BREAK = "{disfmarker}"

# In capitals these are names, such as the ER, and in quotation marks they are talked about.
_HESITATION = r"""(?<![\w'’"“/@.-])(?:[Uu](?:h+m*|m+)|[Ee](?:rm?|hm?)|[Aa]h+|[Hh]m+|Mm+|mmm+)"""
_WORD_END = r"""(?![\w'’"”/@]|[.-]\w| [A-Z]\w+-)"""
# "mm" is a unit unless a pause comes before it, and "um" is one after a number.
_FILLER = re.compile(
    rf"(?:(?<!\d )(?:{_HESITATION})|(?<=\d )(?:uh|erm?)|(?:^|(?<=[,.] ))mm){_WORD_END}"
)
_REMOVED = "\0"

# These words are not said twice on purpose, as "very", "no", "had" and numbers are.
_STUTTERED = (
    r"(?:i|we|you|he|she|it|they|that|there|what|let)['’](?:s|m|d|ll|re|ve)|i|we|he|she|they|the"
    r"|a(?-i:(?<!A))|an|and|but|or|if|of|to|for|with|from|at|as|my|our|your|their|this|these"
    r"|which|when|how|just|maybe|because|are|was|would|should|could"
)
# These are doubled in sound sentences too: "I told you you could", "log in in time".
_AMBIGUOUS = r"you|it|that|is|in|on|what|so|can|will|have|do|there|then"
_PAUSE = rf"(?:[ ,]*(?:[—{_REMOVED}]|-+ )[ ,—{_REMOVED}]*)"
_END = r"(?![\w'’]|-\w)"
_REPEATS = [
    re.compile(rf"(?i)(?<![\w'’-])({pattern})(?:{between}\1{_END})+")
    for pattern, between in (
        (r"[a-z'’]+(?: [a-z'’]+){1,4}", rf"(?:{_PAUSE}|,? )"),
        (rf"{_STUTTERED}|{_AMBIGUOUS}", _PAUSE),
        (_STUTTERED, "[ -]"),
        (r"i|we|the|and|but|if|\w+['’](?:m|ll|re|ve)|it['’]s", ", "),
    )
]
_STARTS_PHRASE = re.compile(
    rf"(?i)(?!and (?!(?:{_STUTTERED}|then)\b))(?:{_STUTTERED}|{_AMBIGUOUS}) "
)
_COUNTED = re.compile(
    r"(?i)\b(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|ten|hundred|\w+teen|\w+ty)\b"
)
_DOUBLED_OPENING = re.compile(rf"(?i)^({_AMBIGUOUS})(?: \1{_END})+")
_CUT_WORD = re.compile(r"(?i)(?<![\w-])(?:([a-z]{1,6})- (?=\1)|([b-df-hj-np-su-w]|[stw]h)-(?=\2))")
# Research transcripts spell letters in capitals, so a small one alone is a word broken off.
_FRAGMENT = re.compile(
    rf"(?<![\w'’-])(?<!\d )([b-z]|[stwc]h|[bcfgpt][lr]|s[ptlc]|re|de|co|wi|ha|bu|yo|thi|tha|wha)"
    rf"[ {_REMOVED}—]+(?=(?i:\1))|(?<![\w'’-])(?<!\d )[tw]h "
)
_SPACED = re.compile(r" [,.?!](?: |$)|\{[a-z]+\}")


def shown(document: Document, picks: list[str]) -> list[str]:
    """Clean selected sentences for printing. Only English speech changes, and a lone "Um" stays."""
    return [fluent(pick) or pick for pick in picks] if is_speech(document) else picks


def is_speech(document: Document) -> bool:
    """Mail has speakers too, so it takes times, or hesitations, to tell a transcript."""
    sample = joined(document.text[:_SAMPLE])[:_SAMPLE]
    signs = sum(len(sign.findall(sample)) for sign in (_FILLER, _SOUND, _GAP))
    signs += sample.count(_BREAK)
    least = max(1, len(sample) / 5000) if document.speakers else max(3, len(sample) / 500)
    return (bool(document.times) or signs >= least) and (
        language_of(sample, document.language) == "en"
    )


def fluent(text: str) -> str:
    """Remove the disfluencies. The result is empty if nothing else was said."""
    is_spaced = bool(_SPACED.search(text))
    said = _GAP.sub("…", _SOUND.sub(" ", text.replace(_REMOVED, " ")))
    said = " ".join(said.replace(_BREAK, " — ").split())
    if is_spaced:
        said = _respaced(said)
    said = _CUT_WORD.sub("", _FILLER.sub(_REMOVED, said))
    said = re.sub(rf"^[ ,.—{_REMOVED}]*[—{_REMOVED}][ ,.]*", "", said)
    for _ in range(2):
        said = _FRAGMENT.sub("", said) if is_spaced else said
        for repeat in _REPEATS:
            said = repeat.sub(_once, said)
        said = _DOUBLED_OPENING.sub(r"\1", _closed_up(said))
    if not re.search(r"\w", said):
        return ""
    # A sentence that has lost its opening keeps its capital, unless it now opens with "iPhone".
    opened_small = re.sub(r"\{\w+\}|\W", "", text)[:1].islower()
    return said if opened_small or not said.split()[0].islower() else said[0].upper() + said[1:]


def _once(repeat: re.Match[str]) -> str:
    """Reduce a repeat to one copy, unless it is a number or meant, as in "and on and on"."""
    first = repeat[1]
    is_meant = " " in first and (_COUNTED.search(first) or not _STARTS_PHRASE.match(first))
    return repeat[0] if is_meant else first


def _respaced(text: str) -> str:
    """Undo the tokenization of research transcripts, which also write TV as `T_V_`."""
    text = re.sub(r"\b(?:[A-Z]_)+", lambda letters: letters[0].replace("_", ""), text)
    text = re.sub(r"(?<=[A-Za-z]) - (?=[A-Za-z])", "-", text)
    text = re.sub(r'" ([^"]{1,200}) "', r'"\1"', text)
    return re.sub(r" (?=[,.?!;](?: |$)|'(?:s|m|d|ll|re|ve)\b|n't\b)", "", text)


def _closed_up(text: str) -> str:
    """Mend the commas and dashes around each filler's place."""
    text = re.sub(rf"{_REMOVED}(?:[ ,]*{_REMOVED})+", _REMOVED, text)
    # Numbers that a filler kept apart must not run together: "fifty, uh, five".
    text = re.sub(rf"\b(\w+),? {_REMOVED},? (?=(\w+))", _separator, text)
    text = re.sub(
        rf"(?<=[.?!] ){_REMOVED}[,.]? ?(\w?)", lambda following: following[1].upper(), text
    )
    text = re.sub(rf",? ?{_REMOVED}(?=[.?!]|$)|{_REMOVED},? ?", "", text)
    text = re.sub(r"([—…])(?:[ ,]*[—…])+", lambda run: "…" if "…" in run[0] else "—", text)
    return " ".join(text.split())


def _separator(around: re.Match[str]) -> str:
    """A comma before a filler stays, unless the word before it cannot end a clause."""
    before, after = around.groups()
    are_numbers = all(word.isdigit() or _COUNTED.match(word) for word in (before, after))
    goes_on = re.fullmatch(rf"(?i){_STUTTERED}|is|be|in|on|will|can", before)
    has_comma = around[0].startswith(f"{before},") and not goes_on
    return before + (", " if are_numbers or has_comma else " ")
