"""SRT and WebVTT, as running text: a sentence may span many cues.

webvtt-py and pysubs2 both pass over a cue that is not quite in form, so neither is used.
"""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import check_sentences
from ctrlsum_plugin.readers.builder import BREAK, DocumentBuilder, ends_sentence, spaced
from ctrlsum_plugin.readers.notation import subscript, superscript
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.structure import language_code
from ctrlsum_plugin.readers.turns import find_turns, seconds
from ctrlsum_plugin.text.wrapping import space_between

_CLOCK = r"((?:\d{1,4}:)?[0-5]?\d:[0-5]?\d(?:[,.]\d{1,3})?)"
# A speech recognizer prints the times in brackets, and the words after them.
_TIMING = re.compile(
    rf"(?m)^\[?{_CLOCK}[ \t]*-->[ \t]*{_CLOCK}(?![\d:,.])(?:\]|(?:[ \t]+\w+[:=]\S+)*)"
)
_BROKEN_TIMING = re.compile(r"(?m)^-?\d+:\d[\d:,.]*[ \t]*[-–—]+>|^\d+:\d\d:\d\d[,.]\d+ +-")
_NOT_A_CUE = re.compile(r"\n\n(NOTE|STYLE|REGION)(?=\s).*(\n.+)*|\n\n.+\n\Z")
_HIDDEN_CLASS = re.compile(
    r"::cue\(\w*\.([\w-]+)\)\s*\{[^{}]*(?:visibility: *hidden|opacity: *0(?![.\d])|line-through)"
)
_UNSEEN = r"(?is)<(s|del|strike|rt|\w(?=[.\w-]*\.(?:{})[.>]))\b(?:\.[.\w-]*)?>.{{0,999}}?</\1>"
_SHIFTED = re.compile(r"(?i)<su([pb])>([^<]*)</su\1>")
_STRUCK = re.compile(r"\{\\s1\}[^{}]*")
_VOICE = re.compile(r"<v(?:\.[\w.-]{0,80})?[ \t]([^<>]{1,80})>|</v>")
# Only these are tags. In `<5 mg and >20 kg` the signs are text.
_MARKUP = re.compile(
    r"(?i)</?([bciuv]|em|strong|ruby|rt|lang|font|span)(\.[\w.-]*)?( \w+=[^<>]*)?>"
    r"|<lang [\w-]+>|<(\d+:)+\d\d\.\d+>|\{(\\|[yc]:)[^{}]*\}|[♪♫]"
)
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_NO_SOUND = re.compile(r"(?i)\d|\W(not|never)\W$")
_NEW_VOICE = re.compile(r"(?:>>+|[-–—](?!\d)) *")
_PAUSE_SECONDS = 2

Time = tuple[float, float]


class _Line(NamedTuple):
    text: str
    time: Time
    voice: str
    opens_turn: bool = False
    is_aside: bool = False


def read(source: Source) -> DocumentBuilder:
    """A paragraph ends where another voice starts, or at a pause after a sentence."""
    text = source.file.text().replace("\ufeff", "").replace("\xa0", " ")
    check_sentences(text, source.name)
    builder = DocumentBuilder(source.name)
    if language := re.search(r"(?m)^Language: *(\S+)", text.partition("-->")[0]):
        builder.language = language_code(language[1])
    lines = list(_with_asides(_without_rolling(list(_cues(text, source.name)))))
    last = None
    for line in _with_labelled_voices([line for line in lines if not line.is_aside]):
        if last is None:
            joint = ""
        elif line.opens_turn or line.voice != last.voice or _follows_pause(line, last):
            joint = BREAK
        else:
            joint = space_between(last.text, line.text)
        speaker = {"speakers": line.voice} if line.voice else {}
        builder.add(line.text, joint, "body", times=line.time, **speaker)
        last = line
    # Where they stand, they would cut sentences in two. A long one describes more than a sound.
    for line in (line for line in lines if line.is_aside):
        is_long = line.text.count(" ") > 3
        builder.paragraph(line.text, "caption" if is_long else "boilerplate", times=line.time)
    return builder


def _follows_pause(line: _Line, last: _Line) -> bool:
    return line.time[0] - last.time[1] > _PAUSE_SECONDS and ends_sentence(last.text)


