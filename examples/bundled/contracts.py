"""Contracts put together from model-written clauses, since no open corpus has their summaries.

Each teaches one thing: a summary gives what is agreed, not the definitions or the standard terms.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import yaml

_PARTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def notices(random: Random, count: int) -> list[str]:
    """Such as stand before the first clause, or on the first page of a manual."""
    return [
        text.format(D="DOCUMENT", T="PRODUCT") for text in random.sample(_PARTS["notices"], count)
    ]


def definitions_of(random: Random, terms: list[str]) -> list[str]:
    """Definitions of four of another document's terms."""
    names = dict(zip("DABT", random.choices(terms, k=4), strict=True))
    return [text.format(**names) for text in random.sample(_PARTS["definitions"], 10)]


def contract(random: Random, padding: Sequence[str] = ()) -> dict[str, Any]:
    """`padding` is other prose, which makes the standard clauses long and varied."""
    kind = random.choice(
        _PARTS["kinds"][:3] if padding and random.random() < 0.4 else _PARTS["kinds"]
    )
    title, *names = kind["names"]
    definitions = random.sample(_PARTS["definitions"], random.choice([0, 5, 10, 15]))
    if random.random() < 0.3:
        definitions = [f"1.{number}. {text}" for number, text in enumerate(definitions, 1)]
    clauses = random.sample(_PARTS["standard"], random.randint(14, 20))
    clauses[:0] = kind["clauses"]
    if definitions:
        is_preamble = kind["clauses"][0].startswith(("Preamble", "Statement"))
        clauses.insert(is_preamble, "Definitions|" + "\n\n".join(definitions))
    paragraphs, sections = notices(random, random.choice([0, 0, 1, 3])), []
    has_headings = random.random() < 0.8
    for number, clause in enumerate(clauses, 1):
        heading, text = clause.format(**dict(zip("DABT", names, strict=True))).split("|")
        sections.append([len(paragraphs), f"{number}. {heading}" if has_headings else f"{number}."])
        paragraphs += text.split("\n\n")
        if padding and clause in _PARTS["standard"]:
            paragraphs += random.sample(padding, random.randint(0, 2))
    agreed = [clause.split("|")[1].split(". ")[0] + "." for clause in kind["clauses"]]
    summary = " ".join(agreed).format(**dict(zip("DABT", names, strict=True)))
    text = "\n\n".join(paragraphs)
    return {"text": text, "sections": sections, "summary": summary, "headline": title}
