import random
import re

import pytest

from ctrlsum_plugin.core.document import Document, Marked
from ctrlsum_plugin.text.disfluency import fluent, shown


@pytest.mark.parametrize(
    ("said", "quoted"),
    [
        ("Um, so we we need the, uh, the crane.", "So we need the crane."),
        ("{vocalsound} Uh it 's a {disfmarker} it 's a T_V_ , right ?", "It's a TV, right?"),
        ("I-I think th- the b-boiler is [laughter] fine, um.", "I think the boiler is fine."),
        ("We s s sell re repairs .", "We sell repairs."),
        ("No, uh, tickets are free.", "No, tickets are free."),
        ("It costs fifty uh five pounds.", "It costs fifty, five pounds."),
        ("We can't {disfmarker} we can go .", "We can't — we can go."),
        ("I would [inaudible] sign it.", "I would … sign it."),
        ("Uh, iPhones work.", "iPhones work."),
        ("Uh , um . {vocalsound}", ""),
    ],
)
def test_fillers_stutters_and_marks_go(said, quoted):
    assert fluent(said) == quoted


@pytest.mark.parametrize(
    "said",
    [
        "Uh-huh, but uh-uh to the second.",
        "The gap is five mm, or 5000 um, said the ER at UM.",
        "She had had a very very bad day, and I told you you could log in in time.",
        "Dial four two four two, then one one.",
        "I know that that is plan b because we re-read the T-test.",
        'He says "um" a lot [not always].',
        "Grade A a year ago, and more and more and more since.",
        "If you want to, to be fair, ask what it is for, for once.",
    ],
)
def test_what_may_carry_meaning_stays(said):
    assert fluent(said) == said


def test_fillers_put_anywhere_leave_the_same_words():
    chance, words = random.Random(0), ["we", "will", "not", "pay", "40", "pounds", "by", "May"]
    for _ in range(200):
        noise = ["", "", "uh ", "{vocalsound} ", "erm , ", "{disfmarker} "]
        said = "".join(f"{chance.choice(noise)}{word} " for word in words) + "."
        assert re.findall(r"\w+", fluent(said).lower()) == [word.lower() for word in words]


def test_only_english_speech_is_changed():
    def pick(text, **marks):
        return shown(Document("", text, {}, "", **marks), [text])[0]

    speaker, timed = (Marked(0, 9, "Ann"),), (Marked(0, 9, (0.0, 1.0)),)
    assert pick("We, uh, agree.", speakers=speaker) == "We agree."
    assert pick("We we agree.", times=timed) == "We agree."
    assert pick("Delete the the in line 2 .", speakers=speaker) == "Delete the the in line 2 ."
    german = "Wir treffen uns um acht, weil er dann Zeit hat und nicht arbeiten muss."
    assert pick(german, times=timed) == german
