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
from ctrlsum_plugin.readers.builder import (
    PARAGRAPH_BREAK,
    DocumentBuilder,
    ends_sentence,
    normalize_spaces,
)
from ctrlsum_plugin.readers.notation import subscript, superscript
from ctrlsum_plugin.readers.source import Source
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
_HIDDEN_SPAN = r"(?is)<(s|del|strike|rt|\w(?=[.\w-]*\.(?:{})[.>]))\b(?:\.[.\w-]*)?>.{{0,999}}?</\1>"
_SUP_OR_SUB = re.compile(r"(?i)<su([pb])>([^<]*)</su\1>")
_STRUCK = re.compile(r"\{\\s1\}[^{}]*")
_VOICE_TAG = re.compile(r"<v(?:\.[\w.-]{0,80})?[ \t]([^<>]{1,80})>|</v>")
# Only these are tags. In `<5 mg and >20 kg` the signs are text.
_MARKUP = re.compile(
    r"(?i)</?([bciuv]|em|strong|ruby|rt|lang|font|span)(\.[\w.-]*)?( \w+=[^<>]*)?>"
    r"|<lang [\w-]+>|<(\d+:)+\d\d\.\d+>|\{(\\|[yc]:)[^{}]*\}|[♪♫]"
)
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)")
_NOT_A_SOUND = re.compile(r"(?i)\d|\W(not|never)\W$")
_NEW_SPEAKER = re.compile(r"(?:>>+|[-–—](?!\d)) *")
_PAUSE_SECONDS = 2

Time = tuple[float, float]


class _Line(NamedTuple):
    text: str
    time: Time
    speaker: str
    opens_turn: bool = False
    is_sound: bool = False


def read(source: Source) -> DocumentBuilder:
    """A paragraph ends where the speaker changes, or at a pause after a sentence."""
    text = source.file.text().replace("\ufeff", "").replace("\xa0", " ")
    check_sentences(text, source.name)
    builder = DocumentBuilder(source.name)
    if language := re.search(r"(?m)^Language: *(\S+)", text.partition("-->")[0]):
        builder.language = language[1]
    lines = list(_separate_sounds(_remove_rolling_repeats(list(_cues(text, source.name)))))
    last = None
    for line in _assign_labelled_speakers([line for line in lines if not line.is_sound]):
        if last is None:
            separator = ""
        elif line.opens_turn or line.speaker != last.speaker or _follows_pause(line, last):
            separator = PARAGRAPH_BREAK
        else:
            separator = space_between(last.text, line.text)
        speaker = {"speakers": line.speaker} if line.speaker else {}
        builder.add(line.text, separator, "body", times=line.time, **speaker)
        last = line
    # Sounds go last, since they would cut sentences in two. A long one is a description.
    for line in (line for line in lines if line.is_sound):
        is_long = line.text.count(" ") > 3
        builder.paragraph(line.text, "caption" if is_long else "boilerplate", times=line.time)
    return builder


def _follows_pause(line: _Line, last: _Line) -> bool:
    return line.time[0] - last.time[1] > _PAUSE_SECONDS and ends_sentence(last.text)


def _cues(text: str, place: str) -> Iterator[list[_Line]]:
    text = "\n".join(map(str.strip, text.split("\n")))
    # A file whose line endings were converted twice has each of them doubled.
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
    hidden = re.compile(_HIDDEN_SPAN.format("|".join(_HIDDEN_CLASS.findall(head)) or "$"))
    for at in range(0, len(parts), 3):
        start, end, words = parts[at : at + 3]
        # The next cue's number or name stands above its times, and so may a note.
        if is_webvtt:
            words = _NOT_A_CUE.sub("", words + "\n" * (at + 3 == len(parts)) * 2)
        elif is_numbered and at + 3 < len(parts):
            words = re.sub(r"\n\d+$", "", words.rstrip())
        yield list(_lines(hidden.sub("", words), (seconds(start), seconds(end))))


