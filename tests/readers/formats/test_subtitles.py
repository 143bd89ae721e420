import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.core.document import marks_over

SRT = """1
00:00:01,000 --> 00:00:02,500
[gulls cry]
The ferry <i>made</i> its

2
00:00:03,000 --> 00:00:04,000
{\\an8}last crossing. It carried

3
01:00:04,000 --> 01:00:05,000
40
"""


def vtt(*cues):
    timed = (
        f"00:{n:02}.000 --> 00:{n + 1:02}.000 align:start\n{cue}" for n, cue in enumerate(cues)
    )
    return "WEBVTT\nLanguage: en-GB\n\nNOTE Not spoken.\n\nfirst-cue\n" + "\n\n".join(timed)


def turns(found):
    return [(mark.value, found.text[mark.start : mark.end]) for mark in found.speakers]


@pytest.mark.parametrize(
    "content",
    [SRT, SRT.replace("\n", "\r\r\n"), SRT.replace("\n\n", "\n"), SRT.encode("utf-16")],
    ids=["clean", "doubled line ends", "no blank lines", "UTF-16"],
)
@pytest.mark.parametrize("name", ["a.srt", "a.txt"])
def test_a_sentence_spans_cues_and_keeps_their_times(document, name, content):
    found = document(name, content)
    assert found.text == "The ferry made its last crossing. It carried 40\n\n[gulls cry]"
    assert [mark.value for mark in found.kinds] == ["boilerplate"]
    assert marks_over(found.times, 0, 33) == [(1, 2.5), (3, 4)]
    assert found.times[-2].value == (3604, 3605)


@pytest.mark.parametrize(
    "cues",
    [
        ("<v Ann>Fish &amp; chips", "<v.loud Ann>for two.</v> <v Bo>No.", "<v Ann>Yes."),
        ("Ann: Fish &amp; chips", "for two.\nBo: No.", "Ann: Yes."),
    ],
)
def test_voices(document, cues):
    found = document("a.vtt", vtt(*cues))
    assert turns(found) == [("Ann", "Fish & chips for two."), ("Bo", "No."), ("Ann", "Yes.")]
    assert found.language == "en"


def test_a_dash_opens_a_turn(document):
    assert document("a.vtt", vtt("- Is it\n- It is.")).text == "Is it\n\nIt is."


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 3), min_size=1, max_size=6), st.integers(1, 3), st.booleans())
def test_rolling_captions_give_each_word_once(document, lengths, height, by_word):
    lines = [[f"w{row}x{n}" for n in range(length)] for row, length in enumerate(lengths)]
    cues = [
        "\n".join(map(" ".join, [*lines[max(0, row - height + 1) : row], line[:count]]))
        for row, line in enumerate(lines)
        for count in range(1 if by_word else len(line), len(line) + 1)
    ]
    cues = [" \n" + cue.replace(" ", "<00:00:01.000><c> </c>") for cue in cues]
    assert document("a.vtt", vtt(*cues)).text.split() == [word for line in lines for word in line]


def test_a_cue_is_never_lost_in_silence(refusal):
    broken = SRT.replace("03,000 -->", "03,000 ->")
    assert refusal("a.srt", broken).startswith("a.srt:7: cannot read the cue's times")
    assert refusal("a.srt", "It rained.").startswith("a.srt: holds no cue")


def test_one_speakers_labels_and_sounds_over_two_lines_are_not_her_words(document):
    cues = "(LAUGHS) Ann: It left", "[GULLS GO ON\nCRYING]", "Ann: at noon", "Ann: (GMT) today."
    assert turns(document("a.vtt", vtt(*cues))) == [("Ann", "It left at noon (GMT) today.")]


def test_a_rubric_is_no_speaker_and_words_in_brackets_are_no_sound(document):
    cues = "Myth: it sank.", "The office\n(WHO) denies it", "(but not\nloudly).", "Myth: it flew."
    found = document("a.vtt", vtt(*cues))
    assert (found.text, found.speakers) == (" ".join(cues).replace("\n", " "), ())


