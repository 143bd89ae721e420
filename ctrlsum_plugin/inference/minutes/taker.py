"""Take the minutes of a conversation."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NoReturn

from ctrlsum_plugin.core.document import Document, joined, marks_over
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.minutes import Item, Place, Topic, TopicSupport
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.inference.conversation import describing
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.inference.minutes.features import features_of
from ctrlsum_plugin.inference.minutes.items import Finding, findings_of
from ctrlsum_plugin.inference.minutes.owners import due_in
from ctrlsum_plugin.inference.minutes.quoting import quoted
from ctrlsum_plugin.inference.minutes.tagger import Tagger
from ctrlsum_plugin.inference.model_folder import load_model
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.inference.summarizer import Summarizer, refuse_beside_minutes
from ctrlsum_plugin.text.disfluency import is_speech
from ctrlsum_plugin.text.language import language_of

MAX_CHARACTERS, MAX_UTTERANCES = 1_000_000, 30_000
"""An hour of talk has about 55,000 characters, in 1,100 utterances."""
NOT_ENGLISH = "the text is not in English, so the minutes give only its topics, in its own words"
NO_SPEAKERS = "the text names no speakers, so the minutes give only its topics"
NO_ITEMS = (
    "decisions and actions are not listed, since the model misses most and gets some wrong; "
    "look for them in the source"
)


class MinuteTaker(Summarizer):
    def __init__(self, folder: Path, cpu: bool = False, precision: str = "auto") -> None:
        self._tagger, self._cpu, self._precision = Tagger(folder), cpu, precision

    @cached_property
    def _writer(self) -> Summarizer:
        return load_model(describing.FOLDER, None, self._cpu, self._precision)

    def _for_minutes(self) -> Summarizer:
        return self

    def _request(self, **options: Any) -> None:  # type: ignore[override]
        refuse_beside_minutes(options)

    def _stream(
        self, documents: Iterable[Document], request: None
    ) -> Iterator[tuple[Document, Summary]]:
        return ((document, self._minutes(document)) for document in documents)

    def _digest(self, documents: Iterable[Document], request: None) -> NoReturn:
        raise InputError("minutes take no together; leave that out")

    def _page(self, documents: Iterable[Document], request: None) -> Iterator[str]:
        return writer_page(self._stream(documents, request), "Minutes")

    def _minutes(self, document: Document) -> Summary:
        text = joined(document.text)
        _check_size(document, len(text), MAX_CHARACTERS, "characters")
        utterances = utterances_of(document)
        _check_size(document, len(utterances), MAX_UTTERANCES, "sentences")
        if not utterances:
            return Summary([], topics=[], notes=[*document.notes, NO_TEXT])
        is_english = language_of(text, document.language) == "en"
        is_talk = bool(document.speakers or document.times) or is_speech(document)
        features, config = features_of(utterances), self._tagger.config
        bounds = pairwise([*self._tagger.openings(features), len(utterances)])
        parts = [utterances[start:end] for start, end in bounds]
        topics = self._topics(document, parts, writes=is_english and is_talk)
        summary = Summary([line for topic in topics for line in topic["summary"]], topics=topics)
        if not (is_english and document.speakers and config.list_items):
            note = NOT_ENGLISH if not is_english else NO_ITEMS if document.speakers else NO_SPEAKERS
            return replace(summary, notes=[*document.notes, note])
        found = findings_of(utterances, self._tagger.chances(utterances, features), config)
        decisions, actions = (
            [_item(document, utterances, each) for each in found if each.is_action == is_action]
            for is_action in (False, True)
        )
        return replace(summary, decisions=decisions, actions=actions, notes=list(document.notes))

    def _topics(
        self, document: Document, parts: Sequence[Sequence[Utterance]], writes: bool
    ) -> list[Topic]:
        spans = [(part[0].span[0], part[-1].span[1]) for part in parts]
        quotes = quoted(parts)
        written = describing.describe(document, spans, self._writer) if writes else quotes
        topics = []
        for span, own, quote in zip(spans, written, quotes, strict=True):
            _, summary, records = own if own.summary else quote
            support = [TopicSupport(each | _place(document, each["offsets"])) for each in records]  # type: ignore
            heading = own.heading or quote.heading
            place = _place(document, [span])
            topics.append(Topic(heading=heading, summary=summary, support=support, **place))
        return topics


def _check_size(document: Document, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(
            f"{document.place}: longer than the limit of {limit:,} {unit} for minutes; "
            "give each session as a document of its own"
        )


def _place(document: Document, spans: Sequence[Sequence[int]]) -> Place:
    offsets = [list(span) for span in spans]
    start, end = (offsets[0][0], offsets[-1][1]) if offsets else (0, 0)
    first = bisect_right(document.speakers, start, key=lambda turn: turn.end)
    last = bisect_left(document.speakers, end, key=lambda turn: turn.start) - 1
    times = marks_over(document.times, start, end)
    return Place(
        offsets=offsets,
        turns=[first, last] if first <= last else [],
        times=[times[0][0], times[-1][1]] if times else None,
    )


def _item(document: Document, utterances: Sequence[Utterance], finding: Finding) -> Item:
    said = [utterances[row] for row in finding.rows]
    runs = [
        (speaker, " ".join(one.text for one in run))
        for speaker, run in groupby(said, lambda one: one.speaker)
    ]
    # An "I" or a "you" must not be taken for the person whom the line is listed under.
    is_own = [speaker for speaker, _ in runs] == finding.people or not runs[0][0]
    text = " ".join(words if is_own else f"{speaker}: “{words}”" for speaker, words in runs)
    # An answer's "Thursday" overrides a request's "tomorrow".
    dues = (due_in(words) for _, words in reversed(runs) if finding.is_action)
    return Item(
        text=text,
        speaker=", ".join(finding.people) or None,
        due=next(filter(None, dues), None),
        **_place(document, [one.span for one in said]),
    )
