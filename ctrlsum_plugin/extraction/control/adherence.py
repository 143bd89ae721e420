"""Whether a selector follows its code when nothing is enforced."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ctrlsum_plugin.extraction.codes import ASPECTS, Code, code_of
from ctrlsum_plugin.extraction.request import Request
from ctrlsum_plugin.extraction.selection import extract
from ctrlsum_plugin.extraction.store import EncodedDocument


def adherence(
    network: Any, documents: Sequence[EncodedDocument], request: Request, added: Sequence[str]
) -> dict[str, list[float]]:
    """For each document, 100 if its summary meets a sub-aspect and 0 if not: as `NAME_on` with
    that bit alone on, and as `NAME_off` with every bit off. A network that ignores its code has
    the two equal."""

    def met_under(code: Code) -> list[list[str]]:
        extracts = extract(network, documents, replace(request, control=code, enforce=False))
        return [
            code_of(document.membership(request.sentences)[found.indices], added).turned_on
            for document, found in zip(documents, extracts, strict=True)
        ]

    scores, off = {}, met_under(Code())
    for name in (*ASPECTS, *added):
        scores[f"{name}_on"] = [100.0 * (name in met) for met in met_under(Code.of([name], added))]
        scores[f"{name}_off"] = [100.0 * (name in met) for met in off]
    return scores
