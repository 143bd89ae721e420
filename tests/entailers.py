"""A tiny stand-in for the checker and its backbone, so that no test downloads the real one."""

import json
from dataclasses import asdict

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from ctrlsum_plugin.backends.deberta import LINEARS
from ctrlsum_plugin.backends.int8.entailment.runtime import pooler_fingerprint
from ctrlsum_plugin.checking.features import ClaimFeatures
from ctrlsum_plugin.checking.head import ARCHITECTURE, PROBES, CheckerConfig
from ctrlsum_plugin.storage.checksums import checksums
from ctrlsum_plugin.storage.folders import write_manifest
from ctrlsum_plugin.storage.model_folder import MODEL
from toys import WORDS

WIDTH = 32
SYNONYMS = ("doctor", "physician")
"""These have one embedding."""
BIAS = -1.4
WEIGHTS = {"words": 2, "triples": 0.7, "is_copied": 9, "is_negated": -2, "is_swapped": -2}
WEIGHTS |= {"missing_name": -0.7, "missing_number": -0.7}
"""The stand-in's logit is `BIAS` and this sum of features, at both stages."""


def save_backbone(folder, words=WORDS):
    """A random DeBERTa-v3 of two layers, whose distances share buckets from 4 on."""
    folder.mkdir(exist_ok=True, parents=True)
    symbols = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *SYNONYMS, *words]
    tokenizer = Tokenizer(models.WordLevel({s: i for i, s in enumerate(symbols)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    config = {
        "model_type": "deberta-v2",
        "id2label": {"0": "CONTRADICTION", "1": "ENTAILMENT", "2": "NEUTRAL"},
        **{"vocab_size": len(symbols), "hidden_size": WIDTH, "intermediate_size": WIDTH},
        **{"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 32},
        **{"hidden_act": "gelu", "layer_norm_eps": 1e-7, "type_vocab_size": 0},
        **{"relative_attention": True, "position_buckets": 8, "pos_att_type": ["p2c", "c2p"]},
        **{"norm_rel_ebd": "layer_norm", "position_biased_input": False, "share_att_key": True},
        "pooler_hidden_size": WIDTH,
    }
    (folder / "config.json").write_text(json.dumps(config))
    normal = np.random.default_rng(0).normal
    embeddings = normal(size=(len(symbols), WIDTH))
    embeddings[5] = embeddings[4]
    weights = {
        "deberta.embeddings.word_embeddings.weight": embeddings,
        "deberta.encoder.rel_embeddings.weight": normal(size=(16, WIDTH)),
        "classifier.weight": normal(0, 0.5, (3, WIDTH)),
        "classifier.bias": normal(size=3),
    }
    linears, norms = ["pooler.dense"], ["deberta.embeddings", "deberta.encoder"]
    for layer in ("deberta.encoder.layer.0", "deberta.encoder.layer.1"):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        linears += [f"{layer}.{name}" for name in LINEARS.values()]
    for name in linears:
        weights[f"{name}.weight"] = normal(0, 0.2, (WIDTH, WIDTH))
        weights[f"{name}.bias"] = normal(0, 0.1, WIDTH)
    for name in norms:
        weights[f"{name}.LayerNorm.weight"] = normal(1, 0.1, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = normal(0, 0.1, WIDTH)
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    save_file(weights, folder / "model.safetensors")
    return pooler_fingerprint(weights["pooler.dense.weight"])


def save_checker(folder):
    """A model folder, with its backbone inside."""
    fingerprint = save_backbone(folder / "backbone")
    # The head reads each feature as 4 * (feature - 0.5).
    column = np.array([[WEIGHTS.get(name, 0) / 4] for name in ClaimFeatures._fields])
    head = {"full_verdicts": np.zeros((3, 1))}
    head |= {f"full_{name}": np.zeros((PROBES, 1)) for name in ("first", "words")}
    head |= {f"{name}_probes": np.zeros((WIDTH, PROBES)) for name in ("first", "word")}
    for stage in ("quick", "full"):
        head |= {f"{stage}_features": column, f"{stage}_output": np.zeros(0)}
        head[f"{stage}_bias"] = BIAS + 2 * column.sum(0)
    weights = {f"head.{name}": value.astype(np.float32) for name, value in head.items()}
    save_file(weights, folder / "model.safetensors")
    sums = {"model.safetensors": checksums(folder)["model.safetensors"]}
    fields = {"architecture": ARCHITECTURE, "config": asdict(CheckerConfig()), "sha256": sums}
    fields |= {"backbone": str(folder / "backbone"), "fingerprint": fingerprint}
    write_manifest(folder, MODEL, fields | {"tuned_layers": 1, "features": ClaimFeatures._fields})
    return folder
