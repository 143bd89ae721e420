"""E-mail. A thread is one document, with each message under its sender."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.readers.builder import DocumentBuilder, normalize_spaces
from ctrlsum_plugin.readers.formats.mail.mime import Message, messages_in
from ctrlsum_plugin.readers.formats.mail.replies import (
    Fragment,
    opens_as_forwarded,
    paragraphs_of,
    split_fragments,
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
    return thread_documents(messages_in(source))


def thread_documents(messages: Iterable[Message]) -> Iterator[DocumentBuilder | InputError]:
    """One document for each thread. Its id is its first message's file, numbered if need be."""
    threads = _threads(list(messages))
    totals, numbers = Counter(thread[0].place for thread in threads), Counter[str]()
    for thread in threads:
        numbers[place := thread[0].place] += 1
        writer = _ThreadWriter(f"{place}#{numbers[place]}" if totals[place] > 1 else place)
        try:
            yield writer.build(thread)
        except InputError as error:
            yield error


def _threads(messages: list[Message]) -> list[list[Message]]:
    """Group messages by the ids that they cite. A reply that cites none goes by its subject."""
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
        self._seen_letters = ""
        """The letters of the thread so far, which show whether a quotation is already in it."""

    def build(self, thread: list[Message]) -> DocumentBuilder:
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
        self._seen_letters += _letters(message.subject)
        *earlier, own = split_fragments(message.text, message.sender)
        forwards = bool(_FORWARD.match(message.subject)) or opens_as_forwarded(message.text)
        is_reply = message.parents or _PREFIXES.sub("", message.subject, count=1) != message.subject
        is_dated = re.search(r"[\d@][^\n]{0,99}:\s*\n>", message.text)
        if not (forwards or is_reply or is_dated or any(fragment.is_copy for fragment in earlier)):
            # A first message may quote a report or a law.
            unquoted = re.sub(r"(?m)^> (?![\d$£€])", "", message.text)
            earlier, own = [], Fragment(message.sender, unquoted)
        answers, mixed = list[str](), list[Fragment]()
        # A sender who answers inside the quoted text says so, or signs each answer.
        tag = _answer_tag(message.sender)
        points_below = _POINTS_BELOW.search(own.text)
        for fragment in earlier:
            body = [text for text, kind in paragraphs_of(fragment) if kind == "body"]
            sentences = [each for text in body for each in re.split(r"(?<=[.!?。])\s+", text)]
            new = [each for each in sentences if _letters(each) not in self._seen_letters]
            is_known = any(len(each) > 20 for each in set(sentences).difference(new))
            is_last = fragment.sender == earlier[-1].sender
            is_last_copy = fragment.is_copy and fragment is earlier[-1]
            if is_known and is_last and (points_below or is_last_copy):
                answers += new
            elif new and (forwards or (fragment.is_copy and not is_reply)):
                self._write_fragment(fragment, message)
            elif new and is_last and not is_known and (points_below or tag.search(fragment.text)):
                mixed.append(fragment)
            elif new:
                self._builder.notes.append(
                    "left out quoted text of messages that are not here; "
                    "to read those too, save the whole thread in one folder or .mbox file"
                )
        self._write_fragment(own, message)
        for fragment in mixed:
            self._write_mixed(fragment, message, tag)
        for answer in answers:
            self._paragraph(answer, message.sender)
        self._seen_letters += _letters(message.text) if answers else ""

    def _write_mixed(self, fragment: Fragment, message: Message, tag: re.Pattern[str]) -> None:
        """Write a quotation that may hold inline answers, when the thread lacks its original."""
        if not (is_signed := tag.search(fragment.text)):
            self._builder.notes.append("quoted text may hold answers, so was read with no speaker")
        for text, kind in paragraphs_of(fragment):
            quoted, *answers = tag.split(text)
            self._paragraph(quoted, fragment.sender if is_signed else "", kind)
            self._paragraph(" ".join(answers), message.sender, kind)

    def _write_fragment(self, fragment: Fragment, message: Message) -> None:
        for text, kind in paragraphs_of(fragment):
            kind = message.kinds.get(normalize_spaces(text), kind) if kind == "body" else kind
            self._paragraph(text, fragment.sender, kind)
        self._seen_letters = (self._seen_letters + _letters(fragment.text))[-_COMPARED_LETTERS:]

    def _paragraph(self, text: str, sender: str, kind: Kind = "body") -> None:
        self._builder.paragraph(text, kind, **{"speakers": sender} if sender else {})


def _answer_tag(sender: str) -> re.Pattern[str]:
    """The pattern of the tags that sign an inline answer, such as `[Bo]`, `BW:` or `Bo Wu>`."""
    words = re.findall(r"\w+", sender) or ["me"]
    names = "|".join([re.escape(sender or "me"), *words[:2], "".join(word[0] for word in words)])
    return re.compile(rf"\[(?:{names})\]:?|^(?:{names})(?::|>+) ", re.MULTILINE)


def _letters(text: str) -> str:
    """Only the letters of a text, since mail programs rewrap quotations and spell out links."""
    return re.sub(r"<(mailto|https?):[^<>]*>|\[cid:[^][]*\]|[\W_]", "", text).casefold()
