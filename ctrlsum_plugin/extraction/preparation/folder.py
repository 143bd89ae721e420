"""Write the selector's prepared folder."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from ctrlsum_plugin.backends.encoder import SentenceEncoder
from ctrlsum_plugin.core.document import Document, as_record, as_sentences, joined
from ctrlsum_plugin.extraction.codes import ALL_CODES
from ctrlsum_plugin.extraction.folder_kinds import EXTRACTIVE
from ctrlsum_plugin.extraction.preparation.encoding import EncodedChunk, encode_chunks
from ctrlsum_plugin.extraction.preparation.workers import annotator
from ctrlsum_plugin.extraction.store import write_split
from ctrlsum_plugin.storage.chunks import ScannedCorpus, Shard
from ctrlsum_plugin.storage.progress import Counts, Progress


def prepare_extractive(
    corpora: Mapping[str, ScannedCorpus],
    folder: Path,
    shard: Shard,
    encoder: SentenceEncoder,
    oracle: str,
    workers: int,
) -> dict[str, Counts]:
    """Fill `folder`, and return each split's counts."""
    options = {
        "--encoder": [encoder.name, encoder.fingerprint, *encoder.pooling.to_manifest().values()],
        "--precision": encoder.precision,
        "--oracle": oracle,
    }
    progress = Progress(folder, EXTRACTIVE, corpora, shard, encoder.device, options)
    with annotator(workers) as annotate_all:
        for name in corpora:
            for chunk in encode_chunks(progress.chunks(name), encoder, annotate_all):
                progress.record(name, _write_chunk(chunk, folder, name, oracle))
    return progress.finish({**encoder.identity(), "oracle": oracle})


def _write_chunk(chunk: EncodedChunk, folder: Path, name: str, oracle: str) -> Counts:
    """Training skips what it cannot learn from. Other splits keep every document."""
    counts = dict.fromkeys(("kept", "sentences", "with_reference"), 0)
    codes = dict.fromkeys((code.bits for code in ALL_CODES), 0)
    skipped: Counter[str] = Counter()
    unlabelled: Counter[str] = Counter()
    with write_split(folder, name) as writer:
        for item, encoded in chunk:
            lack = _unusable(item.document)
            if not lack and not encoded.rows[oracle].any():
                lack = "no sentence matches the summary"
            # With no summary, a document can still teach what a caption is.
            if lack and name == "train" and not encoded.layout.captions:
                skipped[lack] += 1
                continue
            if lack:
                unlabelled[lack] += 1
            else:
                codes[encoded.oracle_code(oracle).bits] += 1
            record = as_record(as_sentences(item.document, item.spans))
            writer.add(record, encoded)
            counts["kept"] += 1
            counts["sentences"] += len(encoded)
            counts["with_reference"] += bool(item.reference)
    return {**counts, "skipped": skipped, "unlabelled": unlabelled, "codes": codes}


def _unusable(document: Document) -> str:
    """Why a document can have no labels, or the empty string."""
    if not joined(document.text).strip():
        return "no text"
    return "" if "summary" in document.references else "no summary"
