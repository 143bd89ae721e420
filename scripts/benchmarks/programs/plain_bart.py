"""FOLDER BATCH CORPUS: summarize as transformers' manual shows, by the model's own search."""

import json
import sys
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

folder, batch, corpus = sys.argv[1], int(sys.argv[2]), sys.argv[3]
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
with Path(corpus).open(encoding="utf-8") as lines:
    texts = sorted((json.loads(line)["text"] for line in lines), key=len)
for start in range(0, len(texts), batch):
    inputs = tokenizer(
        texts[start : start + batch],
        truncation=True,
        max_length=model.config.max_position_embeddings,
        padding=True,
        return_tensors="pt",
    )
    print(*tokenizer.batch_decode(model.generate(**inputs), skip_special_tokens=True), sep="\n")
