"""The numbered clauses of a plain text, such as a contract's or a manual's."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from ctrlsum_plugin.readers.builder import ends_sentence

# "4.", "4.2", "§ 4" or "Article IV". A number with no stop needs a title on a line of its own.
_NUMBER = re.compile(
    r"(?P<word>(?:§|[^\W\d_]{3,9}\.?) )?(?P<number>\d{1,3}(?:\.\d{1,2})*|[IVX]{1,6})"
    r"(?:[.:)](?: +|$)|$| +(?:[-–—] |(?=[^a-z][^.]{0,80}$)|(?<=\.\d )))"
)
_ROMAN = {"I": 1, "V": 5, "X": 10}
_TITLE = re.compile(r"[^.!?]{0,90}(?:\.(?= )|\.?$)")
_TITLE_WORDS, _PLAIN_TITLE_WORDS = 12, 3
# A run that is shorter, or covers less of the text, is a list or a table of contents.
_FEWEST_CLAUSES, _FEWEST_WORDS, _LEAST_SHARE = 3, 20, 1 / 3
_FEWEST_IN_BODY = 5
_OPEN_RUNS, _MOST_SKIPPED = 8, 2


class Clause(NamedTuple):
    heading: str
    length: int
    """How many characters of the paragraph the heading takes up. A bare number takes none."""
    depth: int


def numbered_clauses(paragraphs: Sequence[str]) -> dict[int, Clause]:
    """The clauses, by paragraph: the longest run numbered 1, 2, 3, and its titled subclauses."""
    numbered = {at: match for at, text in enumerate(paragraphs) if (match := _NUMBER.match(text))}
    clauses = {at: _clause(paragraphs[at], match) for at, match in numbered.items()}
    ends = [0, *accumulate(text.count(" ") + 1 for text in paragraphs)]
    spans = [
        (ends[run[-1] + 1] - ends[run[0]], run)
        for run in _runs(numbered, clauses)
        if len(run) >= _FEWEST_CLAUSES
        and median(ends[b] - ends[a] for a, b in pairwise(run))
        >= _fewest_words(run, paragraphs, clauses)
    ]
    span, best = max(spans, default=(0, []))
    if not best or span < _LEAST_SHARE * ends[-1]:
        return {}
    found, main, prefix = {}, set(best), None
    for at, clause in clauses.items():
        number = numbered[at]["number"]
        prefix = f"{_value(number)}." if at in main else prefix
        if at in main or (clause.length and prefix and number.startswith(prefix)):
            found[at] = clause
    return found


def _fewest_words(
    run: list[int], paragraphs: Sequence[str], clauses: Mapping[int, Clause]
) -> float:
    """How long a run's usual clause must be. A title with a body under it marks even a short
    clause, and after a colon even long items are more likely a list."""
    if all(clauses[at].length for at in run):
        bodies = (
            " ".join([paragraphs[a][clauses[a].length :], *paragraphs[a + 1 : b]])
            for a, b in pairwise(run)
        )
        if median(len(body.split()) * ends_sentence(body) for body in bodies) >= _FEWEST_IN_BODY:
            return 0
    is_announced = run[0] > 0 and paragraphs[run[0] - 1].endswith(":")
    return _FEWEST_WORDS * (3 if is_announced and not clauses[run[0]].length else 1)


def _runs(numbered: Mapping[int, re.Match[str]], clauses: Mapping[int, Clause]) -> list[list[int]]:
    """Group the numbered paragraphs into runs of consecutive numbers.

    A list within a clause may reach the next clause's number, so a titled paragraph prefers a run
    of titled ones. Such a run may also skip a few numbers.
    """
    runs: list[list[int]] = []
    for at in (at for at, clause in clauses.items() if not clause.depth):
        own, is_titled = numbered[at], bool(clauses[at].length)
        options = []
        for run in runs[:_OPEN_RUNS] + runs[-_OPEN_RUNS:]:
            last, is_alike = numbered[run[-1]], bool(clauses[run[-1]].length) == is_titled
            step = _value(own["number"]) - _value(last["number"])
            is_same_style = len({(x["word"], x["number"].isdecimal()) for x in (own, last)}) == 1
            if is_same_style and 0 < step <= (_MOST_SKIPPED + 1 if is_titled and is_alike else 1):
                options.append((is_alike, -step, run[-1], run))
        if options:
            max(options)[-1].append(at)
        elif _value(own["number"]) <= 1:
            runs.append([at])
    return runs


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    digits = [_ROMAN[letter] for letter in number]
    return sum(-a if a < b else a for a, b in pairwise([*digits, 0]))


def _clause(text: str, number: re.Match[str]) -> Clause:
    title, depth = _TITLE.match(text, number.end()), number["number"].count(".")
    if not title or len(words := title[0].split()) > _TITLE_WORDS:
        return Clause(number[0].strip(), 0, depth)
    is_own_line = title.end() == len(text)
    is_title = (
        not any(word.islower() for word in words if len(word) > 4)
        or len(words) <= _PLAIN_TITLE_WORDS
        or (is_own_line and text[-1].isalnum())
    )
    if is_title and not text.endswith(":", 0, title.end()):
        return Clause(text[: title.end()].rstrip("."), title.end(), depth)
    return Clause(number[0].strip(), 0, depth)
