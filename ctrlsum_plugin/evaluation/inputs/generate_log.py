"""Outputs from what `fairseq-generate` prints."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS, TEXTS
from ctrlsum_plugin.evaluation.inputs.outputs import Output
from ctrlsum_plugin.evaluation.inputs.picks import find_picks, running_text
from ctrlsum_plugin.evaluation.inputs.references import PreparedSplit
from ctrlsum_plugin.text.sentences import split_document, split_sentences

_SAMPLE_LINE = re.compile(r"([STD])-(\d{1,18})(?:\t|$)(.*)")
_LAST_LINE = re.compile(r"Generate (\S+) with beam=")
_WRONG_FOLDER = "pass the --data and --split that the log was generated from"


class LogLine(NamedTuple):
    text: str
    place: str


@dataclass
class GenerateLog:
    path: Path
    split: str | None = None
    targets: dict[int, LogLine] = field(default_factory=dict)
    hypotheses: dict[int, LogLine] = field(default_factory=dict)


def parse_log(path: Path, lines: Iterable[tuple[int, str]]) -> GenerateLog:
    log = GenerateLog(path)
    open_sample = None
    for number, line in lines:
        if last := _LAST_LINE.match(line):
            log.split = last[1]
        if not (match := _SAMPLE_LINE.match(line)):
            continue
        kind, sample, text, place = match[1], int(match[2]), match[3], f"{path}:{number}"
        # Under --nbest a sample has several D- lines in a row, the best first.
        if sample in log.hypotheses and (kind != "D" or sample != open_sample):
            raise InputError(
                f"{place}: sample {sample} is repeated (first at {log.hypotheses[sample].place}); "
                "keep one run in a log"
            )
        open_sample = sample
        if kind == "T":
            log.targets[sample] = LogLine(text, place)
        elif kind == "D":
            log.hypotheses.setdefault(sample, LogLine(text.partition("\t")[2], place))
    return log


def log_outputs(log: GenerateLog, split: PreparedSplit | None, name: str | None) -> list[Output]:
    """Give each D- line the id, and for a selector the sentences, of its document."""
    if split is None:
        raise InputError(
            f"{log.path}: a fairseq-generate log has no ids; pass its folder as --data"
        )
    for sample, line in (log.targets | log.hypotheses).items():
        if sample >= len(split.documents):
            raise InputError(
                f"{line.place}: sample {sample} is past the {len(split.documents)} documents of "
                f"{split.path}; {_WRONG_FOLDER}"
            )
    if split.is_extractive and name not in (None, "summary"):
        raise InputError(f"{split.folder}: a selector writes only a summary; leave out --field")
    name = name or _infer_field(log, split)
    return [_output(line, split, sample, name) for sample, line in log.hypotheses.items()]


def _infer_field(log: GenerateLog, split: PreparedSplit) -> str:
    """The field whose references the T- lines show."""
    candidates = ["summary"] if split.is_extractive else list(OUTPUT_FIELDS)
    for sample, line in log.targets.items():
        references, target = split.documents[sample].references, running_text(line.text)
        candidates = [
            name for name in candidates if running_text(references.get(name, "")) == target
        ]
        if not candidates:
            raise InputError(
                f"{line.place}: T-{sample} is not the reference at "
                f"{split.documents[sample].place}; {_WRONG_FOLDER}"
            )
    if len(candidates) > 1:
        raise InputError(
            f"{log.path}: its T- lines do not tell which output it holds; name it with --field"
        )
    return candidates[0]


def _output(line: LogLine, split: PreparedSplit, sample: int, name: str) -> Output:
    document = split.documents[sample]
    if not split.is_extractive:
        is_split = name in TEXTS and TEXTS[name].in_sentences
        value = split_sentences(line.text) if is_split else line.text.strip()
        return Output(document.id, {name: value}, None, line.place)
    sentences = split_document(document).sentences
    picks = find_picks(line.text, sentences)
    if picks is None:
        raise InputError(
            f"{line.place}: D-{sample} is not made of the sentences at {document.place}; "
            + _WRONG_FOLDER
        )
    return Output(document.id, {name: [sentences[index] for index in picks]}, picks, line.place)
