"""The messages of an .eml or .mbox file, with their bodies as plain text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from email.headerregistry import HeaderRegistry
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from ctrlsum_plugin.core.document import Kind, joined
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import check_length, check_sentences, too_deep
from ctrlsum_plugin.readers.builder import PARAGRAPH_BREAK, DocumentBuilder, normalize_spaces
from ctrlsum_plugin.readers.formats.html import append_html
from ctrlsum_plugin.readers.formats.mail.replies import display_name
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.text_file import decode_text

# Python's parsers of addresses and ids raise on some that programs really write.
_POLICY = policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
_SEPARATOR = re.compile(rb"(?m)^From (?=\S*[@-]|.*\d:\d\d).*\n(?=[!-9;-~]+:)")
_BODY = re.compile("text/(plain|html)|multipart/.*")
# The HTML reader knows nothing of quotations and signatures, so their tags pass through it as
# placeholder characters. A heading becomes a `<dt>`, which stays in the text of its message.
_PLACEHOLDERS = {
    r"<br\b[^<>]*>": "␤",
    r"<blockquote\b[^<>]*(cite|quote|quoted)\b[^<>]*>": "<p>␂</p><div>",
    r"<blockquote\b[^<>]*>": "<p>␁</p><div>",
    r"</blockquote\s*>": "</div><p>␃</p>",
    r"(?=<(div|pre)\b[^<>]*(gmail_signature|moz-signature)\b)": "<p>␄</p>",
    r"<li\b[^<>]*>\s*(<(p|div)\b[^<>]*>)?": r"\g<0>- ",
    r"(<|</)h[1-6]\b": r"\1dt",
}


@dataclass
class Message:
    place: str
    sender: str
    subject: str
    id: str
    parents: list[str]
    time: int = 0
    text: str = ""
    kinds: dict[str, Kind] = field(default_factory=dict)
    """The kind of each paragraph that is not body text, such as a table's row."""
    attached: list["Message"] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def messages_in(source: Source) -> Iterator[Message]:
    content = source.content().removeprefix(b"\xef\xbb\xbf").lstrip()
    is_mbox = _SEPARATOR.match(content)
    for raw in _SEPARATOR.split(content)[1:] if is_mbox else [content]:
        # An mbox puts `>` before each line that would pass for the start of a message.
        raw = re.sub(rb"(?m)^>(>*From )", rb"\1", raw) if is_mbox else raw
        try:
            mime = message_from_bytes(raw, policy=_POLICY)
            if not (is_mbox or "from" in mime or "subject" in mime or "content-type" in mime):
                raise InputError(f"{source.name}: has no mail headers; if it is text, name it .txt")
            yield _message(mime, source)
        except RecursionError as error:
            raise too_deep(source.name) from error


def _message(mime: Any, source: Source) -> Message:
    parents = re.findall(r"<[^<>]+>", f"{mime['references']} {mime['in-reply-to']}")
    sender, subject, name = (
        normalize_spaces(mime.get(key, "")) for key in ("from", "subject", "message-id")
    )
    message = Message(source.name, display_name(sender), subject, name, parents)
    with suppress(TypeError, ValueError, OverflowError):
        message.time = mktime_tz(parsedate_tz(mime["date"]))  # type: ignore[arg-type]
    _read_part(mime, message, source)
    return message


def _read_part(part: Any, message: Message, source: Source) -> None:
    media, name = part.get_content_type(), part.get_filename()
    is_inline = part.get_content_disposition() in ("inline", "inline" if name else None)
    if media == "message/rfc822" and part.is_multipart():
        message.attached += (_message(inner, source) for inner in part.get_payload())
    elif media == "multipart/alternative" and part.is_multipart():
        # A person sees the last alternative. Only HTML shows what is hidden, struck or raised.
        for inner in reversed(part.get_payload()):
            length = len(message.text)
            if _BODY.fullmatch(inner.get_content_type()):
                _read_part(inner, message, source)
            if message.text[length:].strip():
                break
    elif part.is_multipart() and media.startswith("multipart/"):
        for inner in part.get_payload():
            _read_part(inner, message, source)
    elif _BODY.fullmatch(media) and is_inline:
        message.text += PARAGRAPH_BREAK + _text(part, message, source)
        check_length(len(message.text), source.name)
        check_sentences(message.text, source.name)
    elif not media.endswith("-signature"):
        message.notes.append(f"the attachment {name or f'of type {media}'} was not read")


def _text(part: Any, message: Message, source: Source) -> str:
    declared = part.get_content_charset("").removeprefix("us-ascii")
    text = decode_text(part.get_payload(decode=True), source.name, source.encoding, declared)
    text = re.sub(r"\r*\n|\r", "\n", text.replace("\0", "\ufffd"))
    if str(part.get_param("delsp")).lower() == "yes":
        # Such a mail may be wrapped inside a word or a number, with a space to show it.
        text = re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n])", r"\1", text)
    if "\ufffd" in text or part.defects:
        message.notes.append("a message is damaged, and was read as far as it could be")
    return _from_html(text, message) if part.get_content_subtype() == "html" else text


def _from_html(markup: str, message: Message) -> str:
    """The body as it would be in plain text, with `>` before what it quotes."""
    for tag, placeholder in _PLACEHOLDERS.items():
        markup = re.sub(tag, placeholder, markup, flags=re.IGNORECASE)
    append_html(markup, builder := DocumentBuilder(message.place))
    page = builder.document()
    text, end, pieces = joined(page.text), 0, []
    lines, quotes = list[str](), list[bool]()
    for mark in page.kinds:
        # A row stays one sentence, however its cells are broken into lines.
        row = text[mark.start : mark.end].replace("␤", " " if mark.value == "table" else "␤")
        pieces += [text[end : mark.start], row]
        message.kinds[normalize_spaces(row)], end = mark.value, mark.end
    for paragraph in filter(None, re.split(r"\n\n|([␁␂␃])", "".join([*pieces, text[end:]]))):
        if paragraph in ("␁", "␂", "␃"):
            quotes = quotes[:-1] if paragraph == "␃" else [*quotes[:99], paragraph == "␂"]
        else:
            bare = (line.strip() for line in f"{paragraph}␤".split("␤"))
            lines += ("> " * sum(quotes) + line.replace("␄", "-- ") for line in bare)
    message.notes += page.notes
    return "\n".join(lines)
