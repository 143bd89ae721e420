"""Split a message's body into quoted, forwarded and new text, each with its sender.

The libraries for this cut at the first quote or "Thanks,", and so lose answers and postscripts.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctrlsum_plugin.core.document import Kind
from ctrlsum_plugin.core.limits import MAX_NESTING
from ctrlsum_plugin.readers.builder import ends_sentence
from ctrlsum_plugin.text.wrapping import LIST_ITEM, unwrapped

_WROTE = "wrote|writes|schrieb|a écrit|escribió|ha scritto|escreveu|schreef|skrev|написал|пишет"
_FROM = "From|Von|De|Da|Van|От"
_SUBJECT = "Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Тема"
_OTHER_HEADERS = (
    "To|Cc|Bcc|Date|Sent|Reply-To|Importance|Attachments|An|Gesendet|Datum|À|Pour|Envoyé|Para"
    "|Enviado|Enviado el|Fecha|Data|A|Inviato|Aan|Verzonden|Кому|Дата|Отправлено"
)
_EARLIER = re.compile(
    rf"""(?mx) ^(?:
    # "On Monday at 9:05, Ann <ann@example.org> wrote:", which may be wrapped.
    (?P<introduction> (?:(?:On|Am|Le|El|Il|Em|Op|Den)[ ](?=.{{0,99}}\d).{{0,199}}[^.!?:\n]\n)?
      (?=.{{0,199}}[\d@]|(?:\S+[ ]){{0,4}}\S+[ ]*$) (?!.{{0,199}}[a-z]{{3}}[.!?][ ][A-Z])
      (?=.{{0,199}}(?:{_WROTE.replace(" ", "[ ]")}|>[ ]?:)) .{{1,250}} : [ ]* \n+ (?=>) )?
    # Where it stands only before numbers, the sign means "more than".
    (?P<quote> (?(introduction)|(?!(?:>=?[ ]?(?!\d+[.)][ ])[\d$£€].*\n){{1,9}}(?!>)))
      (?:>.*\n)+ )
    # Outlook, and any program that forwards, copies a message under its headers.
    | (?P<headers> (?:[ ]*[*]?(?i:{_FROM}|{_SUBJECT}|{_OTHER_HEADERS.replace(" ", "[ ]")})\s?:.*\n
      (?:.{{0,99}}@.*\n)* \n?)+ ) )"""
)
_FORWARDED = re.compile(r"(?im)^>? ?(-+ ?forwarded message.*-|begin forwarded message:) *$")
_DIVIDER = re.compile(
    r"(?i)[-_=]{3,}([\w ]{0,30} (message|nachricht) ?-+)?|begin forwarded message:"
)
_CLOSING = re.compile(
    r"(?i)((with )?(best|kind|warm|many) )?(regards|wishes|thanks)|best|cheers|thank you|--"
    r"|all the best|(yours )?(sincerely|faithfully|truly)|(\w+ ){1,2}grü(ß|ss)en?"
    r"|(bien )?cordialement|(un )?saludos?|atentamente|с уважением"
)
_FOOTER = re.compile(
    r"(?i)(sent from (my (?=(?-i:i?[A-Z])|\w*phone|mobile)|outlook|mail)|get outlook for)"
    r"( ?\w+)?( \w+){0,3}( ?<.*>)?$|confidentiality notice"
    r"|please consider the environment|to unsubscribe(,| from| (click|send|visit))"
    r"|this (e-?mail|message)\b( (and|\(?including)[^.]{0,60})?,? (is|are|may|contains?)\b"
    r"[^.]{0,120}(confidential|privileged)"
)
# A short message has too few lines to show that it is wrapped, but most mail is.
_WRAP = re.compile(rf"(?<=.{{55}}[\w,;]) ?\n(?!\s|{LIST_ITEM.pattern})")
_POSTSCRIPT = re.compile(r"(?i)(p\.? ?){1,3}s\b")
_SIGNATURE_LINES = 15


class Fragment(NamedTuple):
    sender: str
    text: str
    is_copy: bool = False
    """Whether it stood under copied headers, where nothing marks an answer typed into it."""


def split_fragments(text: str, sender: str, depth: int = 0) -> list[Fragment]:
    """What a body quotes or forwards, oldest first, and last of all the sender's own lines."""
    text, earlier, own, at, name = text + "\n", list[Fragment](), list[str](), 0, ""
    for found in _EARLIER.finditer(text) if depth < MAX_NESTING else ():
        author = re.search(rf"(?im)^\W*(?:{_FROM})\s?:(.+)", found["headers"] or "")
        if author and re.search(rf"(?im)^\W*({_SUBJECT})\s?:", found["headers"]):
            *older, copy = split_fragments(text[found.end() :], display_name(author[1]), depth + 1)
            earlier += [*older, copy._replace(is_copy=True)]
            text = text[: found.start()]
            break
        if found["introduction"]:
            date_and_verb = rf"(?s)^[^<@]*\d(\s?[AP]M| Uhr)?,?\s|\b({_WROTE})\b(\(а\))?|[:\s]+$"
            name = display_name(re.sub(date_and_verb, "", found["introduction"]))
        if found["quote"]:
            own, at = [*own, text[at : found.start()]], found.end()
            earlier += split_fragments(re.sub(r"(?m)^> ?", "", found["quote"]), name, depth + 1)
    return [*earlier, Fragment(sender, "\n".join([*own, text[at:]]))]


