"""The minutes of an hour's meeting."""

import json
import re
from collections.abc import Iterator
from itertools import cycle

from benchmarks.bench import RECIPES, Bench, Rows

_WORDS_A_MINUTE, _SPEAKERS = 160, ("Ann", "Bo", "Cy", "Dee", "Eli")


def minutes(bench: Bench) -> Rows:
    """Whole processes, on the model-written conversations, one after another."""
    length = max(1, min(60, bench.articles // 5))
    (bench.workdir / "meeting.vtt").write_text("".join(_cues(60 * length)), encoding="utf-8")
    (run,) = bench.medians("ctrlsum summarize meeting.vtt --minutes --cpu --format jsonl")
    (record,) = (json.loads(line) for _, line in run.lines if line.startswith("{"))
    size = {"minutes": length, "words": length * _WORDS_A_MINUTE, "topics": len(record["topics"])}
    yield size | run.columns()


def _cues(seconds: int) -> Iterator[str]:
    written = (RECIPES / "minutes/written/train.txt").read_text(encoding="utf-8")
    turns = re.findall(r"(?m)^[^#:\n]+: (.*)", re.sub(r" \[[^]]*\]", "", written))
    yield "WEBVTT\n"
    start = 0.0
    for speaker, said in zip(cycle(_SPEAKERS), cycle(turns)):
        if (end := start + 60 * len(said.split()) / _WORDS_A_MINUTE) > seconds:
            return
        yield f"\n{_clock(start)} --> {_clock(end)}\n<v {speaker}>{said}\n"
        start = end


def _clock(seconds: float) -> str:
    return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{int(seconds % 60):02}.000"
