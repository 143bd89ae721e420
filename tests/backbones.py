"""Tiny random backbones of both families, and a corpus that adapters on them learn in seconds."""

import random
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from commands import Result
from toys import WORDS

FAMILIES = ("bart", "t5")
NAMES = ("Ada", "Bruno", "Chen", "Dara")
PLACES = {"stadium": "sport", "bank": "money", "museum": "fine art"}
# A headline goes on with the first so many of these, and nothing in its text tells how many.
ENDING = ("again", "today", "at", "noon", "with", "friends")
MODEL = (
    "--task multitask_summarization --arch multitask_pretrained --criterion consistency_coverage "
    "--optimizer adam --batch-size 16 --log-format json --num-workers 0 --no-epoch-checkpoints"
)
TRAINING = (
    f"{MODEL} --no-schedule --task-weights category=1 --bag-share 0.25 --consistency normalized "
    "--lr 1e-2 --lr-scheduler polynomial_decay --validate-interval 10 --save-interval 10"
)
# On BART's budget, what T5 learns hangs on the seed, and so on the processor's rounding.
BUDGETS = {
    "bart": "--total-num-update 190 --max-update 190",
    "t5": "--total-num-update 380 --max-update 380 --clip-norm 1 --rank 32 --alpha 8",
}


class Adapted(NamedTuple):
    family: str
    backbone: Path
    data: Path
    checkpoint: Path
    log: Result
    model: Path
    """The exported folder."""


def trip(rng, number):
    name, place = rng.choice(NAMES), rng.choice([*PLACES])
    before, after = (" ".join(rng.choices(WORDS[:10], k=rng.randint(1, 3))) for _ in range(2))
    return {
        "id": f"trip-{number}",
        "text": f"Then {before}, Mayor {name} went to the {place} {after}.",
        "category": PLACES[place],
        "headline": " ".join([name, "visits", place, *ENDING[: rng.randint(0, len(ENDING))]]),
        "summary": f"The {place} had {name} as its guest.",
    }


_RNG = random.Random(0)
TRIPS = {
    split: [trip(_RNG, number) for number in range(size)]
    for split, size in {"train": 300, "valid": 21, "test": 20}.items()
}


def save_backbone(folder, family):
    """Random weights, with the family's special ids. BART's tokenizer can spell any text."""
    import transformers

    tokenizer = _tokenizer(family)
    # As in the real ones, the embedding's rows are not quite the tokenizer's.
    rows = tokenizer.get_vocab_size() + 3
    if family == "bart":
        sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
        parts = {f"{side}_{key}": sizes[key] for side in ("encoder", "decoder") for key in sizes}
        config = transformers.BartConfig(
            vocab_size=rows, d_model=48, max_position_embeddings=512, init_std=0.1, **parts
        )
    else:
        config = transformers.T5Config(
            vocab_size=rows,
            d_model=48,
            d_kv=8,
            d_ff=48,
            num_layers=2,
            num_heads=4,
            feed_forward_proj="gated-gelu",
            decoder_start_token_id=0,
            task_specific_params={"summarization": {"prefix": "summarize: "}},
        )
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    # Large enough that the frozen last layer can be sure of a token, and that in the encoder's
    # states a token stands out from its place.
    model.get_input_embeddings().weight.data *= 4 if family == "bart" else 3
    if family == "bart":
        model.generation_config.forced_bos_token_id = 0
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def _tokenizer(family):
    if family == "bart":
        specials, template = ["<s>", "<pad>", "</s>", "<unk>"], "<s> $A </s>"
        split, joiner = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
    else:
        specials, template = ["<pad>", "</s>", "<unk>"], "$A </s>"
        marks = pre_tokenizers.Split(r".", "isolated")
        split, joiner = (
            pre_tokenizers.Sequence([pre_tokenizers.Metaspace(), marks]),
            decoders.Metaspace(),
        )
        alphabet = [chr(code) for code in range(33, 127)]
    tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = split, joiner
    texts = [doc[field] for doc in TRIPS["train"] for field in ("text", "headline", "summary")]
    options = {"special_tokens": specials, "initial_alphabet": alphabet, "show_progress": False}
    tokenizer.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=1000, **options))
    ids = [(token, specials.index(token)) for token in specials]
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=ids)
    return tokenizer