def opens_as_forwarded(text: str) -> bool:
    """Whether the first earlier message in a body is said to be forwarded."""
    mark, earlier = _FORWARDED.search(text), _EARLIER.search(text + "\n")
    return bool(mark and earlier and mark.start() <= earlier.start())


def display_name(address: str) -> str:
    """The name in `"Ann Lee" <ann@example.org>` or `ann@example.org (Ann Lee)`, or the address."""
    old_style = re.fullmatch(r"\S+(?:@| at )\S+ \((.+)\)", address := address.strip(" *")[:300])
    name = old_style[1] if old_style else re.split(r"<|\[mailto:", address)[0]
    return " ".join((name.strip(" \n\"'*") or address.strip("<>")).split())


def paragraphs_of(fragment: Fragment) -> Iterator[tuple[str, Kind]]:
    """A fragment's paragraphs, without its signature.

    Only `-- ` marks a signature for certain. After a closing such as "Regards", short lines are
    kept as boilerplate, and a sentence is body text again. A postscript is always body text.
    """
    text, marks = re.subn(r"(?m)^-- $", "\n--\n", fragment.text)
    lines = [line.strip() for line in _WRAP.sub(" ", unwrapped(text)).split("\n")]
    lines = [line for line in lines if line and not _DIVIDER.fullmatch(line)]
    sender = fragment.sender.casefold()
    names = {sender, *re.split(r"[ ,.@]+", sender)[:2]} - {""}
    is_after_closing = is_signature = False
    for at, line in enumerate(lines):
        closing, _, name = line.rstrip(",.!").partition(", ")
        following = "".join(lines[at + 1 : at + 2])
        is_signed = name.casefold() in names if name else not _is_prose(following)
        is_name = line.strip("-–— .").casefold() in names
        may_sign = is_after_closing or ends_sentence(lines[at - 1])
        if marks and line == "--" and len(lines) - at <= _SIGNATURE_LINES:
            is_signature = True
        elif at and ((_CLOSING.fullmatch(closing) and is_signed) or (is_name and may_sign)):
            is_after_closing = True
        elif at and _FOOTER.match(line):
            if _is_prose(line) and not is_signature:
                yield line, "boilerplate"
        elif line != "--" and (not is_signature or _POSTSCRIPT.match(line)):
            is_after_closing = is_after_closing and not (_is_prose(line) or _POSTSCRIPT.match(line))
            is_signature = False
            yield line, "boilerplate" if is_after_closing else "body"


def _is_prose(line: str) -> bool:
    is_sentence = ends_sentence(line) and len(line) > 20 and not line.istitle()
    return is_sentence or bool(LIST_ITEM.match(line))
