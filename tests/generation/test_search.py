from itertools import product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ctrlsum_plugin.generation.batches import padded_ids
from ctrlsum_plugin.generation.beam.torch_step import beam_search
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.text.vocabulary import EOS, UNK
from generation.tiny import OUTPUTS, SOURCES, losses, network

few = settings(max_examples=12)


@torch.no_grad()
def search(model, sources, config, device="cpu"):
    padded = (part.to(device) for part in padded_ids(sources))
    decoding = model.start(*padded, {"summary": config})["summary"]
    return beam_search(decoding, list(map(len, sources)), config, torch.device(device))


def test_batched_losses_equal_unbatched():
    model = network()
    alone = torch.cat([losses(model, [row]) for row in range(3)])
    torch.testing.assert_close(losses(model, [0, 1, 2]), alone)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_no_nan_even_when_a_word_is_impossible(dtype, device):
    model = network().to(device, dtype)
    for name in OUTPUTS[1:]:
        model.heads[name].projection.bias.data[4] = 500
        model.heads[name].gate.bias.data.fill_(500)
    found = losses(model.train(), [0, 1, 2], device)
    found.sum().backward()
    assert found.isfinite().all() and found.max() > 100
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert all(search(model.eval(), SOURCES, SearchConfig(max_len_b=5), device))


@few
@given(st.integers(0, 999), st.sampled_from([0.0, 1.0, 2.0]), st.integers(1, 2), st.integers(0, 2))
def test_a_wide_beam_equals_exhaustive_search(seed, lenpen, min_len, n):
    def repeats(words):
        grams = [words[at : at + n] for at in range(len(words) - n + 1)]
        return n and len(set(grams)) < len(grams)

    model = network(seed)
    every = [words for size in range(min_len, 5) for words in product((4, 5, 6), repeat=size)]
    every = [list(words) for words in every if not repeats(words)]
    # Scored by the training path, which shares no search code.
    ids, sizes = padded_ids([[*words, EOS] for words in every])
    nll = model(*padded_ids([SOURCES[0]] * len(every)), {"summary": (ids, sizes)}, True)[
        "summary"
    ].nll
    scores, best = (-nll * sizes / sizes**lenpen).topk(3)
    config = SearchConfig(128, 3, lenpen, min_len, max_len_b=4, no_repeat_ngram_size=n)
    (found,) = search(model, SOURCES[:1], config)
    assert [item.ids for item in found] == [every[index] for index in best]
    assert [item.score for item in found] == pytest.approx(scores.tolist(), abs=1e-4)


@few
@given(st.integers(0, 999), st.integers(1, 4))
def test_batched_search_equals_unbatched(seed, beam):
    model, config = network(seed), SearchConfig(beam, beam, max_len_a=1, max_len_b=2)
    for source, together in zip(SOURCES, search(model, SOURCES, config), strict=True):
        (alone,) = search(model, [source], config)
        assert [item.ids for item in together] == [item.ids for item in alone]
        for item in together:
            assert 1 <= len(item.ids) <= len(source) + 2
            assert set(item.ids) <= {4, 5, *source} - {EOS}


def test_label_smoothing_equals_torchs_where_nothing_is_copied():
    model, target = network(), padded_ids([[4, 5, EOS]])
    head, features = model.heads["summary"], []
    head.gate.bias.data.fill_(500)
    head.mix.register_forward_hook(lambda module, inputs, output: features.append(output[0]))
    taught = model(*padded_ids(SOURCES[:1]), {"summary": target}, False, smoothing=0.3)
    logits = head.projection(features[0])
    wanted = torch.nn.functional.cross_entropy(logits, target[0][0], label_smoothing=0.3)
    torch.testing.assert_close(taught["summary"].nll[0], wanted)


def test_unk_is_never_written_however_likely():
    model = network()
    model.heads["summary"].projection.bias.data[UNK] = 20
    found = search(model, SOURCES, SearchConfig(min_len=3, max_len_b=6))
    assert all(len(best.ids) >= 3 and UNK not in best.ids for (best,) in found)


def test_a_beam_that_runs_out_of_words_still_gives_an_output():
    ((best,),) = search(network(), [[EOS]], SearchConfig(2, min_len=9, no_repeat_ngram_size=1))
    assert sorted(best.ids) == [4, 5]


@pytest.mark.gpu
def test_a_gpu_gives_what_the_cpu_gives(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    model, config = network(), SearchConfig(max_len_b=8)
    wanted = losses(model, [0, 1, 2]), [best.ids for (best,) in search(model, SOURCES, config)]
    model.cuda()
    torch.testing.assert_close(
        losses(model, [0, 1, 2], "cuda").cpu(), wanted[0], atol=1e-4, rtol=1e-4
    )
    assert [best.ids for (best,) in search(model, SOURCES, config, "cuda")] == wanted[1]
