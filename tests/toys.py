"""Made-up corpora that a tiny model can learn in seconds, and the flags of such models."""

import random
import string

import torch

WORDS = [a + b + c for a in "bdfgklmnp" for b in "aeiou" for c in "rstvz"]
_COMMON = "--log-format json --num-workers 0 --no-epoch-checkpoints --optimizer adam"
SELECTOR = (
    "--task conditional_extraction --arch bilstm_selector --criterion selection_bce "
    f"--hidden-size 16 --lr 1e-2 --batch-size 16 {_COMMON}"
)
AUTOENCODER = (
    "--task subaspect_autoencoding --arch adversarial_autoencoder --criterion adversarial_mse "
    f"--hidden-size 32 --latent-size 4 --lr 1e-2 --batch-size 64 {_COMMON}"
)
WRITER = (
    "--task multitask_summarization --arch multitask_pointer_generator "
    "--criterion consistency_coverage --embedding-size 24 --hidden-size 24 --attention-size 24 "
    # At full weight, the consistency loss can pin the classifier to the name.
    "--task-weights category=1 --consistency-weight 0.05 "
    f"--dropout 0 --lr 1e-2 --batch-size 16 {_COMMON}"
)


def save_encoder(folder, seed):
    """A random BERT with a window of 16 tokens that knows `WORDS`."""
    from transformers import BertConfig, BertModel, BertTokenizer

    symbols = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "notably", *WORDS]
    vocabulary = {symbol: i for i, symbol in enumerate(symbols)}
    BertTokenizer(vocab=vocabulary, model_max_length=16).save_pretrained(folder)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "max_position_embeddings": 16}
    config = BertConfig(
        vocab_size=len(symbols), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    model = BertModel(config)
    model.embeddings.position_embeddings.weight.data *= 0.1
    model.save_pretrained(folder)
    return folder


def story(rng, number):
    """Twelve sentences. The summary is the first three or, as often, three marked later ones,
    and nothing in the text tells which: only a control code can."""
    marked = sorted(rng.sample(range(4, 12), 3))
    words = rng.sample(WORDS, 60)
    text = [
        " ".join(["notably"] * 2 * (i in marked) + words[5 * i : 5 * i + 5]) + " ."
        for i in range(12)
    ]
    picks = marked if number % 2 else [0, 1, 2]
    return {"id": f"story-{number}", "text": text, "summary": [text[i] for i in picks]}


def visit(rng, number):
    """A made-up name, which no other document has, that each output must copy."""
    name = "".join(rng.choices(string.ascii_lowercase, k=8)).title() + rng.choice(["", "é", "ß"])
    place, category = rng.choice([("stadium", "sport"), ("bank", "money"), ("museum", "fine art")])
    before, after = (" ".join(rng.choices(WORDS[:10], k=rng.randint(1, 5))) for _ in range(2))
    return {
        "id": f"visit-{number}",
        "text": f"{before}, Mayor {name} went to the {place} {after}.",
        "category": category,
        "headline": f"{name} visits {place}",
        "summary": f"The {place}'s guest was {name}.",
    }


def _corpora(make, **sizes):
    rng = random.Random(0)
    return {name: [make(rng, i) for i in range(size)] for name, size in sizes.items()}


# No size is a multiple of 8, the batch size below which fairseq drops a last batch.
STORIES = _corpora(story, train=300, valid=21, test=20)
VISITS = _corpora(visit, train=300, valid=21, test=20)
