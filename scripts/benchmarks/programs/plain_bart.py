"""FOLDER CORPUS: summarize as transformers' manual shows, by the model's own search."""

import json
import sys
from pathlib import Path

from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

folder, corpus = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
longest = model.config.max_position_embeddings
with Path(corpus).open(encoding="utf-8") as lines:
    for record in map(json.loads, lines):
        inputs = tokenizer(record["text"], truncation=True, max_length=longest, return_tensors="pt")
        print(tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True))
