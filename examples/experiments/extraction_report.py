"""The tables and plots of extraction.py."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import plots
from tables import score_section, section, under

from ctrlsum_plugin.extraction.codes import ASPECTS

Figures = dict[str, Any]
ROUGE = {f"R-{n}": ("summary", f"rouge{n}") for n in "12L"}
QUALITY = ROUGE | {"words": ("summary", "words"), "depth, %": ("selection", "mean_depth")}
ADHERENCE = {aspect: ("selection", f"adherence_{aspect}") for aspect in ASPECTS}
SHARES = {aspect: ("selection", f"share_{aspect}") for aspect in ASPECTS}
_CORPORA = {"news": "News", "shuffled": "Shuffled sentences", "meetings": "Meetings"}
_FIRST_ROW = "p is against the first row. A sub-aspect's column is the adherence to it."
_ROW_ABOVE = "p is against the row above. A sub-aspect's column is the adherence to it."
_CORPUS_NOTE = "p is against the lead. The selectors were trained on news in its own order."
_ADHERENCE_NOTE = "The % of summaries that meet each bit. Chance is that of uniformly random picks."


def parts(results: dict[str, Any], folder: Path) -> Iterator[str]:
    figures = results["figures"]
    corpora = [name for name in _CORPORA if name in figures]
    for name in corpora:
        yield score_section(f"{_CORPORA[name]}: ROUGE", _CORPUS_NOTE, figures[name], QUALITY)
        systems = _without_tests(figures[name]) | _chance(figures, name)
        yield score_section(f"{_CORPORA[name]}: adherence", _ADHERENCE_NOTE, systems, ADHERENCE)
        if name == "news":
            yield from _news(figures, systems, folder)
    if corpora:
        yield from _transfer(figures, corpora, folder)
    yield from _autoencoders(results)
    yield from _relabelling(
        figures, min([1e-3, *results["settings"]["autoencoder_decays"]]), folder
    )
    yield from _encoders(figures, results["settings"])


def _without_tests(systems: Figures) -> Figures:
    return {name: {"selection": s["selection"] | {"p_values": {}}} for name, s in systems.items()}


def _chance(figures: Figures, corpus: str) -> Figures:
    rates = figures.get(f"{corpus}-chance")
    return {"chance": {"selection": rates}} if rates else {}


def _news(figures: Figures, systems: Figures, folder: Path) -> Iterator[str]:
    note = "The % of picked sentences that belong to each sub-aspect."
    yield score_section("News: sub-aspect shares", note, systems, SHARES)
    for baseline, columns in (("no-code", ROUGE | ADHERENCE), ("random", ADHERENCE)):
        tested = figures.get(f"news-against-{baseline}", {})
        yield score_section(f"News: each code against {baseline}", _FIRST_ROW, tested, columns)
    picks = {name: scores["selection"] for name, scores in systems.items() if name != "random"}
    for measure, unit in (("adherence", "% of summaries"), ("share", "% of picked sentences")):
        series = {a: [row.get(f"{measure}_{a}", 0) for row in picks.values()] for a in ASPECTS}
        title = f"Sub-aspect {measure} on news"
        yield plots.bars(folder / f"{measure}.png", title, unit, list(picks), series)
    tenths = {name: row["by_tenth"] for name, row in picks.items() if "by_tenth" in row}
    title = "Where the picks fall, on news"
    yield plots.histograms(folder / "positions.png", title, "tenth of the document", tenths)


def _transfer(figures: Figures, corpora: list[str], folder: Path) -> Iterator[str]:
    rouge1 = {
        corpus: {
            "lead" if name.startswith("LEAD") else name: scores["summary"]["rouge1"]
            for name, scores in figures[corpus].items()
        }
        for corpus in corpora
    }
    if {"news", "shuffled"} <= rouge1.keys():
        pairs = ((name, news, rouge1["shuffled"][name]) for name, news in rouge1["news"].items())
        rows = ([name, f"{a:.2f}", f"{b:.2f}", f"{b - a:+.2f}"] for name, a, b in pairs)
        yield section("What shuffling costs", "ROUGE-1.", ["system", *corpora[:2], "change"], rows)
    series = {corpus: list(scores.values()) for corpus, scores in rouge1.items()}
    names = list(rouge1[corpora[0]])
    yield plots.bars(folder / "rouge.png", "Each system on each corpus", "ROUGE-1", names, series)


def _autoencoders(results: dict[str, Any]) -> Iterator[str]:
    rows = []
    for name, probe in under(results["figures"], "probe/").items():
        decay, weight = name.removeprefix("decay-").split("-adversary-")
        last = results["training"][f"autoencoder-{name}"][-1]
        rows.append(
            [
                f"{decay} ({_footing(float(decay))})",
                weight,
                *(last.get(f"valid_{part}_loss", "") for part in ("decoder", "adversary")),
                f"{probe['latent_deviation']:.2g}",
                f"{probe['probe_r2']:.4f}",
            ]
        )
    note = (
        "On valid. The probe is a fresh linear map from the latent to the sentence's vector, so a "
        "working adversary lowers its R². A deviation near 0 means one latent for every sentence."
    )
    header = ["weight decay", "adversary weight", "decoder MSE", "adversary MSE"]
    yield section("Autoencoder", note, [*header, "latent's deviation", "probe R²"], rows)


def _footing(decay: float) -> str:
    return "the paper's" if decay == 1e-3 else "a departure"


def _relabelling(figures: Figures, decay: float, folder: Path) -> Iterator[str]:
    if not (relabel := figures.get("relabel")):
        return
    note = (
        "Training documents by [importance, diversity, position]. The autoencoder has the "
        f"adversary, and a weight decay of {decay:g} ({_footing(decay)})."
    )
    rows = ([bits, count, relabel["after"][bits]] for bits, count in relabel["before"].items())
    yield section("Relabelling: codes", note, ["code", "before", "after"], rows)
    clusters = relabel["clusters"]
    members = ([number, *counts.values()] for number, counts in enumerate(clusters))
    yield section("Relabelling: clusters", "", ["cluster", *clusters[0]], members)
    if sample := figures.get("clusters"):
        points, labels = np.array([sample["x"], sample["y"]]).T, np.array(sample["cluster"])
        series = {
            f"{number}: {max(ASPECTS, key=counts.get)}": points[labels == number]
            for number, counts in enumerate(clusters)
        }
        title = "Oracle sentences' latents, by cluster and its dominant sub-aspect"
        axes = ("first principal axis", "second principal axis")
        yield plots.scatter(folder / "clusters.png", title, axes, series, size=8)
    systems = {
        f"{code}: {labelling}": scores
        for code, pair in under(figures, "relabelled/").items()
        for labelling, scores in pair.items()
    }
    yield score_section("Relabelling: selectors", _ROW_ABOVE, systems, ROUGE | ADHERENCE)


def _encoders(figures: Figures, settings: dict[str, Any]) -> Iterator[str]:
    systems = {}
    for code, pair in under(figures, "encoders/").items():
        for role, scores in pair.items():
            own = _without_tests(figures.get(role, {})).get(code.replace("+", ","), {})
            systems[f"{code}: {role.replace('_', ' ')}"] = scores | own
    note = (
        f"The encoder is {settings['encoder']}, and the second {settings['second_encoder']}. Each "
        f"has its own oracle and sub-aspects. {_ROW_ABOVE}"
    )
    yield score_section("Two encoders, on a subset", note, systems, ROUGE | ADHERENCE)
