"""Print a table of a selector's figures on a corpus.

It picks with the functions that `ctrlsum summarize` calls, but encodes the corpus once for all
systems and codes, and only if one of them needs vectors.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, islice
from pathlib import Path
from typing import Any

import numpy as np
from yardsticks import Ranking, lead, lexrank, picks_by, with_interval

import ctrlsum_plugin
from ctrlsum_plugin.core.document import Passage
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.extraction.choosing import extract
from ctrlsum_plugin.extraction.codes import ALL_CODES, Code, code_of
from ctrlsum_plugin.extraction.preparation.encoding import encode_documents
from ctrlsum_plugin.extraction.preparation.unencoded import NoEncoder
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.judging import TermJudge
from ctrlsum_plugin.inference.model_folder import folder_named
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.words import count_words

System = Callable[[EncodedDocument, Request], list[int]]
Examples = list[tuple[EncodedDocument, Passage]]


def by_model(network: Any, document: EncodedDocument, request: Request) -> list[int]:
    return extract(network, [document], request)[0].indices


def by_ranking(rank: Ranking, document: EncodedDocument, request: Request) -> list[int]:
    return picks_by(rank, document.sentences, request)


def run(system: System, examples: Examples, request: Request) -> tuple[list[list[int]], np.ndarray]:
    """Each document's picks, and ROUGE [documents, 3]."""
    picks = [system(document, request) for document, _ in examples]
    scores = [
        rouge([document.sentences[i] for i in picked], reference)
        for picked, (document, reference) in zip(picks, examples, strict=True)
    ]
    return picks, np.array(scores)


def mean(values: np.ndarray) -> str:
    return with_interval(np.stack([values, np.ones(len(values))], axis=1), digits=2)


def print_row(*cells: str, is_header: bool = False) -> None:
    print(f"| {' | '.join(cells)} |" + is_header * f"\n{'|---' * len(cells)}|", flush=True)


def print_systems(systems: dict[str, System], examples: Examples, request: Request) -> None:
    """A margin's interval is paired: it draws the same documents for both systems."""
    columns = "R-1", "R-2", "R-L", "R-1 behind the last row", "Words", "In the first quarter, %"
    print_row("System", *columns, is_header=True)
    results = {name: run(system, examples, request) for name, system in systems.items()}
    *_, (_, last) = results.values()
    for name, (picks, scores) in results.items():
        both = [(picked, item.sentences) for picked, (item, _) in zip(picks, examples, strict=True)]
        words = np.mean([sum(count_words(text[i]) for i in picked) for picked, text in both])
        early = [
            (100 * sum(4 * i < len(text) for i in picked), len(picked)) for picked, text in both
        ]
        margin = "" if scores is last else mean(last[:, 0] - scores[:, 0])
        others = (f"{value:.2f}" for value in scores.mean(axis=0)[1:])
        early_share = with_interval(np.array(early), digits=0)
        print_row(name, mean(scores[:, 0]), *others, margin, f"{words:.0f}", early_share)


def meets(members: np.ndarray, code: Code) -> bool:
    found = code_of(members)
    return found == code if code == Code() else found.number & code.number == code.number


def is_possible(members: np.ndarray, code: Code) -> bool:
    """By trying every mix of the document's kinds of sentence, with none of the search's code."""
    kinds = Counter(map(tuple, members.tolist()))
    mixes = combinations_with_replacement(kinds, min(3, len(members)))
    return any(Counter(mix) <= kinds and meets(np.array(mix), code) for mix in mixes)


def print_codes(system: System, examples: Examples) -> None:
    columns = "R-1", "Meets it, %", "Enforced: R-1", "Enforced: meets it, %"
    print_row("Control", *columns, "Articles that allow it, %", is_header=True)
    members = [document.membership(3) for document, _ in examples]
    for code in ALL_CODES:
        possible, cells = [i for i, own in enumerate(members) if is_possible(own, code)], []
        for enforce in (False, True):
            picks, scores = run(system, examples, Request(code, enforce=enforce))
            met = np.mean([meets(members[i][picks[i]], code) for i in possible])
            cells += [f"{scores[:, 0].mean():.2f}", f"{100 * met:.1f}"]
        print_row(f"`{code.names}`", *cells, f"{100 * len(possible) / len(examples):.1f}")


def read_examples(path: Path, count: int | None, encoder: Any) -> Examples:
    documents = list(islice(read_corpus(path), count))
    encoded = encode_documents((replace(item, references={}) for item in documents), encoder)
    references = (item.references["summary"] for item in documents)
    return [(item, wanted) for (_, item), wanted in zip(encoded, references, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("systems", "codes"))
    parser.add_argument("corpus", type=Path)
    parser.add_argument("models", nargs="+", help="model folders, of one encoder")
    parser.add_argument("--documents", type=int, help="only the first so many")
    parser.add_argument("--sentences", type=int, default=3, help="of a summary (default: 3)")
    parser.add_argument("--words", type=int, help="of a summary, in place of --sentences")
    args = parser.parse_args()
    loaded: dict[str, Any] = {
        folder: ctrlsum_plugin.load(folder_named(folder), precision="int8")
        for folder in args.models
    }
    by_words = all(isinstance(model._network, TermJudge) for model in loaded.values())
    plain = by_words and args.table == "systems"
    encoder = NoEncoder() if plain else loaded[args.models[0]]._encoder
    examples = read_examples(args.corpus, args.documents, encoder)
    models = {f"`{name}`": partial(by_model, model._network) for name, model in loaded.items()}
    if args.table == "codes":
        for model in models.values():
            print_codes(model, examples)
    else:
        rankings: dict[str, Ranking] = {"The lead": lead, "LexRank": lexrank}
        others = {name: partial(by_ranking, rank) for name, rank in rankings.items()}
        print_systems({**others, **models}, examples, Request(None, args.sentences, args.words))


if __name__ == "__main__":
    main()
