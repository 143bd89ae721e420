"""BACKBONE CORPUS: how far int8 is from transformers in fp32, as both read the same summaries."""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM

from ctrlsum_plugin.backends.int8.backbone.decoder import CrossAttentionCache, Decoder
from ctrlsum_plugin.backends.int8.backbone.runtime import open_backbone
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.generation.pretrained.preprocessor import BackbonePreprocessor
from ctrlsum_plugin.readers.corpus import read_corpus

name, corpus = sys.argv[1:]
preprocessor = BackbonePreprocessor.of_backbone(name, ["summary"], {}, {"text": 300, "summary": 50})
model, backbone = AutoModelForSeq2SeqLM.from_pretrained(fetch(name)), open_backbone(name)
divergences, agreements = [], []
for document in read_corpus(Path(corpus)):
    example = preprocessor.encode(document.text, document.references)
    source, read = (
        torch.tensor([example.source]),
        [*preprocessor.prompt, *example.targets["summary"][:-1]],
    )
    with torch.inference_mode():
        logits = model(input_ids=source, decoder_input_ids=torch.tensor([read])).logits[0]
    sources = CrossAttentionCache(backbone, [backbone.encode(example.source)])
    paths = {0: [tuple(read[: end + 1]) for end in range(len(read))]}
    decoder = Decoder(backbone, sources, backbone.adapters({}))
    found = torch.tensor(backbone.logits(decoder.step(paths, backbone.embedded(np.array(read)))))
    true, logs = (
        own[len(preprocessor.prompt) - 1 :].log_softmax(1).numpy() for own in (logits, found)
    )
    divergences += list((np.exp(true) * (true - logs)).sum(axis=1))
    agreements += list(true.argmax(axis=1) == logs.argmax(axis=1))
print(f"tokens={len(agreements)} divergence={np.mean(divergences)} same={np.mean(agreements)}")
