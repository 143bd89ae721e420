"""From tags to decisions and actions. The tags are given, so no model runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlsum_plugin.inference.conversation.utterances import Utterance
from ctrlsum_plugin.inference.minutes.assignees import due_in
from ctrlsum_plugin.inference.minutes.head import TAGS, TaggerConfig
from ctrlsum_plugin.inference.minutes.items import findings_of
from ctrlsum_plugin.inference.minutes.topics import topic_boundaries

OTHERS = ["Bo Wu: Morning.", "Cy: Hello.", "Ann: Shall we start?"]


def found(*lines):
    """Each line is `Speaker: words`, and then `#tag` if it has one. Rows count from the first."""
    parts = [line.partition(" #")[::2] for line in [*OTHERS, *lines]]
    utterances = [Utterance(*said.split(": ", 1), (0, 0)) for said, _ in parts]
    probabilities = np.eye(len(TAGS))[[TAGS.index(tag or "none") for _, tag in parts]]
    findings = findings_of(utterances, probabilities, TaggerConfig())
    return [(each.people, [row - len(OTHERS) for row in each.rows]) for each in findings]


@pytest.mark.parametrize(
    ("request_", "people"),
    [
        ("Bo, can you send Cy the floor plan?", ["Bo Wu"]),
        ("Cy will check the floor plan with Bo.", ["Cy"]),
        ("Cy and Bo will measure the hall floor.", ["Cy", "Bo Wu"]),
        ("Cy is going to read Bo's floor plan.", ["Cy"]),
        ("Everyone needs to label the old boxes.", ["everyone"]),
        ("Gustavo will measure the hall floor.", ["Gustavo"]),
        ("BW is going to measure the hall floor.", ["Bo Wu"]),
        ("Then you measure the hall floor.", []),
        ("Friday is when the hall floor gets measured.", []),
    ],
)
def test_an_assignment_goes_to_whoever_is_named_as_doing_it(request_, people):
    assert found(f"Ann: {request_} #assignment") == [(people, [0])] * bool(people)


def test_a_request_and_its_answer_are_one_action_of_whoever_answers():
    asked = "Ann: Could you book the large hall? #assignment"
    assert found(asked, "Cy: Will do. #commitment") == [(["Cy"], [0, 1])]


def test_a_bare_promise_comes_with_what_it_is_about():
    lines = "Ann: The garden gate needs new paint.", "Bo Wu: Yes.", "Cy: I'll do that. #commitment"
    assert found(*lines) == [(["Cy"], [0, 2])]


def test_a_sentence_that_a_listener_breaks_is_joined():
    lines = (
        "Cy: I'll order the new kitchen shelves #commitment",
        "Ann: Mm-hmm.",
        "Cy: and fit them.",
    )
    assert found(*lines) == [(["Cy"], [0, 2])]


def test_what_is_turned_down_at_once_is_dropped_and_nothing_else():
    kept = "Cy: I'll order the kitchen shelves. #commitment"
    refused = "Ann: Let's go with the blue tiles. #decision", "Bo Wu: No, too dear. #retraction"
    assert found(kept, *refused) == [(["Cy"], [0])]
    assert found(kept, "Ann: Could you fit them too?", "Cy: No, sorry. #retraction") == found(kept)


def test_what_is_taken_back_later_is_dropped():
    lines = ["Ann: The stage goes by the river. #decision", "Ann: We sell cold drinks. #decision"]
    lines += ["Cy: Who brings the cups?"] * 6
    assert found(*lines, "Ann: No stage by the river after all. #retraction") == [(["Ann"], [1])]


def test_what_is_decided_twice_stands_as_last_said():
    first, last = (
        f"Ann: The autumn release ships on {day}. #decision" for day in ("Monday", "Friday")
    )
    assert found(first, "Cy: The tests are late.", last) == [(["Ann"], [2])]


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("I'll send it by Friday afternoon.", "by Friday afternoon"),
        ("We meet on Monday, so I'll have it by the end of this week.", "by the end of this week"),
        ("Reply no later than 30 June, please.", "no later than 30 June"),
        ("It ships within two working days.", "within two working days"),
        ("I'll ring him tomorrow morning.", "tomorrow morning"),
        ("Bring it before the next meeting.", "before the next meeting"),
        ("I'll do it on Monday or on Tuesday.", None),
        ("I'll go by train and read today's paper.", None),
        ("I'll stand by the third door.", None),
        ("It may be late.", None),
    ],
)
def test_the_due_time_is_what_was_said(text, due):
    assert due_in(text) == due


def test_nearby_chances_add_up_to_one_boundary():
    probabilities = np.zeros(140)
    probabilities[[69, 70, 72, 110]] = 0.15, 0.2, 0.15, 0.3
    assert topic_boundaries(probabilities, 10 * np.arange(141), 0.4) == [0, 70]


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(1, 80)), min_size=1, max_size=60))
def test_topics_are_in_order_and_none_is_tiny(rows):
    probabilities, sizes = map(np.array, zip(*rows, strict=True))
    places = np.concatenate([[0], sizes.cumsum()])
    openings = topic_boundaries(probabilities, places, 0.4)
    lengths = np.diff(places[[*openings, len(rows)]])
    assert openings[0] == 0
    assert len(openings) == 1 or lengths.min() >= 25
