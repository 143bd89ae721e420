"""CORPUS FOLDER [CONFIG]: BART with random weights and the corpus's tokens. It is as fast.

CONFIG is JSON that changes BART-large's sizes.
"""

import json
import sys
from pathlib import Path

from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.readers.corpus import read_corpus

corpus, folder = map(Path, sys.argv[1:3])
config = BartConfig(**json.loads("".join(sys.argv[3:]) or "{}"))
texts = (joined(document.text) for document in read_corpus(corpus))
specials = {token: i for i, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", "<mask>"])}
blank = BartTokenizer(vocab=specials, merges=[])
blank.train_new_from_iterator(texts, config.vocab_size).save_pretrained(folder)
BartForConditionalGeneration(config).save_pretrained(folder)
