"""A thread's summary says what was asked and how it ended, whatever the generator writes."""

from dataclasses import replace

import pytest
from scripted import DEFAULTS, writer_of

import ctrlsum_plugin
from commands import ROOT

ASKED = "Maren Holt says that the label printer prints every second label blank."
OPENED = (
    "Maren Holt said: “Hello all, since Monday the label printer in the packing room prints every "
    "second label blank.”"
)
TAPED = "Maren Holt will tape the instructions to the printer."
FIXED = "Maren Holt recalibrated the sensor and all the labels print properly."
QUOTED = "Maren Holt said: “I recalibrated the sensor and all the labels print properly now.”"


@pytest.mark.parametrize(
    ("written", "options", "expected"),
    [
        ([ASKED, TAPED], {}, [ASKED, QUOTED, TAPED]),
        ([ASKED, TAPED], {"sentences": 2}, [ASKED, QUOTED]),
        ([ASKED, FIXED], {}, [ASKED, FIXED]),
        ([FIXED], {}, [OPENED, FIXED]),
        ([FIXED], {"sentences": 1}, [FIXED]),
        ([TAPED], {"about": "the instructions"}, [TAPED]),
    ],
)
def test_the_question_and_the_outcome_are_quoted_if_they_were_not_written(
    written, options, expected
):
    defaults = replace(DEFAULTS, conversation=True, brief_words=120, headline_words=0)
    writer = writer_of(defaults, summary=[written], headline=["The label printer"])
    (thread,) = ctrlsum_plugin.read(ROOT / "examples/sample/thread.txt")
    assert writer.summarize(thread, **options).sentences == expected
