from ctrlsum_plugin.core.document import json_line
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.store.preparation import learn_preprocessor
from ctrlsum_plugin.readers.corpus import CorpusFile
from ctrlsum_plugin.text.tokenizers import TokenizerSpec


def test_the_vocabulary_is_counted_on_what_the_model_reads(tmp_path):
    record = {"text": "a picture\nferry sails late", "captions": [0], "summary": "ferry"}
    (tmp_path / "train.jsonl").write_text(json_line(record) * 2)
    blank = WordPreprocessor(["summary"], {}, {"text": 2, "summary": 2}, TokenizerSpec("space"), [])
    _, counts = learn_preprocessor(CorpusFile(tmp_path / "train.jsonl"), blank, size=100)
    assert counts == [("ferry", 2), ("sails", 2)]


def test_strangers_are_the_names_and_numbers_that_a_text_lacks_in_any_case():
    words = ["Ann", "Bo", "The", "the", "met", "left", "7", "8", "x2"]
    preprocessor = WordPreprocessor(["summary"], {}, {"text": 9}, TokenizerSpec("space"), words)
    assert (
        preprocessor.decode("text", preprocessor.bad_token_ids("Ann met the 7 Danes"), ())
        == "Bo 8 x2"
    )
