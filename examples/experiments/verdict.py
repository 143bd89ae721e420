"""Print agreement.mk's reports as one Markdown table. Bold: p < 0.05 against the row's baseline."""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

COLUMNS = {
    "Headline R-1": ("headline", "rouge1"),
    "Summary R-1": ("summary", "rouge1"),
    "Headline's support": ("support", "headline_support"),
    "Summary's support": ("support", "summary_support"),
    "Agreement": ("support", "agreement"),
    "Headline in summary": ("consistency_proxies", "headline_in_summary"),
}


def cell(section: Mapping[str, Any], name: str) -> str:
    low, high = section["intervals"][name]
    figure = f"{section[name]:.1f}"
    is_significant = section.get("p_values", {}).get(name, 1) < 0.05
    return f"{f'**{figure}**' if is_significant else figure} ±{(high - low) / 2:.1f}"


def rows(reports: Sequence[Path]) -> Iterator[list[str]]:
    """Each report is GENERATOR/SEED.json, from `ctrlsum evaluate`."""
    yield ["Generator, seed", "Method", *COLUMNS]
    yield ["---"] * (2 + len(COLUMNS))
    for report in reports:
        for number, (method, scores) in enumerate(json.loads(report.read_bytes()).items()):
            run = "" if number else f"{report.parent.name}, {report.stem}"
            yield [run, method, *(cell(scores[part], name) for part, name in COLUMNS.values())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs="+")
    for row in rows(parser.parse_args().reports):
        print("|", " | ".join(row), "|")
