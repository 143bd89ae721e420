"""A tiny stand-in for the checker's model, so that no test downloads the real one."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from toys import WORDS

WIDTH = 32


def save_entailer(folder, spread=0.0):
    """A random RoBERTa with a window of 30 tokens. With no `spread` in its head it says the same
    of every pair: entailment 0.6, neutral 0.3 and contradiction 0.1."""
    folder.mkdir(exist_ok=True)
    symbols = ["<s>", "<pad>", "</s>", "<unk>", *WORDS]
    tokenizer = Tokenizer(models.WordLevel({s: i for i, s in enumerate(symbols)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {
        "model_type": "roberta",
        "id2label": {"0": "CONTRADICTION", "1": "ENTAILMENT", "2": "NEUTRAL"},
        **{"vocab_size": len(symbols), "hidden_size": WIDTH, "intermediate_size": WIDTH},
        **{"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 32},
        **{"hidden_act": "gelu", "layer_norm_eps": 1e-5, "pad_token_id": 1, "type_vocab_size": 1},
    }
    (folder / "config.json").write_text(json.dumps(config))
    normal = np.random.default_rng(0).normal
    rows = {"word": len(symbols), "position": 32, "token_type": 1}
    weights = {
        f"roberta.embeddings.{kind}_embeddings.weight": normal(size=(count, WIDTH))
        for kind, count in rows.items()
    }
    linears, norms = ["classifier.dense"], ["roberta.embeddings"]
    for layer in ("roberta.encoder.layer.0", "roberta.encoder.layer.1"):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        linears += [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        linears += [f"{name}.dense" for name in (*norms[-2:], f"{layer}.intermediate")]
    for name in linears:
        weights[f"{name}.weight"] = normal(0, 0.2, (WIDTH, WIDTH))
        weights[f"{name}.bias"] = normal(0, 0.1, WIDTH)
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = normal(1, 0.1, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = normal(0, 0.1, WIDTH)
    weights["classifier.out_proj.weight"] = normal(0, spread, (3, WIDTH))
    weights["classifier.out_proj.bias"] = np.log([0.1, 0.6, 0.3])
    save_file({k: v.astype(np.float32) for k, v in weights.items()}, folder / "model.safetensors")
    return folder
