from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.generation.pointer.codec import WordCodec
from ctrlsum_plugin.generation.store.preparation import learn_codec
from ctrlsum_plugin.readers.corpus import CorpusFile
from ctrlsum_plugin.text.tokenizers import TokenizerSpec


def test_the_vocabulary_is_counted_on_what_the_model_reads(tmp_path):
    record = {"text": "a picture\nferry sails late", "captions": [0], "summary": "ferry"}
    (tmp_path / "train.jsonl").write_text(json_line(record) * 2)
    blank = WordCodec(["summary"], {}, {"text": 2, "summary": 2}, TokenizerSpec("space"), [])
    _, counts = learn_codec(CorpusFile(tmp_path / "train.jsonl"), blank, size=100)
    assert counts == [("ferry", 2), ("sails", 2)]
