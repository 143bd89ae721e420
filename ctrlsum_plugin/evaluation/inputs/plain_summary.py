"""The claims in a summary that is plain text or Markdown, as a person or a chat model writes it."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

from ctrlsum_plugin.core.limits import MAX_NESTING, check_length, too_deep
from ctrlsum_plugin.text.sentences import split_sentences

_MOST_CHARACTERS = 200_000
# Indented text is no code, a rule under a line makes no heading, and "> 5" is no quotation.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING + 1})
    .enable("table")
    .disable(["code", "fence", "lheading", "reference"])
)
_WRAPPER = re.compile(r"(?m)^ *(?:```|~~~)\w*\s*$|^(?= *> ?[\d$£€])")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[•‣◦▪●·]|[–—] |\(?[a-z]\) |\(\d+\) |[-*] \[[ xX]\] )[ \t]*")
_CITATION = re.compile(r" ?\[\^?\d+(?:, ?\d+)*\]")
_GOES_ON = re.compile(r"(?m)(?<=[\w,;])\n(?=[a-z])|(?<=.{50}[\w,])\n(?![^\n:]{1,30}: )")
_ABOUT = "summary recap overview rundown breakdown synopsis tldr tl;dr points takeaways highlights"
# Any word outside these lists may be part of a claim, as in the heading "Mayor resigns".
_LABEL_WORDS = f"""{_ABOUT} a an the and of in for to at key main brief short quick concise
    executive general overall other further additional important major final next open future
    current financial technical legal introduction background context purpose aim aims objective
    objectives goals scope method methods methodology approach result results finding findings
    outcome outcomes analysis discussion conclusion conclusions recommendations implications
    impact limitations outlook performance details notes facts figures numbers themes topics ideas
    issues risks challenges benefits pros cons costs terms decisions action actions items steps
    questions timeline status update updates response reaction reactions attendees participants
    agenda bottom line glance article report text document paper passage story meeting call
    conversation transcript email"""
_POLITE_WORDS = """i me you your it this that these those any anything some more else if or on
    about with from into based have need want like would can will be is i'd you'd there just
    please ask know let help helps helpful useful happy provided given above following requested
    shared bullet bulleted point part parts section sections detail detailed information
    clarification assistance changes longer shorter version expand elaborate explain clarify
    shorten adjust make provide go reach out most"""


def _any_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})(?![\w'’-])".replace("'d|", "['’]d|")


_LABEL = re.compile(rf"(?:{_any_of(_LABEL_WORDS)}[ ,;&/:-]*)+", re.IGNORECASE)
# What a writer says to the reader. It ends at the first word that may be about the source.
_ASIDE = re.compile(
    rf"""(?: (?:sure|certainly|of\ course|okay|ok|absolutely)(?:[!,.]\ *|$)
    | (?: here(?:\ is|\ are|['’]s) | below\ (?:is|are) | the\ following\ (?:is|are)
        | (?:i\ )?hope\ th(?:is|at) | (?:please\ |just\ )?(?:let\ me\ know|feel\ free)
        | (?:would|do)\ you\ (?:like|want) | is\ there\ anything
        | if\ you(?:['’]d)? (?=[^,]*,\ (?:please\ |just\ )?(?:let\ me\ know|feel\ free))
        | (?:{_any_of(_LABEL_WORDS)}\ )* {_any_of(_ABOUT)} (?=:|$|\ of\ [^.]*(?::|$)) )\b
      (?:\ (?:{_any_of(f"{_LABEL_WORDS} {_POLITE_WORDS}")}
        | (?:\d+|two|three|five)[ -](?:words?|sentences?|points|bullet|key|main)\b))*
      (?:,\ )? )+ [ :.!?]*""",
    re.IGNORECASE | re.VERBOSE,
)


class PlainSummary(NamedTuple):
    headline: str
    claims: list[str]
    passed_over: list[str]
    """Lead-ins and stock headings, which are not checked because they claim nothing."""


def read_plain_summary(text: str, place: str, language: str = "") -> PlainSummary:
    """A first-level heading at its start is its headline."""
    check_length(len(text), place, _MOST_CHARACTERS)
    headline, claims, passed_over = "", list[str](), list[str]()
    text = _WRAPPER.sub(lambda mark: "" if mark[0] else "\u200b", _BULLET.sub("- ", text))
    for tag, line in _lines(text, place):
        for sentence in [line] if tag == "tr" else split_sentences(line, language):
            if tag != "tr" and (aside := _ASIDE.match(sentence)):
                passed_over.append(aside[0].strip())
                sentence = sentence[aside.end() :]
            if not any(map(str.isalnum, sentence)):
                continue
            if _is_label(sentence, tag):
                passed_over.append(sentence)
            elif tag == "h1" and not (headline or claims):
                headline = sentence
            else:
                claims.append(sentence)
    return PlainSummary(headline, claims, passed_over)


def _is_label(text: str, tag: str) -> bool:
    is_set_apart = tag.startswith("h") or tag in ("strong", "th") or text.endswith(":")
    return is_set_apart and bool(_LABEL.fullmatch(text))


def _lines(markdown: str, place: str) -> Iterator[tuple[str, str]]:
    """The blocks of the Markdown, each with its HTML tag."""
    rows, lines = list[list[str]](), re.split(r"\r\n?|\n", markdown)
    for before, token in pairwise(_PARSER.parse(markdown)):
        # The parser drops what lies deeper, and says nothing.
        if token.level >= MAX_NESTING:
            raise too_deep(place)
        parts = [part for part in token.children or () if part.type != "text" or part.content]
        text = "".join("\n" if "break" in part.type else part.content for part in parts)
        text = _CITATION.sub("", text).replace("\u200b", "")
        if token.type == "tr_open" and token.map:
            rows.append([])
            written = escapedSplit(lines[token.map[0]].lstrip("> \t").removeprefix("|"))
        elif token.type == "tr_close" and len(rows) > 1:
            # It also drops the cells that have no header.
            rows[-1] += map(str.strip, written[len(rows[0]) :])
        elif token.type == "table_close":
            yield from _table_lines(*rows)
            rows = []
        elif token.type == "inline" and before.tag in ("th", "td"):
            rows[-1].append(text)
        elif token.type == "inline":
            is_bold = [part.tag for part in parts] == ["strong", "", "strong"]
            tag = "strong" if is_bold and before.tag == "p" and not before.hidden else before.tag
            yield from ((tag, line.strip()) for line in _GOES_ON.sub(" ", text).splitlines())


def _table_lines(headers: list[str], *rows: list[str]) -> Iterator[tuple[str, str]]:
    """A row is read with the headers. Those with nothing under them are read together."""
    unused = (header for at, header in enumerate(headers) if not any(row[at] for row in rows))
    yield "th", "; ".join(filter(None, unused))
    for row in rows:
        cells = (filter(None, pair) for pair in zip_longest(headers, row) if pair[1])
        yield "tr", "; ".join(map(": ".join, cells))