def test_a_recognizers_lines_are_cues(document):
    found = document(
        "a.txt", "[00:00.000 --> 00:04.000]  It left\n[00:04.000 --> 01:08.500]  at noon."
    )
    assert found.text == "It left at noon."
    assert [mark.value for mark in found.times] == [(0, 4), (4, 68.5)]


def srt(*cues):
    timed = (f"{n}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{cue}" for n, cue in enumerate(cues))
    return "\n\n".join(timed)


@pytest.mark.parametrize("form", [srt, vtt])
@pytest.mark.parametrize(
    ("cues", "text"),
    [
        (["Give <5 mg if the weight is >20 kg."], "Give <5 mg if the weight is >20 kg."),
        (["If a<b and c>d, ask <ann@example.org>."], "If a<b and c>d, ask <ann@example.org>."),
        (['<font color="red">R&D</font> &lt;i&gt; x&not y.'], "R&D <i> x&not y."),
        (["It holds 10<sup>6</sup> cells."], "It holds 10^6 cells."),
        (["It has <s>not</s> passed."], "It has passed."),
        (["He did [not] agree."], "He did [not] agree."),
        (["He did", "[not]", "agree."], "He did [not] agree."),
        (["It is over.", "[Not] all agreed."], "It is over. [Not] all agreed."),
        (["HE DID\n[NOT] AGREE."], "HE DID [NOT] AGREE."),
        (["so we", "[Music]", "left"], "so we left\n\n[Music]"),
        (["It left. [laughs]", "It sank."], "It left. It sank.\n\n[laughs]"),
        (["No.", "No.", "No. Not at that price."], "No. No. No. Not at that price."),
        (["The\tbridge<br>will close."], "The bridge will close."),
        (["It shuts\n\nin May.", "It rose 5 -> 7."], "It shuts in May. It rose 5 -> 7."),
        (["NOTE the year:\n1984", "Then:\n\n2001"], "NOTE the year: 1984 Then: 2001"),
    ],
)
def test_what_a_cue_says_is_read(document, form, cues, text):
    assert document(f"a.{form.__name__}", form(*cues)).text == text


def test_another_speakers_same_words_are_not_rolling_captions(document):
    said = [("Bo", "I agree"), ("Cy", "I agree"), ("Di", "No"), ("Ed", "No thanks")]
    assert turns(document("a.vtt", vtt(*(f"<v {who}>{words}" for who, words in said)))) == said


def test_times_may_be_set_off_by_tabs(document):
    content = "WEBVTT\n\n00:01.000\t-->\t00:02.000\nIt shuts.\n\n00:03.000 --> 00:04.000\nIt opens."
    assert document("a.vtt", content).text == "It shuts. It opens."


def test_what_a_style_hides_is_not_read(document):
    style = "STYLE\n::cue(.draft) { visibility: hidden }\n\nNOTE"
    cue = "It <c.red.draft>never</c> <c.red>sails</c>.\n\nNOTE Ask\nAnn."
    assert document("a.vtt", vtt(cue).replace("NOTE", style, 1)).text == "It sails."


def test_a_last_number_is_kept_where_cues_have_none(document):
    content = "00:00:01,000 --> 00:00:02,000\nIt was\n1984\n\n00:00:02,000 --> 00:00:03,000\nagain."
    assert document("a.srt", content).text == "It was 1984 again."


@pytest.mark.parametrize(
    ("cues", "text"),
    [
        (("It costs", "(20 pounds)"), "It costs (20 pounds)"),
        (("[Not] Guilty.",), "[Not] Guilty."),
        (("It is 101<sub>2</sub>.",), "It is 101_2."),
        (("It is {\\s1}not {\\s0}safe.",), "It is safe."),
    ],
)
def test_figures_and_negations_keep_their_sense(document, cues, text):
    assert document("a.vtt", vtt(*cues)).text == text
