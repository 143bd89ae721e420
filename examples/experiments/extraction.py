"""The experiments of Liu, Shi and Chen (2020): sentence selection under control codes."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from experiment import BERT, HERE, MINILM, Experiment, Options, folder_of
from results import run_and_report
from steps import Step

from ctrlsum_plugin.cli.options import positive_int
from ctrlsum_plugin.core.document import SPLITS
from ctrlsum_plugin.core.errors import InputError, exit_cleanly
from ctrlsum_plugin.extraction.codes import ALL_CODES, ASPECTS, parse_control

_BOTH = {"batch_size": 64, "generate_batch_size": 128, "autoencoder_epochs": 5}
SCALES: dict[str, dict[str, Any]] = {
    "cpu": _BOTH
    | {"train_documents": 10_200, "valid_documents": 1_500, "test_documents": 2_000}
    | {"epochs": 10, "encoder": MINILM, "second_encoder": BERT},
    "paper": _BOTH | {"epochs": 20, "encoder": BERT, "second_encoder": MINILM},
}
SELECTOR = (
    "--task conditional_extraction --arch bilstm_selector --criterion selection_bce "
    "--optimizer adam_l2 --lr 3e-4 --weight-decay 1e-4"
)
AUTOENCODER = (
    "--task subaspect_autoencoding --arch adversarial_autoencoder --criterion adversarial_mse "
    "--optimizer adam_l2 --lr 1e-3"
)
PAPER_DECAY, PAPER_ADVERSARY = 1e-3, 0.2
NEWS_SENTENCES = 3
Systems = dict[str, list[Step]]


class Extraction(Experiment):
    def plan(self) -> None:
        """The longest chain, through the autoencoder, comes first."""
        self.codes = self._chosen_codes()
        news = self.prepare_with("news", self.whole_corpus(), self.args.encoder)
        relabelled = self.selector("relabelled", news, "--labels relabelled", self.relabel(news))
        self.coded = self.selector("codes", news)
        self.uncoded = self.selector("no-code", news, "--ignore-control")

        systems = self.compare_codes("news", news, NEWS_SENTENCES)
        coded = {code: systems[code] for code in self.codes}
        self.evaluate("news-against-no-code", news, {"no code": systems["no code"], **coded})
        self.evaluate("news-against-random", news, {"random": systems["random"], **coded})
        for code in self.codes:
            again = self.select("relabelled", news, relabelled, code)
            pair = {"original": systems[code], "relabelled": again}
            self.evaluate(f"relabelled/{_slug(code)}", news, pair)

        test, documents = self.corpus_file("test"), self.args.test_documents
        corpora = {"shuffled": self.corpus("shuffled", test, documents, "--shuffle-seed=1")}
        if self.args.meetings:
            corpora["meetings"] = self.corpus("meetings", self.args.meetings, None)
        for name, corpus in corpora.items():
            sentences = self.args.meeting_sentences if name == "meetings" else NEWS_SENTENCES
            data = self.prepare_with(name, {"test": corpus}, self.args.encoder)
            self.compare_codes(name, data, sentences)
        self.compare_encoders()

    def compare_codes(self, name: str, data: Step, sentences: int) -> Systems:
        """The selectors trained on news, beside the baselines, on the test split of `data`."""

        baseline = partial(self.baseline, name, data, sentences)
        systems = {
            f"LEAD-{sentences}": baseline("lead"),
            "random": baseline("random"),
            "semantic oracle": baseline("semantic"),
            "ROUGE oracle": baseline("rouge"),
            "no code": self.select(name, data, self.uncoded, "any", sentences),
            **{code: self.select(name, data, self.coded, code, sentences) for code in self.codes},
        }
        self.evaluate(name, data, systems, f"--sentences {sentences}")
        chance = ["python", HERE / "baselines.py", "chance", folder_of(data), sentences]
        self.figures(f"{name}-chance", chance, [data])
        return systems

    def baseline(self, name: str, data: Step, sentences: int, kind: str) -> list[Step]:
        command = ["python", HERE / "baselines.py", kind, folder_of(data), sentences]
        return [self.add(f"outputs/{name}/{kind}", command, [data], prints="picks.jsonl")]

    def relabel(self, news: Step) -> list[Step]:
        """Probe every autoencoder, and relabel with the adversarial one of the smallest decay."""
        args, models = self.args, {}
        decays = sorted({PAPER_DECAY, *args.autoencoder_decays})
        for decay in decays:
            for weight in (PAPER_ADVERSARY, 0.0):
                name = f"decay-{decay:g}-adversary-{weight:g}"
                flags = (
                    f"{AUTOENCODER} --weight-decay {decay} --adversary-weight {weight} "
                    f"--batch-size {args.batch_size} --max-epoch {args.autoencoder_epochs} "
                    + args.autoencoder_flags
                )
                model = self.train(f"autoencoder-{name}", news, flags)
                # The loss is one side of a contest, so its lowest point marks no best model.
                checkpoint = model.folder / "checkpoint_last.pt"
                probe = ["python", HERE / "latents.py", "probe", folder_of(news), checkpoint]
                self.figures(f"probe/{name}", probe, [model])
                models[decay, weight] = model
        model = models[decays[0], PAPER_ADVERSARY]
        command: list[object] = ["ctrlsum", "relabel", folder_of(news), "--format", "json"]
        command += ["--autoencoder", model.folder / "checkpoint_last.pt"]
        relabel = self.figures("relabel", command, [model])
        clusters = ["python", HERE / "latents.py", "clusters", folder_of(news)]
        self.figures("clusters", clusters, [relabel])
        return [relabel]

    def compare_encoders(self) -> None:
        corpora = {
            split: self.corpus(f"subset-{split}", self.corpus_file(split), size)
            for split, size in zip(SPLITS, self.args.subset_documents, strict=True)
        }
        codes = [code for code in self.codes if code in ASPECTS] or self.codes
        outputs = {}
        for name in ("encoder", "second_encoder"):
            data = self.prepare_with(name, corpora, getattr(self.args, name))
            model = self.selector(name, data, epochs=self.args.subset_epochs)
            outputs[name] = {code: self.select(name, data, model, code) for code in codes}
            outputs[name]["oracle"] = self.baseline(name, data, NEWS_SENTENCES, "semantic")
            # Sub-aspects depend on the vectors, so each has its adherence from its own folder.
            self.evaluate(name, data, outputs[name])
        for code in outputs["encoder"]:
            pair = {name: systems[code] for name, systems in outputs.items()}
            self.evaluate(f"encoders/{_slug(code)}", data, pair, "--metrics rouge")

    def prepare_with(self, name: str, corpora: Mapping[str, Step], encoder: str) -> Step:
        found = Path(encoder).resolve() if Path(encoder).is_dir() else encoder
        return self.prepare(name, "extractive", corpora, "--encoder", found)

    def selector(
        self,
        name: str,
        data: Step,
        flags: str = "",
        needs: Sequence[Step] = (),
        epochs: int | None = None,
    ) -> Step:
        args = self.args
        sizes = f"--batch-size {args.batch_size} --batch-size-valid {args.generate_batch_size}"
        flags = f"{SELECTOR} {sizes} --max-epoch {epochs or args.epochs} {flags} {args.train_flags}"
        return self.train(name, data, flags, needs)

    def select(
        self, name: str, data: Step, model: Step, code: str, sentences: int = NEWS_SENTENCES
    ) -> list[Step]:
        flags = f"--task conditional_extraction --control {code} --sentences {sentences}"
        return [self.generate(f"{name}/{_slug(code)}", data, model, "best", flags)]

    def _chosen_codes(self) -> list[str]:
        chosen = [parse_control(text) for text in self.args.codes]
        if None in chosen:
            raise InputError("--codes: 'any' is no code; the model with no code always runs")
        return [code.names for code in ALL_CODES if code in chosen]


def _slug(code: str) -> str:
    return code.replace(",", "+")


def main(argv: Sequence[str] | None = None) -> None:
    options = Options(__doc__, SCALES)
    options.add_scaled("--encoder", "by name or folder", str)
    options.add_scaled("--second-encoder", "compared with the first on a subset", str)
    options.add_scaled("--autoencoder-epochs", "of each autoencoder")
    add = options.add_argument
    add("--meetings", type=Path, metavar="FILE", help="a corpus to summarize with no retraining")
    # AMI's reference summaries have 9.5 sentences on average.
    add("--meeting-sentences", type=positive_int, default=10, metavar="N", help="default: 10")
    add(
        "--subset-documents",
        type=positive_int,
        nargs=3,
        default=[2_000, 500, 1_000],
        metavar=("TRAIN", "VALID", "TEST"),
        help="for the encoder comparison (default: %(default)s)",
    )
    add("--subset-epochs", type=positive_int, metavar="N", help="for it too (default: --epochs)")
    add(
        "--autoencoder-decays",
        type=float,
        nargs="*",
        default=[1e-5, 1e-6],
        metavar="DECAY",
        help="tried beside the paper's 1e-3; the smallest relabels (default: %(default)s)",
    )
    add("--autoencoder-flags", default="", help="as --train-flags, which is for the selectors")
    add("--codes", nargs="+", default=[code.names for code in ALL_CODES], help="default: all 8")
    experiment = Extraction(options.read(argv))
    experiment.plan()
    run_and_report(experiment, "extraction")


if __name__ == "__main__":
    with exit_cleanly("extraction.py"):
        main()
