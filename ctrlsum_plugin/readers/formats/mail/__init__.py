"""E-mail. A thread is one document, with each message under its sender."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.builder import DocumentBuilder, spaced
from ctrlsum_plugin.readers.formats.mail.mime import Message, messages_in
from ctrlsum_plugin.readers.formats.mail.replies import (
    Turn,
    opens_as_forwarded,
    paragraphs_of,
    turns_in,
)
from ctrlsum_plugin.readers.source import Source

_FORWARD = re.compile(r"(?i)(\[[^][]*\] ?)*(fwd?|wg|tr|rv|enc) ?:")
_PREFIXES = re.compile(r"(?i)((\[[^][]*\] ?)*(re|aw|sv|antw|fwd?|wg|tr|rv|enc) ?: ?)*")
_POINTS_BELOW = re.compile(
    r"(?i)\b(in-?line|in (red|blue|green|bold|caps|capitals)|in the text|siehe unten"
    r"|(answers?|comments?|notes?|repl(y|ies)|responses?|thoughts|see)( \w+){0,3} below)\b"
)
_COMPARED_LETTERS = 200_000


def read(source: Source) -> Iterator[DocumentBuilder | InputError]:
    return documents_of(messages_in(source))


def documents_of(messages: Iterable[Message]) -> Iterator[DocumentBuilder | InputError]:
    """A thread has the name of its first message's file, with a number if that has several."""
    threads = _threads(list(messages))
    totals, numbers = Counter(thread[0].place for thread in threads), Counter[str]()
    for thread in threads:
        numbers[place := thread[0].place] += 1
        writer = _ThreadWriter(f"{place}#{numbers[place]}" if totals[place] > 1 else place)
        try:
            yield writer.written(thread)
        except InputError as error:
            yield error


def _threads(messages: list[Message]) -> list[list[Message]]:
    """A message joins the thread whose ids it names. A reply that names none goes by subject."""
    for before, message in pairwise(messages):
        message.time = message.time or before.time
    threads: list[list[Message]] = []
    known: dict[str, list[Message]] = {}
    for message in sorted(messages, key=lambda message: message.time):
        subject = _PREFIXES.sub("", message.subject, count=1).casefold()
        is_answer = subject != message.subject.casefold()
        keys = list(filter(None, [message.id, *message.parents, subject * is_answer]))
        thread = next((known[key] for key in keys if key in known), [])
        threads += [] if thread else [thread]
        # A mailbox may hold a message both as sent and as received.
        if not any(other.id == message.id != "" and other.text == message.text for other in thread):
            thread.append(message)
        known |= dict.fromkeys([*keys, subject], thread)
    return threads


class _ThreadWriter:
    def __init__(self, place: str) -> None:
        self._builder = DocumentBuilder(place)
        self._said = ""
        """The letters of the thread so far, by which a copy of them is known."""

    def written(self, thread: list[Message]) -> DocumentBuilder:
        builder = self._builder
        builder.title = _PREFIXES.sub("", thread[0].subject, count=1)
        if thread[-1].time:
            with suppress(OverflowError, OSError, ValueError):
                builder.date = time.strftime("%Y-%m-%d", time.gmtime(thread[-1].time))
        for message in thread:
            self._write(message)
        if not len(builder):
            self._paragraph(builder.title, thread[0].sender)
        builder.notes = list(dict.fromkeys(builder.notes))
        return builder

    def _write(self, message: Message) -> None:
        for attached in message.attached:
            self._write(attached)
        self._builder.notes += message.notes
        self._said += _letters(message.subject)
        *earlier, own = turns_in(message.text, message.sender)
        forwards = bool(_FORWARD.match(message.subject)) or opens_as_forwarded(message.text)
        is_reply = message.parents or _PREFIXES.sub("", message.subject, count=1) != message.subject
        is_dated = re.search(r"[\d@][^\n]{0,99}:\s*\n>", message.text)
        if not (forwards or is_reply or is_dated or any(turn.is_copy for turn in earlier)):
            # A first message may quote a report or a law.
            earlier, own = [], Turn(message.sender, re.sub(r"(?m)^> (?![\d$£€])", "", message.text))
        answers, unsorted = list[str](), list[Turn]()
        # A sender who answers inside the quoted text says so, or signs each answer.
        tag = _answer_tag(message.sender)
        points_below = _POINTS_BELOW.search(own.text)
        for turn in earlier:
            body = [text for text, kind in paragraphs_of(turn) if kind == "body"]
            sentences = [each for text in body for each in re.split(r"(?<=[.!?。])\s+", text)]
            new = [each for each in sentences if _letters(each) not in self._said]
            is_held = any(len(each) > 20 for each in set(sentences).difference(new))
            is_last = turn.sender == earlier[-1].sender
            if is_held and is_last and (points_below or (turn.is_copy and turn is earlier[-1])):
                answers += new
            elif new and (forwards or (turn.is_copy and not is_reply)):
                self._turn(turn, message)
            elif new and is_last and not is_held and (points_below or tag.search(turn.text)):
                unsorted.append(turn)
            elif new:
                self._builder.notes.append(
                    "left out quoted text of messages that are not here; "
                    "to read those too, save the whole thread in one folder or .mbox file"
                )
        self._turn(own, message)
        for turn in unsorted:
            self._mixed(turn, message, tag)
        for answer in answers:
            self._paragraph(answer, message.sender)
        self._said += _letters(message.text) if answers else ""

    def _mixed(self, turn: Turn, message: Message, tag: re.Pattern[str]) -> None:
        """A quote that may hold answers, with no original to tell them by."""
        if not (is_signed := tag.search(turn.text)):
            self._builder.notes.append("quoted text may hold answers, so was read with no speaker")
        for text, kind in paragraphs_of(turn):
            quoted, *answers = tag.split(text)
            self._paragraph(quoted, turn.sender if is_signed else "", kind)
            self._paragraph(" ".join(answers), message.sender, kind)

    def _turn(self, turn: Turn, message: Message) -> None:
        for text, kind in paragraphs_of(turn):
            kind = message.kinds.get(spaced(text), kind) if kind == "body" else kind
            self._paragraph(text, turn.sender, kind)
        self._said = (self._said + _letters(turn.text))[-_COMPARED_LETTERS:]

    def _paragraph(self, text: str, sender: str, kind: Kind = "body") -> None:
        self._builder.paragraph(text, kind, **{"speakers": sender} if sender else {})


def _answer_tag(sender: str) -> re.Pattern[str]:
    """`[Bo]`, `BW:` or `Bo Wu>`."""
    words = re.findall(r"\w+", sender) or ["me"]
    names = "|".join([re.escape(sender or "me"), *words[:2], "".join(word[0] for word in words)])
    return re.compile(rf"\[(?:{names})\]:?|^(?:{names})(?::|>+) ", re.MULTILINE)


def _letters(text: str) -> str:
    """Programs wrap what they copy anew, and spell out its links."""
    return re.sub(r"<(mailto|https?):[^<>]*>|\[cid:[^][]*\]|[\W_]", "", text).casefold()
