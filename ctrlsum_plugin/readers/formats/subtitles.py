"""SRT and WebVTT, as running text: a sentence may span many cues."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import webvtt

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.limits import check_sentences
from ctrlsum_plugin.readers.builder import BREAK, DocumentBuilder, ends_sentence, spaced
from ctrlsum_plugin.readers.source import Source
from ctrlsum_plugin.readers.structure import language_code
from ctrlsum_plugin.readers.turns import find_turns, seconds
from ctrlsum_plugin.text.wrapping import space_between

_CLOCK = r"((?:\d{1,4}:)?[0-5]?\d:[0-5]?\d)(?:[,.](\d{1,3}))?"
_TIMING = re.compile(rf"{_CLOCK} *--> *{_CLOCK}(?![\d:,.])")
_BROKEN_TIMING = re.compile(r"\d[\d:,. ]*-+>|\d+:\d\d:\d\d[,.]\d+ ")
_VOICE = re.compile(r"<v(?:\.[\w.-]{0,80})? ([^<>]{1,80})>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
_SOUND = re.compile(r"^\([^()]{0,60}\)$|[♪♫]")
_SOUND_IN_CUE = re.compile(r"\[[^\[\]]{0,60}\]|^\([A-Z ]{3,60}\)(?= [A-Z])")
_TRANSCRIBED = re.compile(r"^\[([\d:.]{5,13} --> [\d:.]{5,13})\]", re.MULTILINE)
"""Speech recognizers print a cue's times and its words on one line."""
_NEW_VOICE = re.compile(r"(?:>>+|[-–—](?!\d)) *")
_PAUSE_SECONDS = 2


class _Line(NamedTuple):
    text: str
    time: tuple[float, float]
    voice: str
    opens_turn: bool


def read(source: Source) -> DocumentBuilder:
    """A paragraph ends where another voice starts, or at a pause after a sentence."""
    text = _TRANSCRIBED.sub(r"\1\n", source.file.text())
    check_sentences(text, source.name)
    builder = DocumentBuilder(source.name)
    if language := re.search(r"(?m)^Language: *(\S+)", text.partition("-->")[0]):
        builder.language = language_code(language[1])
    last = None
    for line in _with_labelled_voices(list(_lines(_cues(text, source.name)))):
        if last is None:
            joint = ""
        elif line.opens_turn or line.voice != last.voice or _follows_pause(line, last):
            joint = BREAK
        else:
            joint = space_between(last.text, line.text)
        builder.add(
            line.text, joint, times=line.time, **{"speakers": line.voice} if line.voice else {}
        )
        last = line
    return builder


def _follows_pause(line: _Line, last: _Line) -> bool:
    return line.time[0] - last.time[1] > _PAUSE_SECONDS and ends_sentence(last.text)


def _cues(text: str, place: str) -> list[webvtt.Caption]:
    """The parser would pass over a cue that is not quite in form, so each is first put in form."""
    is_srt = not text.lstrip().startswith("WEBVTT")
    lines = ["WEBVTT", ""]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if timing := _TIMING.match(line):
            # The cue's number.
            if lines[-1].isdigit() and (is_srt or not lines[-2]):
                lines.pop()
            start, start_part, end, end_part = timing.groups("0")
            lines += ["", f"{start}.{start_part:0<3} --> {end}.{end_part:0<3}"]
        elif _BROKEN_TIMING.match(line) and "-" in line:
            raise InputError(
                f"{place}:{number}: cannot read the cue's times; "
                "write them as 00:01:02,500 --> 00:01:04,000"
            )
        # In WebVTT an empty line ends a cue, and a note or the next cue's name may follow.
        elif line or not (is_srt or "-->" in lines[-1]):
            lines.append(line.replace("-->", "--&gt;"))
    cues = webvtt.from_string("\n".join(lines)).captions
    if is_srt and text.strip() and not cues:
        raise InputError(f"{place}: holds no cue with times; if it is plain text, name it .txt")
    return cues


def _lines(cues: list[webvtt.Caption]) -> Iterator[_Line]:
    """Each line once. Rolling captions show it again, or longer, in the cue that follows."""
    shown: list[str] = []
    until = 0.0
    for cue in cues:
        time, voice = (seconds(cue.start), seconds(cue.end)), ""
        lines = []
        for raw in _SOUND_IN_CUE.sub("", "\n".join(cue.lines)).split("\n"):
            # Splitting gives text, voice, text, ...
            for index, part in enumerate(_VOICE.split(raw)):
                if index % 2:
                    voice = spaced(html.unescape(part))
                elif words := spaced(_SOUND.sub("", html.unescape(_MARKUP.sub("", part)))):
                    lines.append((words, voice))
        texts = [words for words, _ in lines]
        fresh = _unseen(texts, shown if time[0] - until < _PAUSE_SECONDS / 4 else [])
        for words, (_, voice) in zip(fresh, lines, strict=True):
            dash = _NEW_VOICE.match(words)
            if words := words[dash.end() if dash else 0 :]:
                yield _Line(words, time, voice, bool(dash))
        shown, until = texts or shown, time[1]


def _unseen(lines: list[str], shown: list[str]) -> list[str]:
    """Each line, less what the last cue showed of it."""
    # A screen holds a few lines.
    for count in range(min(len(lines), len(shown), 4), 0, -1):
        *same, growing = shown[-count:]
        if lines[: count - 1] == same and f"{lines[count - 1]} ".startswith(f"{growing} "):
            return [""] * (count - 1) + [lines[count - 1][len(growing) :].strip(), *lines[count:]]
    return lines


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