def _lines(words: str, time: Time) -> Iterator[_Line]:
    words = _SUP_OR_SUB.sub(_sup_or_sub, _STRUCK.sub("", words))
    words = re.sub(r"<(?i:br) ?/?>|\\N|(?<=[.!?]) (?=\[)", "\n", words)
    words = _BRACKETED.sub(lambda bracket: normalize_spaces(bracket[0]), words)
    parts = ["", *_VOICE_TAG.split(words)]
    for speaker, part in zip(parts[::2], parts[1::2], strict=True):
        part = re.sub(r"&#?\w+;", lambda sign: html.unescape(sign[0]), _MARKUP.sub("", part))
        for line in filter(None, map(normalize_spaces, part.split("\n"))):
            yield _Line(line, time, normalize_spaces(html.unescape(speaker or "")))


def _sup_or_sub(found: re.Match[str]) -> str:
    before = found.string[max(found.start() - 40, 0) : found.start()]
    return (superscript if found[1] in "pP" else subscript)(found[2], before)


def _remove_rolling_repeats(cues: list[list[_Line]]) -> list[_Line]:
    """Remove the repeats of rolling captions, which show each line again or extend it.

    In a file that seldom does so, a repeated line was really said twice, and stays.
    """
    cues = list(filter(None, cues))
    trimmed, rolls = cues[:1], 0
    for previous, cue in pairwise(cues):
        trimmed.append(new := _new_lines(cue, previous))
        grows = new[:1] != cue[:1] and not ends_sentence(previous[-1].text)
        rolls += any(line.text for line in new) and (grows or not new[0].text)
    return [line for cue in (trimmed if 5 * rolls >= len(cues) else cues) for line in cue]


def _new_lines(cue: list[_Line], previous: list[_Line]) -> list[_Line]:
    """The lines of a cue, without what the previous cue already showed of them."""
    now, before = ([f"{line.speaker}: {line.text} " for line in lines] for lines in (cue, previous))
    is_next = cue[0].time[0] - previous[0].time[1] < _PAUSE_SECONDS / 4
    # At most four lines are on the screen at once.
    for count in range(min(len(cue), len(previous), 4 * is_next), 0, -1):
        if now[: count - 1] == before[-count:-1] and now[count - 1].startswith(before[-1]):
            rests = [""] * (count - 1) + [now[count - 1].removeprefix(before[-1]).strip()]
            trimmed = [cue[0]._replace(text=rest, speaker=previous[-1].speaker) for rest in rests]
            return trimmed + cue[count:]
    return cue


def _separate_sounds(lines: list[_Line]) -> Iterator[_Line]:
    """Mark sounds such as `[Music]`. A bracket inside a sentence, such as `[not]`, is speech."""
    is_between, opens_turn = True, False
    for line in lines:
        dash = _NEW_SPEAKER.match(line.text)
        words, opens_turn = line.text[dash.end() if dash else 0 :], opens_turn or bool(dash)
        if bracket := _BRACKETED.match(words):
            rest = words[bracket.end() :].lstrip()
            is_apart = is_between or opens_turn or not (rest or words[1].islower())
            if is_apart and not (rest[:1].islower() or _NOT_A_SOUND.search(bracket[0])):
                yield line._replace(text=bracket[0], is_sound=True)
                words = rest
        if words:
            yield line._replace(text=words, opens_turn=opens_turn)
            is_between, opens_turn = ends_sentence(words), False


def _assign_labelled_speakers(lines: list[_Line]) -> Iterator[_Line]:
    """Meeting programs write `Ann: words` in a cue. Her turn lasts until the next label."""
    text = "\n".join(line.text for line in lines)
    found = find_turns(text, share=0.1, speakers=1)
    # A lone speaker is named in every cue. "Myth:" opens only some cues.
    is_alone = len({turn.speaker for turn in found}) < 2
    is_topic_label = is_alone and len(found) < max(3, 0.8 * len(lines))
    turns = {} if is_topic_label else {turn.label: turn for turn in found}
    offset, speaker = 0, ""
    for line in lines:
        turn = turns.get(offset)
        speaker = turn.speaker if turn else speaker
        if words := line.text[turn.start - offset if turn else 0 :]:
            yield line._replace(text=words, speaker=line.speaker or speaker)
        offset += len(line.text) + 1
