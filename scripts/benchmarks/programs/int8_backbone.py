"""BACKBONE CORPUS: how far int8 is from transformers in fp32, as both read the same summaries."""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM

from ctrlsum_plugin.backends.int8.backbone.runtime import Decoder, Sources, open_backbone
from ctrlsum_plugin.backends.pretrained import fetch
from ctrlsum_plugin.generation.pretrained.codec import BackboneCodec
from ctrlsum_plugin.readers.corpus import read_corpus

name, corpus = sys.argv[1:]
codec = BackboneCodec.of_backbone(name, ["summary"], {}, {"text": 300, "summary": 50})
model, backbone = AutoModelForSeq2SeqLM.from_pretrained(fetch(name)), open_backbone(name)
divergences, agreements = [], []
for document in read_corpus(Path(corpus)):
    example = codec.encode(document.text, document.references)
    source, read = torch.tensor([example.source]), [*codec.prompt, *example.targets["summary"][:-1]]
    with torch.inference_mode():
        logits = model(input_ids=source, decoder_input_ids=torch.tensor([read])).logits[0]
    decoder = Decoder(backbone, Sources(backbone, [example.source]), backbone.adapters({}), 1)
    first = np.zeros((1, 1), int)
    found = [decoder.step(first[0], first, backbone.embedded(first + i))[0, 0] for i in read]
    written = slice(len(codec.prompt) - 1, None)
    true, logs = logits.log_softmax(dim=1).numpy()[written], np.log(np.add(found, 1e-38))[written]
    divergences += list((np.exp(true) * (true - logs)).sum(axis=1))
    agreements += list(true.argmax(axis=1) == logs.argmax(axis=1))
print(f"tokens={len(agreements)} divergence={np.mean(divergences)} same={np.mean(agreements)}")
