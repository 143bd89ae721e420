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
from comparison import Ranking, lead, lexrank, picks_by, with_interval

import ctrlsum_plugin
from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.evaluation.metrics.rouge import rouge
from ctrlsum_plugin.extraction.codes import ALL_CODES, Code, code_of
from ctrlsum_plugin.extraction.preparation.encoding import encode_documents
from ctrlsum_plugin.extraction.preparation.unencoded import NoEncoder
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import extract
from ctrlsum_plugin.extraction.store import EncodedDocument
from ctrlsum_plugin.extraction.terms.scorer import TermScorer
from ctrlsum_plugin.readers.corpus import read_corpus
from ctrlsum_plugin.text.words import count_words, words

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


def mean(values: np.ndarray, digits: int = 2) -> str:
    return with_interval(np.stack([values, np.ones(len(values))], axis=1), digits)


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
        length = np.mean([sum(count_words(text[i]) for i in picked) for picked, text in both])
        early = [
            (100 * sum(4 * i < len(text) for i in picked), len(picked)) for picked, text in both
        ]
        margin = "" if scores is last else mean(last[:, 0] - scores[:, 0])
        others = (f"{value:.2f}" for value in scores.mean(axis=0)[1:])
        early_share = with_interval(np.array(early), digits=0)
        print_row(name, mean(scores[:, 0]), *others, margin, f"{length:.0f}", early_share)


def meets(members: np.ndarray, code: Code) -> bool:
    found = code_of(members)
    return found == code if code == Code() else found.number & code.number == code.number


def is_possible(members: np.ndarray, code: Code) -> bool:
    """By trying every mix of the document's kinds of sentence, with none of the search's code."""
    kinds = Counter(map(tuple, members.tolist()))
    mixes = combinations_with_replacement(kinds, min(3, len(members)))
    return any(Counter(mix) <= kinds and meets(np.array(mix), code) for mix in mixes)


def print_codes(system: System, examples: Examples, exact: Examples) -> None:
    """`exact` has the vectors in fp32. They judge the summaries, and did not help to pick them."""
    columns = "R-1", "Meets it, %", "By int8, %", "Unenforced: R-1", "Unenforced: meets it, %"
    print_row("Control", *columns, "Articles that allow it, %", is_header=True)
    judges = [[document.membership(3) for document, _ in own] for own in (exact, examples)]
    for code in ALL_CODES:
        allowing = [[i for i, own in enumerate(j) if is_possible(own, code)] for j in judges]
        cells = []
        for enforce, count in ((True, 2), (False, 1)):
            picks, scores = run(system, examples, Request(code, enforce=enforce))
            cells.append(f"{scores[:, 0].mean():.1f}")
            for members, possible in zip(judges[:count], allowing, strict=False):
                met = np.mean([meets(members[i][picks[i]], code) for i in possible])
                cells.append(f"{100 * met:.1f}")
        print_row(f"`{code.names}`", *cells, f"{100 * len(allowing[0]) / len(examples):.0f}")


def print_margins(model: Any, corpora: list[Path], count: int | None) -> None:
    """Unstemmed R-1 at the references' median length, beside exactly that many first words."""
    columns = "Documents", "Words", "The first words", "Ours", "Margin"
    print_row("Corpus", *columns, is_header=True)
    for path in corpora:
        documents = list(islice(read_corpus(path), count))
        references = [joined(item.references["summary"]) for item in documents]
        length = int(np.median(list(map(count_words, references))))
        leads = [" ".join(joined(item.text).split()[:length]) for item in documents]
        summaries = [summary.text for summary in model.summarize(documents, words=length)]
        theirs, ours = (np.array(list(map(rouge_1, own, references))) for own in (leads, summaries))
        scores = f"{theirs.mean():.1f}", f"{ours.mean():.1f}", mean(ours - theirs, digits=1)
        print_row(f"`{path.parent.name}`", str(len(documents)), str(length), *scores)


def rouge_1(summary: str, reference: str) -> float:
    ours, theirs = Counter(words(summary)), Counter(words(reference))
    return 200 * (ours & theirs).total() / (ours.total() + theirs.total())


def read_examples(path: Path, count: int | None, encoder: Any) -> Examples:
    documents = list(islice(read_corpus(path), count))
    encoded = encode_documents((replace(item, references={}) for item in documents), encoder)
    references = (item.references["summary"] for item in documents)
    return [(item, wanted) for (_, item), wanted in zip(encoded, references, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("systems", "codes", "margins"))
    parser.add_argument("corpora", type=Path, nargs="+", help="only margins takes several")
    parser.add_argument("--models", nargs="+", default=["selector"], help="folders, of one encoder")
    parser.add_argument("--documents", type=int, help="only the first so many")
    parser.add_argument("--sentences", type=int, default=3, help="of a summary (default: 3)")
    parser.add_argument("--words", type=int, help="of a summary, in place of --sentences")
    parser.add_argument("--no-lexrank", action="store_true", help="which takes most of the time")
    args = parser.parse_args()
    loaded: dict[str, Any] = {
        name: ctrlsum_plugin.load(name, precision="int8") for name in args.models
    }
    first = loaded[args.models[0]]
    if args.table == "margins":
        return print_margins(first, args.corpora, args.documents)
    read = partial(read_examples, args.corpora[0], args.documents)
    models = {f"`{name}`": partial(by_model, model._network) for name, model in loaded.items()}
    if args.table == "codes":
        exact: Any = ctrlsum_plugin.load(args.models[0], precision="fp32")
        return print_codes(
            models[f"`{args.models[0]}`"], read(first._encoder), read(exact._encoder)
        )
    by_words = all(isinstance(model._network, TermScorer) for model in loaded.values())
    rankings: dict[str, Ranking] = {"The lead": lead} | (
        {} if args.no_lexrank else {"LexRank": lexrank}
    )
    others = {name: partial(by_ranking, rank) for name, rank in rankings.items()}
    examples = read(NoEncoder() if by_words else first._encoder)
    return print_systems({**others, **models}, examples, Request(None, args.sentences, args.words))


if __name__ == "__main__":
    main()
