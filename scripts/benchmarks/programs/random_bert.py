"""CORPUS FOLDER [CONFIG]: BERT with random weights and the corpus's word pieces. It is as fast.

CONFIG is JSON that changes BERT-base's sizes.
"""

import json
import sys
from pathlib import Path

from transformers import BertConfig, BertModel, BertTokenizer

from ctrlsum_plugin.core.document import joined
from ctrlsum_plugin.readers.corpus import read_corpus

corpus, folder = map(Path, sys.argv[1:3])
config = BertConfig(**json.loads("".join(sys.argv[3:]) or "{}"))
texts = (joined(document.text) for document in read_corpus(corpus))
tokenizer = BertTokenizer(model_max_length=512).train_new_from_iterator(texts, config.vocab_size)
tokenizer.save_pretrained(folder)
BertModel(config).save_pretrained(folder)
