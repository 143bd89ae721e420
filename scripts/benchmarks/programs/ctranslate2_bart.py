"""CONVERTED CORPUS BEAM: summarize whole articles with bart-large-cnn under CTranslate2 in int8.

But for the beam, the search is the one that the model's authors give.
"""

import json
import sys
from pathlib import Path

from tokenizers import Tokenizer

from ctrlsum_plugin.backends.int8.threads import thread_count

# CTranslate2 imports these for its converters if it finds them, which would cost it seconds.
sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
import ctranslate2  # noqa: E402

folder, corpus, beam = sys.argv[1:]
tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
tokenizer.enable_truncation(1024)
with Path(corpus).open(encoding="utf-8") as lines:
    sources = [tokenizer.encode(json.loads(line)["text"]).tokens for line in lines]
model = ctranslate2.Translator(folder, compute_type="int8", intra_threads=thread_count())
for result in model.translate_batch(
    sources,
    target_prefix=[["<s>"]] * len(sources),
    max_batch_size=8,
    beam_size=int(beam),
    length_penalty=2,
    min_decoding_length=56,
    max_decoding_length=142,
    no_repeat_ngram_size=3,
):
    print(tokenizer.decode([tokenizer.token_to_id(token) or 0 for token in result.hypotheses[0]]))
