"""Write the multi-task model's prepared folder."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ctrlsum_plugin.core.document import Document, as_record, joined, json_line, prose_of
from ctrlsum_plugin.core.outputs import LABELS, TEXTS
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Preprocessor, target_text
from ctrlsum_plugin.generation.store.folder import ABSENT, words_digest
from ctrlsum_plugin.generation.store.indexed import append_indexed, write_dictionary
from ctrlsum_plugin.generation.store.kind import MULTITASK
from ctrlsum_plugin.readers.corpus import CorpusFile, read_corpus
from ctrlsum_plugin.storage.chunks import ScannedCorpus, Shard
from ctrlsum_plugin.storage.progress import Counts, Progress
from ctrlsum_plugin.text.sentences import split_sentences
from ctrlsum_plugin.text.tokenizers import train_sentencepiece
from ctrlsum_plugin.text.vocabulary import SPECIALS


def learn_classes(train: CorpusFile, outputs: list[str]) -> dict[str, list[str]]:
    seen: dict[str, set[str]] = {name: set() for name in LABELS}
    for document in read_corpus(train) if LABELS.keys() & outputs else ():
        if not _unusable(document, outputs):
            for name in LABELS.keys() & outputs & document.references.keys():
                seen[name].add(joined(document.references[name]))
    return {name: sorted(labels) for name, labels in seen.items()}


def learn_preprocessor(
    train: CorpusFile, blank: WordPreprocessor, size: int
) -> tuple[WordPreprocessor, list[tuple[str, int]]]:
    """Fill in the tokenizer's model and the words. Also gives the words' counts."""
    if blank.spec.kind == "sentencepiece":
        model = train_sentencepiece(_sentences(train, blank), size)
        blank = replace(blank, spec=replace(blank.spec, sentencepiece_model=model))
    counts: Counter[str] = Counter()
    generated: set[str] = set()
    for document in tqdm(read_corpus(train), "vocabulary", unit="doc", mininterval=2, disable=None):
        if _unusable(document, blank.outputs):
            continue
        tokens = {
            field: blank.tokenizer.tokenize(text)[: blank.limits[field]]
            for field, text in _texts(document, blank.outputs).items()
        }
        source = set(tokens.pop("text"))
        targets = set().union(*tokens.values())
        counts.update(source | targets)
        generated |= targets - source
    # A word of one document that can be copied stays unknown: it is what teaches copying.
    useful = [(word, n) for word, n in counts.items() if n > 1 or word in generated]
    useful = [(word, n) for word, n in useful if word not in SPECIALS]
    kept = sorted(useful, key=lambda item: (-item[1], item[0]))[: size - len(SPECIALS)]
    return replace(blank, words=[word for word, _ in kept]), kept


def prepare_multitask(
    corpora: Mapping[str, ScannedCorpus],
    folder: Path,
    shard: Shard,
    preprocessor: Preprocessor,
    word_counts: list[tuple[str, int]],
) -> dict[str, Counts]:
    """Fill `folder`, and return each split's counts. `word_counts` is empty for a backbone."""
    settings = {key: value for key, value in preprocessor.to_dict().items() if key != "words"}
    dictionary = words_digest([word for word, _ in word_counts])
    options = {
        "--outputs": preprocessor.outputs,
        "length limit": preprocessor.limits,
        # Hashed, since a sentencepiece model is too big to write again after every chunk.
        "tokenizer": words_digest([repr(preprocessor.identity()["tokenizer"])]),
        "vocabulary": dictionary,
    }
    progress = Progress(folder, MULTITASK, corpora, shard, "cpu", options)
    if shard.id == 0:
        write_dictionary(folder / "dict.txt", word_counts)
    for name in corpora:
        for chunk in progress.chunks(name):
            progress.record(name, _write_chunk(chunk, folder, name, preprocessor))
    return progress.finish({"dictionary": dictionary, "codec": settings})


def _write_chunk(
    chunk: Sequence[Document], folder: Path, name: str, preprocessor: Preprocessor
) -> Counts:
    """Training skips what it cannot learn from. Other splits keep every document."""
    lacks = [_unusable(document, preprocessor.outputs) for document in chunk]
    kept = [doc for doc, lack in zip(chunk, lacks, strict=True) if name != "train" or not lack]
    examples = [preprocessor.encode(prose_of(document), document.references) for document in kept]
    append_indexed(folder / f"{name}.text", [example.source for example in examples])
    for field in preprocessor.outputs:
        targets = [example.targets.get(field, [ABSENT]) for example in examples]
        append_indexed(folder / f"{name}.{field}", targets)
    unknown = ({"words": example.unknown} for example in examples)
    for suffix, records in (("jsonl", map(as_record, kept)), ("unknown.jsonl", unknown)):
        with (folder / f"{name}.{suffix}").open("a", encoding="utf-8") as file:
            file.writelines(map(json_line, records))
    present = {
        field: sum(field in doc.references for doc in kept) for field in preprocessor.outputs
    }
    encoded = Counter(field for example in examples for field in example.targets)
    return {
        "kept": len(kept),
        "skipped": Counter(lack for lack in lacks if lack and name == "train"),
        "unlabelled": Counter(lack for lack in lacks if lack and name != "train"),
        "with": present,
        "truncated": Counter(field for example in examples for field in example.truncated),
        **{f"unseen_{label}": present.get(label, 0) - encoded[label] for label in LABELS},
    }


def _texts(document: Document, outputs: list[str]) -> dict[str, str]:
    fields = [name for name in outputs if name in TEXTS and name in document.references]
    references = {name: target_text(document.references[name]) for name in fields}
    return {"text": joined(prose_of(document)), **references}


def _sentences(train: CorpusFile, preprocessor: WordPreprocessor) -> Iterator[str]:
    for document in read_corpus(train):
        for text in _texts(document, preprocessor.outputs).values():
            for sentence in split_sentences(text.lower() if preprocessor.spec.lowercase else text):
                yield " ".join(sentence.split())


def _unusable(document: Document, outputs: list[str]) -> str:
    """Why a document can teach nothing, or the empty string."""
    if not joined(document.text).strip():
        return "no text"
    return "" if document.references.keys() & outputs else "none of the outputs"
