"""The claims in a summary that is plain text or Markdown, as a person or a chat model writes it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ctrlsum_plugin.core.limits import MAX_NESTING, check_length, too_deep
from ctrlsum_plugin.text.sentences import split_sentences

_MOST_CHARACTERS = 200_000
# Indented text is no code, a rule under a line makes no heading, and "> 5" is no quotation.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING + 1})
    .enable("table")
    .disable(["code", "lheading", "reference"])
)
_WRAPPER = re.compile(r"(?m)^ *(?:```|~~~).*|^(?= *> ?[\d$£€])")
_BULLET = re.compile(r"(?m)^[ \t]*(?:[•‣◦▪●·]|[–—] |\(?[a-z]\) |\(\d+\) |[-*] \[[ xX]\] )[ \t]*")
_CITATION = re.compile(r" ?\[\^?\d+(?:, ?\d+)*\]")
_GOES_ON = re.compile(r"(?m)(?<=[\w,;])\n(?=[a-z])|(?<=.{50}[\w,])\n(?![^\n:]{1,30}: )")
_ABOUT = r"(?:summary|recap|overview|rundown|synopsis|tl;?dr|points|takeaways|highlights)"
# What a writer says of the summary, and not of the source.
_LEAD_IN = re.compile(
    rf"""(?: (?:sure|certainly|of\ course|okay|ok|absolutely)[!,.]\ * )?
    (?: (?:here(?:\ is|\ are|['’]s)|below\ (?:is|are)|the\ following\ (?:is|are))\b
        [^:.]* \b{_ABOUT}\b [^:]*? (?::\ *|\.?$)
      | (?:(?:in|a|brief|short|key|main|executive)\ )*{_ABOUT} (?:\ of\ [^:]*)? (?::\ *|$)
      | (?:i\ hope\ th(?:is|at)\ helps|hope\ th(?:is|at)\ helps|let\ me\ know\ if
          |would\ you\ like\ me\ to)\b.*
      | $ )""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL_WORDS = 4


class Written(NamedTuple):
    headline: str
    claims: list[str]
    passed_over: list[str]
    """Lead-ins and the labels of its parts, which claim nothing."""


def read_written(text: str, place: str, language: str = "") -> Written:
    """A first-level heading at its start is its headline."""
    check_length(len(text), place, _MOST_CHARACTERS)
    headline, claims, passed_over = "", list[str](), list[str]()
    text = _WRAPPER.sub(lambda mark: "" if mark[0] else "\u200b", _BULLET.sub("- ", text))
    for tag, line in _lines(_PARSER.parse(text), place):
        for sentence in [line] if tag == "tr" else split_sentences(line, language):
            if (lead_in := _LEAD_IN.match(sentence)) and lead_in[0]:
                passed_over.append(lead_in[0].strip())
                sentence = sentence[lead_in.end() :]
            if not any(map(str.isalnum, sentence)):
                continue
            if tag == "h1" and not (headline or claims):
                headline = sentence
            elif _is_label(sentence, tag):
                passed_over.append(sentence)
            else:
                claims.append(sentence)
    return Written(headline, claims, passed_over)


def _is_label(text: str, tag: str) -> bool:
    is_short = len(text.split()) <= _LABEL_WORDS and not re.search(r"\d|\.$", text)
    return is_short and (tag.startswith("h") or tag == "strong" or text.endswith(":"))


def _lines(tokens: list[Token], place: str) -> Iterator[tuple[str, str]]:
    """Each with the HTML tag that it would have. A table's row is read with the headers."""
    headers, cells = list[str](), list[str]()
    for before, token in pairwise(tokens):
        # The parser drops what lies deeper, and says nothing.
        if token.level >= MAX_NESTING:
            raise too_deep(place)
        parts = [part for part in token.children or () if part.type != "text" or part.content]
        text = "".join("\n" if "break" in part.type else part.content for part in parts)
        text = _CITATION.sub("", text).replace("\u200b", "")
        if token.type == "thead_open":
            headers = []
        elif token.type == "tr_close" and cells:
            yield "tr", "; ".join(f"{a}: {b}" for a, b in zip(headers, cells, strict=False) if b)
            cells = []
        elif token.type == "inline" and before.tag in ("th", "td"):
            (headers if before.tag == "th" else cells).append(text)
        elif token.type == "inline":
            is_bold = [part.tag for part in parts] == ["strong", "", "strong"]
            tag = "strong" if is_bold and before.tag == "p" and not before.hidden else before.tag
            yield from ((tag, line.strip()) for line in _GOES_ON.sub(" ", text).splitlines())
