"""fairseq's Python interface, on raw text."""

import math
from statistics import fmean

import pytest

import toys
from ctrlsum_plugin import InputError, register

pytestmark = pytest.mark.fairseq
VISITS = toys.VISITS["valid"]
TEXTS = [visit["text"] for visit in VISITS]


def pretrained(checkpoint, data, **options):
    register()
    from fairseq.models import BaseFairseqModel

    return BaseFairseqModel.from_pretrained(
        str(checkpoint.parent), checkpoint.name, str(data), **options
    )


def test_a_generator_translates_samples_and_scores(visits, writer):
    hub = pretrained(writer[0], visits, output_field="headline")
    assert hub.translate(TEXTS) == [visit["headline"] for visit in VISITS]
    assert hub.translate(TEXTS[0], beam=3, output_field="category") == VISITS[0]["category"]
    assert hub.translate("") == ""
    assert len(set(hub.sample(TEXTS[:1] * 9, sampling=True, temperature=5.0, max_len_b=9))) > 5
    best, second = hub.generate(hub.encode(TEXTS[0]), nbest=2)
    assert hub.decode(best["tokens"]) == VISITS[0]["headline"] and second["score"] < best["score"]
    assert hub.score(TEXTS[0])["score"].item() == pytest.approx(best["score"].item(), abs=1e-5)
    scored = hub.score(TEXTS, [visit["summary"] for visit in VISITS], output_field="summary")
    wanted = writer[1].logged("valid")[-1]["summary_loss"]
    assert -fmean(one["score"].item() for one in scored) == pytest.approx(wanted, abs=1e-3)
    assert hub.score(TEXTS[0], VISITS[1]["headline"])["score"] < math.log(0.1)
    with pytest.raises(InputError, match="knows no category 'opera'"):
        hub.score(TEXTS[0], "opera", output_field="category")
    with pytest.raises(InputError, match="takes no `unkpen`"):
        hub.translate(TEXTS[0], unkpen=1)


def test_a_selector_translates_and_scores_its_own_picks(stories, selector):
    hub, sentences = pretrained(selector[0], stories), toys.STORIES["test"][0]["text"]
    text = " ".join(sentences)
    assert hub.translate(text, control="position") == " ".join(sentences[:3])
    # The checkpoint was validated under `--control none`, which asks for the marked sentences.
    assert hub.sample([text]) == [" ".join(s for s in sentences if "notably" in s)]
    assert len(hub.score(text, sentences=2)["positional_scores"]) == 2
    with pytest.raises(InputError, match="cannot score a reference"):
        hub.score(text, sentences[0])