def _cues(text: str, place: str) -> Iterator[list[_Line]]:
    text = "\n".join(map(str.strip, text.split("\n")))
    # A file that has passed through two conversions of line endings has each of them doubled.
    text = text if re.search(r".\n.", text) else text.replace("\n\n", "\n")
    for broken in _BROKEN_TIMING.finditer(text):
        if not _TIMING.match(text, broken.start()):
            number = 1 + text.count("\n", 0, broken.start())
            raise InputError(
                f"{place}:{number}: cannot read the cue's times; "
                "write them as 00:01:02,500 --> 00:01:04,000"
            )
    head, *parts = _TIMING.split(text)
    is_webvtt, is_numbered = head.lstrip().startswith("WEBVTT"), head.rstrip()[-1:].isdigit()
    if not is_webvtt and head.strip() and not parts:
        raise InputError(f"{place}: holds no cue with times; if it is plain text, name it .txt")
    unseen = re.compile(_UNSEEN.format("|".join(_HIDDEN_CLASS.findall(head)) or "$"))
    for at in range(0, len(parts), 3):
        start, end, words = parts[at : at + 3]
        # The next cue's number or name stands above its times, and so may a note.
        if is_webvtt:
            words = _NOT_A_CUE.sub("", words + "\n" * (at + 3 == len(parts)) * 2)
        elif is_numbered and at + 3 < len(parts):
            words = re.sub(r"\n\d+$", "", words.rstrip())
        yield list(_lines(unseen.sub("", words), (seconds(start), seconds(end))))


def _lines(words: str, time: Time) -> Iterator[_Line]:
    words = _SHIFTED.sub(_shifted, _STRUCK.sub("", words))
    words = re.sub(r"<(?i:br) ?/?>|\\N|(?<=[.!?]) (?=\[)", "\n", words)
    words = _BRACKETED.sub(lambda bracket: spaced(bracket[0]), words)
    parts = ["", *_VOICE.split(words)]
    for voice, part in zip(parts[::2], parts[1::2], strict=True):
        part = re.sub(r"&#?\w+;", lambda sign: html.unescape(sign[0]), _MARKUP.sub("", part))
        for line in filter(None, map(spaced, part.split("\n"))):
            yield _Line(line, time, spaced(html.unescape(voice or "")))


def _shifted(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 40, 0) : found.start()]
    return (superscript if found[1] in "pP" else subscript)(found[2], before)


def _without_rolling(cues: list[list[_Line]]) -> list[_Line]:
    """Rolling captions show a line again, or longer. In other files, it is said again."""
    cues = list(filter(None, cues))
    unseen, rolls = cues[:1], 0
    for shown, cue in pairwise(cues):
        unseen.append(fresh := _unseen(cue, shown))
        grows = fresh[:1] != cue[:1] and not ends_sentence(shown[-1].text)
        rolls += any(line.text for line in fresh) and (grows or not fresh[0].text)
    return [line for cue in (unseen if 5 * rolls >= len(cues) else cues) for line in cue]


def _unseen(cue: list[_Line], shown: list[_Line]) -> list[_Line]:
    """Each line, less what the last cue showed of it."""
    now, before = ([f"{line.voice}: {line.text} " for line in lines] for lines in (cue, shown))
    is_next = cue[0].time[0] - shown[0].time[1] < _PAUSE_SECONDS / 4
    # A screen holds a few lines.
    for count in range(min(len(cue), len(shown), 4 * is_next), 0, -1):
        if now[: count - 1] == before[-count:-1] and now[count - 1].startswith(before[-1]):
            rests = [""] * (count - 1) + [now[count - 1].removeprefix(before[-1]).strip()]
            return [cue[0]._replace(text=rest, voice=shown[-1].voice) for rest in rests] + cue[
                count:
            ]
    return cue


def _with_asides(lines: list[_Line]) -> Iterator[_Line]:
    """Set apart sounds such as `[Music]`. A bracket inside a sentence, as `[not]`, is its words."""
    is_between, opens_turn = True, False
    for line in lines:
        dash = _NEW_VOICE.match(line.text)
        words, opens_turn = line.text[dash.end() if dash else 0 :], opens_turn or bool(dash)
        if bracket := _BRACKETED.match(words):
            rest = words[bracket.end() :].lstrip()
            is_apart = is_between or opens_turn or not (rest or words[1].islower())
            if is_apart and not (rest[:1].islower() or _NO_SOUND.search(bracket[0])):
                yield line._replace(text=bracket[0], is_aside=True)
                words = rest
        if words:
            yield line._replace(text=words, opens_turn=opens_turn)
            is_between, opens_turn = ends_sentence(words), False


def _with_labelled_voices(lines: list[_Line]) -> Iterator[_Line]:
    """Meeting programs write `Ann: words` in a cue. Her turn lasts until the next label."""
    text = "\n".join(line.text for line in lines)
    found = find_turns(text, share=0.1, speakers=1)
    # A lone speaker is named in every cue. "Myth:" opens only some.
    is_rubric = len({turn.speaker for turn in found}) < 2 and len(found) < max(3, 0.8 * len(lines))
    turns = {} if is_rubric else {turn.label: turn for turn in found}
    offset, voice = 0, ""
    for line in lines:
        turn = turns.get(offset)
        voice = turn.speaker if turn else voice
        if words := line.text[turn.start - offset if turn else 0 :]:
            yield line._replace(text=words, voice=line.voice or voice)
        offset += len(line.text) + 1
