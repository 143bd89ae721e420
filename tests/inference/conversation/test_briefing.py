"""What a generator reads of a conversation."""

import random
import re

import pytest

from ctrlsum_plugin import read
from ctrlsum_plugin.inference.conversation.briefing import conversation_briefs
from ctrlsum_plugin.inference.conversation.utterances import is_conversation, name_of
from ctrlsum_plugin.readers.corpus import document_from

NOUNS = "budget roof menu invoice server garden ticket lease poster boiler".split()  # noqa: SIM905


def document(*paragraphs):
    return document_from({"text": "\n\n".join(paragraphs)}, "", 0)


def meeting(turns, seed=0):
    draw = random.Random(seed)
    return [
        f"{draw.choice(['Ann', 'Bo', 'Cy'])}: Item {n} is the {' '.join(draw.sample(NOUNS, 4))}."
        for n in range(turns)
    ]


@pytest.mark.parametrize(
    ("paragraphs", "expected"),
    [
        (["Ann: Ready?", "Bo: Yes.", "Ann: Good."], True),
        (["Ann: I am lost.", "Bo: Call me.", "Cy: Turn left."], True),
        (["Ann Lee: May I go?", "Bo (Bob) Wu: Yes, thanks for asking."], True),
        (["Cache: a store of results.", "Index: a sorted list.", "Shard: a part."], False),
        (["Reason: I was ill.", "Remedy: we wait."], False),
        (["Ann: One.", "Ann: Two."], False),
    ],
)
def test_a_conversation_is_told_from_a_glossary_or_a_form(paragraphs, expected):
    assert is_conversation(document(*paragraphs)) == expected


@pytest.mark.parametrize("label", ["Ann Lee (Sales)", "Lee, Ann", "ann.lee@example.org"])
def test_a_label_becomes_a_name(label):
    assert name_of(label) == "Ann Lee"


def test_speech_is_read_without_its_fillers():
    said = document("Ann: Um the the L_C_D_ is {vocalsound} dear .", "Bo: Uh", "Ann: Drop it")
    assert conversation_briefs(said, None, "", 100) == ["Ann: The LCD is dear. Drop it."]


def test_quoted_mail_is_not_given_to_the_one_who_quotes_it():
    thread = document(
        "Ann Lee: I cannot print from the second floor today. Regards, Ann Lee Head Of Sales",
        "Bo Wu: > I cannot print from the second floor today. Try mine. https://example.org/print",
        "Ann Lee: That works.",
    )
    assert conversation_briefs(thread, None, "", 100) == [
        "Ann Lee: I cannot print from the second floor today. Bo Wu: Try mine. Ann Lee: That works."
    ]


@pytest.mark.parametrize("seed", range(5))
def test_briefs_fit_keep_their_order_and_move_no_sentence_to_another_speaker(seed):
    turns, limit = meeting(150 * (seed + 1), seed), 40 + 30 * seed
    numbers = []
    for part in conversation_briefs(document(*turns), None, "", limit):
        assert len(part.split()) <= limit
        for speaker, said in re.findall(r"(\w+): ((?:Item [^.]+\. ?)+)", part):
            for number in map(int, re.findall(r"\d+", said)):
                assert turns[number].startswith(f"{speaker}: ")
                numbers.append(number)
    assert len(numbers) > 3
    assert numbers == sorted(set(numbers))


def test_a_long_meeting_is_read_from_start_to_end():
    parts = conversation_briefs(document(*meeting(900)), None, "", 50)
    sixths = [{int(number) // 151 for number in re.findall(r"\d+", part)} for part in parts]
    assert (len(parts), min(sixths[0]), max(sixths[-1])) == (6, 0, 5)
    assert all(max(one) - min(one) <= 1 for one in sixths)


def test_a_thread_is_read_as_its_question_its_answers_and_its_end():
    senders = ["Ann Lee", "Bo Wu", "Cy Ito", "Di Roy", "Ann Lee"]
    said = " ".join(f"I saw the {noun}." for noun in NOUNS)
    parts = conversation_briefs(document(*(f"{name}: {said}" for name in senders)), None, "", 80)
    assert [re.findall(r"(\w+ \w+):", part) for part in parts] == [
        senders[:1],
        senders[1:4],
        senders[4:],
    ]


def test_a_question_draws_the_briefs_to_its_answer():
    turns = meeting(300)
    turns[200] = "Bo: The parking permits arrive soon."
    parts = conversation_briefs(document(*turns), None, "parking permits", 50)
    assert all(part.startswith("Question: parking permits. ") for part in parts)
    assert "The parking permits arrive soon." in " ".join(parts)


@pytest.mark.parametrize(
    "header",
    [
        "From: {} <x@example.org>\nDate: Mon, 3 Mar 2025 09:00\nSubject: Re: Backups\n\n",
        'From: "{}" <x@example.org>\nSent: Monday\nTo: All; Cy Ito\nSubject: Backups\n\n',
        "From: {}\nSubject: Backups\n",
    ],
)
def test_mail_that_is_pasted_with_its_headers_is_its_senders(header, tmp_path):
    said = [("Ann Lee", "Why do they fail?"), ("Bo Wu", "The disk is full.")]
    (path := tmp_path / "a.txt").write_text("\n\n".join(header.format(n) + t for n, t in said))
    (thread,) = read(path)
    assert [(turn.value, thread.text[turn.start : turn.end]) for turn in thread.speakers] == said
