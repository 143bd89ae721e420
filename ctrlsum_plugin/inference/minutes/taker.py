"""Take the minutes of a conversation."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NoReturn, cast

from ctrlsum_plugin.core.document import Document, joined, marks_over
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.minutes import Item, Place, Topic, TopicSupport
from ctrlsum_plugin.core.summary import NO_TEXT, Summary
from ctrlsum_plugin.inference.conversation import describing
from ctrlsum_plugin.inference.conversation.utterances import Utterance, utterances_of
from ctrlsum_plugin.inference.minutes.assignees import due_in
from ctrlsum_plugin.inference.minutes.features import Features, features_of
from ctrlsum_plugin.inference.minutes.items import Finding, findings_of
from ctrlsum_plugin.inference.minutes.summaries import Line, quotation, span_of, summarize_topics
from ctrlsum_plugin.inference.minutes.tagger import Tagger
from ctrlsum_plugin.inference.page import writer_page
from ctrlsum_plugin.inference.summarizer import Summarizer, refuse_options_with_minutes
from ctrlsum_plugin.storage.model_folder import ModelFolder
from ctrlsum_plugin.text.disfluency import is_speech
from ctrlsum_plugin.text.language import language_of
from ctrlsum_plugin.text.sentences import Span

MAX_CHARACTERS, MAX_UTTERANCES = 1_000_000, 30_000
"""An hour of talk has about 55,000 characters, in 1,100 utterances."""
_QUOTED_ABOVE = 0.4
"""A decision needs less certainty to be quoted than to be listed, as a quotation claims nothing."""
NOT_ENGLISH = "the text is not in English, so the minutes give only its topics, in its own words"
NO_SPEAKERS = "the text names no speakers, so the minutes give only its topics"
NO_ITEMS = (
    "decisions and actions are not listed, since the model misses most and gets some wrong; "
    "look for them in the source"
)


class MinuteTaker(Summarizer):
    def __init__(self, folder: ModelFolder, load_writer: Callable[[], Summarizer]) -> None:
        self._tagger, self._load_writer = Tagger(folder), load_writer

    @cached_property
    def _writer(self) -> Summarizer:
        return self._load_writer()

    def _for_minutes(self) -> Summarizer:
        return self

    def _request(self, **options: Any) -> None:  # type: ignore[override]
        refuse_options_with_minutes(options)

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
        features = features_of(utterances)
        bounds = pairwise([*self._tagger.boundaries(features), len(utterances)])
        parts = [utterances[start:end] for start, end in bounds]
        found = self._findings(utterances, features) if is_english and document.speakers else []
        is_listed = bool(is_english and document.speakers and self._tagger.config.list_items)
        best_first = sorted(found, key=lambda each: (each.is_action, -each.probability))
        outcomes = [[utterances[row] for row in each.rows] for each in best_first if not is_listed]
        describe = partial(self._describe, document) if is_english and is_talk else None
        topics = [
            _topic(document, span_of(part), *told)
            for part, told in zip(parts, summarize_topics(parts, outcomes, describe), strict=True)
        ]
        summary = Summary([line for topic in topics for line in topic["summary"]], topics=topics)
        if not is_listed:
            note = NOT_ENGLISH if not is_english else NO_ITEMS if document.speakers else NO_SPEAKERS
            return replace(summary, notes=[*document.notes, note])
        decisions, actions = (
            [_item(document, utterances, each) for each in found if each.is_action == is_action]
            for is_action in (False, True)
        )
        return replace(summary, decisions=decisions, actions=actions, notes=list(document.notes))

    def _findings(self, utterances: Sequence[Utterance], features: Features) -> list[Finding]:
        config = self._tagger.config
        if not config.list_items:
            config = replace(config, decision_above=min(config.decision_above, _QUOTED_ABOVE))
        return findings_of(utterances, self._tagger.probabilities(utterances, features), config)

    def _describe(
        self, document: Document, spans: Sequence[Span], words: int | None
    ) -> list[describing.Description]:
        return describing.describe(document, spans, words, self._writer)


def _topic(document: Document, span: Span, heading: str, lines: Sequence[Line]) -> Topic:
    support = [{**line.support, **_place(document, line.support["offsets"])} for line in lines]
    return Topic(
        heading=heading,
        summary=[line.text for line in lines],
        support=cast(list[TopicSupport], support),
        **_place(document, [span]),
    )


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
    # An "I" or a "you" must not be taken for the person whom the line is listed under.
    is_own = {one.speaker for one in said} == set(finding.people)
    # An answer's "Thursday" overrides a request's "tomorrow".
    dues = (due_in(one.text) for one in reversed(said) if finding.is_action)
    return Item(
        text=" ".join(one.text for one in said) if is_own else quotation(said),
        speaker=", ".join(finding.people) or None,
        due=next(filter(None, dues), None),
        **_place(document, [one.span for one in said]),
    )
