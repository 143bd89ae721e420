"""Rebuild the bundled selector, measure it, and repeat the search behind its design."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from experiment import HERE, MINILM, Experiment, Options, folder_of
from results import run_and_report
from steps import Step

from ctrlsum_plugin.cli.options import positive_int
from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS

_BOTH = {"epochs": 6, "batch_size": 32, "generate_batch_size": 128, "valid_documents": 2_000}
SCALES: dict[str, dict[str, Any]] = {
    "cpu": _BOTH | {"train_documents": 10_200, "test_documents": 2_000},
    "paper": _BOTH,
}
# As in examples/extraction/feature_selector.sh.
RECIPE = (
    "--task conditional_extraction --arch feature_selector --criterion selection_soft_bce "
    "--optimizer adam --lr 2e-3 --weight-decay 0.05 --lr-scheduler fixed --warmup-updates 100 "
    "--force-anneal 3 --lr-shrink 0.5 --best-checkpoint-metric rouge1"
)
_ONE_ORACLE = "--criterion selection_bce --labels"
VARIANTS = {
    "semantic-oracle": f"{_ONE_ORACLE} semantic",
    "rouge-oracle": f"{_ONE_ORACLE} rouge",
    "rouge-oracle-no-features": f"{_ONE_ORACLE} rouge --arch bilstm_selector --ignore-control "
    "--hidden-size 128 --layers 1 --redundancy overlap",
}


class Sample(NamedTuple):
    """A corpus to summarize as users would, and how long its summaries are."""

    name: str
    path: Path
    length: str

    @classmethod
    def parse(cls, text: str) -> "Sample":
        if not (match := re.fullmatch(r"([\w-]+)=(.+):(\d+)(w?)", text)):
            raise argparse.ArgumentTypeError("write it like news=test.jsonl:3, or :200w for words")
        return cls(match[1], Path(match[2]), f"--{'words' if match[4] else 'sentences'}={match[3]}")


class Bundled(Experiment):
    def plan(self) -> None:
        corpora = self.whole_corpus()
        for split in ("train", "valid") if self.args.held_out else ():
            corpora[split] = self.without_twins(split, corpora[split])
        self.news = self.prepare("news", "extractive", corpora, "--encoder", self.args.encoder)
        model = self.selector("recipe", self.news)
        self.test_codes(model)
        command = ["ctrlsum", "export", model.folder / "checkpoint_best.pt", "--overwrite"]
        exported = self.add("export", [*command, self.workdir / "export/model"], [model])
        for sample in self.args.samples:
            self.test_sample(sample, exported)
        self.search(model, corpora)

    def without_twins(self, split: str, corpus: Step) -> Step:
        held_out = self.args.held_out.resolve()
        command = ["python", HERE / "without_twins.py", corpus.output, held_out]
        name = f"corpora/{split}-without-twins"
        return self.add(name, command, [corpus], reads=[held_out], prints="documents.jsonl")

    def test_codes(self, model: Step) -> None:
        data = self.news
        systems = {"LEAD-3": self.lead("test"), "no preference": self.select("any", model)}
        self.evaluate("test", data, systems)
        runs = {code: f"--control {code}" for code in ASPECTS}
        runs |= {f"{c.names}-enforced": f"--control {c.names} --enforce-control" for c in ALL_CODES}
        for name, flags in runs.items():
            name = name.replace(",", "+")
            (picks,) = self.select(name, model, flags)
            self.evaluate(f"codes/{name}", data, {name: [picks]}, "--metrics rouge")
            command = ["python", HERE / "adherence.py", folder_of(data), picks.output]
            self.figures(f"adherence/{name}", [*command, flags.split()[1]], [picks])

    def test_sample(self, sample: Sample, exported: Step) -> None:
        corpus = self.corpus(f"sample-{sample.name}", sample.path, None)
        ours = ["ctrlsum", "summarize", "--model", exported.folder / "model", "--format", "jsonl"]
        systems = {
            "lead": (["python", HERE / "unsupervised.py", "lead"], []),
            "LexRank": (["python", HERE / "unsupervised.py", "lexrank"], []),
            "no preference": (ours, [exported]),
            "importance": ([*ours, "--control", "importance"], [exported]),
        }
        outputs = {
            name: self.add(
                f"outputs/{sample.name}/{name.replace(' ', '-')}",
                [*command, corpus.output, sample.length],
                [corpus, *needs],
                prints="summaries.jsonl",
            )
            for name, (command, needs) in systems.items()
        }
        named = [f"{name}={step.output}" for name, step in outputs.items()]
        command = ["ctrlsum", "evaluate", "--format", "json", "--references", corpus.output, *named]
        self.figures(f"samples/{sample.name}", command, list(outputs.values()))

    def search(self, model: Step, corpora: dict[str, Step]) -> None:
        """Each design against the recipe, on valid. Those that need training get less data."""
        args, valid = self.args, "--gen-subset valid"
        systems = {
            "recipe": self.select("valid/recipe", model, valid),
            "LEAD-3": self.lead("valid"),
        }
        for kind in ("trigram", "none"):
            flags = f"{valid} --redundancy {kind}"
            systems[f"redundancy-{kind}"] = self.select(f"valid/redundancy-{kind}", model, flags)
        few = self.rewritten("few", corpora["train"], f"--documents={args.search_documents}")
        less = self.prepare_beside("few", few, corpora["valid"])
        models = {"less-data": self.selector("less-data", less)}
        models |= {name: self.selector(name, less, flags) for name, flags in VARIANTS.items()}
        if args.raw_train:
            raw = self.corpus("raw", args.raw_train, args.search_documents // 2)
            both = self.add(
                "corpora/both", ["cat", few.output, raw.output], [few, raw], prints="all"
            )
            mixed = self.prepare_beside("both", both, corpora["valid"])
            models["less-data-and-raw-text"] = self.selector("less-data-and-raw-text", mixed)
        systems |= {name: self.select(f"valid/{name}", models[name], valid) for name in models}
        self.evaluate("search", self.news, systems, "--split valid --metrics rouge")

    def rewritten(self, name: str, corpus: Step, flag: str) -> Step:
        command = ["python", HERE / "subset.py", corpus.output, flag]
        return self.add(f"corpora/{name}", command, [corpus], prints="documents.jsonl")

    def prepare_beside(self, name: str, train: Step, valid: Step) -> Step:
        corpora = {"train": train, "valid": valid}
        return self.prepare(name, "extractive", corpora, "--encoder", self.args.encoder)

    def selector(self, name: str, data: Step, flags: str = "") -> Step:
        args = self.args
        sizes = f"--batch-size {args.batch_size} --batch-size-valid {args.generate_batch_size}"
        flags = f"{RECIPE} {sizes} --max-epoch {args.epochs} {flags} {args.train_flags}"
        return self.train(name, data, flags)

    def select(self, name: str, model: Step, flags: str = "") -> list[Step]:
        flags = f"--task conditional_extraction {flags}"
        return [self.generate(name, self.news, model, "best", flags)]

    def lead(self, split: str) -> list[Step]:
        command = ["python", HERE / "baselines.py", "lead", folder_of(self.news), 3, split]
        return [self.add(f"outputs/lead-{split}", command, [self.news], prints="picks.jsonl")]


def main(argv: Sequence[str] | None = None) -> None:
    options = Options(__doc__, SCALES)
    add = options.add_argument
    add("--encoder", default=MINILM, help="default: %(default)s")
    add("--held-out", type=Path, metavar="FILE", help="its twins are left out of train and valid")
    add("--raw-train", type=Path, metavar="FILE", help="raw, cased text for the search to add")
    add("--search-documents", type=positive_int, default=10_000, metavar="N", help="default: 10000")
    add(
        "--samples",
        type=Sample.parse,
        nargs="+",
        default=[],
        metavar="NAME=FILE:LENGTH",
        help="corpora to summarize beside the lead and LexRank, in 3 sentences or 200w words",
    )
    args = options.read(argv)
    experiment = Bundled(args)
    experiment.plan()
    args.samples = [f"{sample.name} {sample.length}" for sample in args.samples]
    run_and_report(experiment, "bundled")


if __name__ == "__main__":
    with exit_cleanly("bundled.py"):
        main()
