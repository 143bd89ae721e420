"""The experiments of Nishino et al. (2019): a category, a headline and a summary that agree."""

import re
from collections.abc import Sequence
from typing import Any

from choice import choose
from experiment import Experiment, Options
from results import run_and_report
from steps import Step

from ctrlsum_plugin.cli.options import positive_int
from ctrlsum_plugin.core.errors import InputError, exit_cleanly

FIELDS = ("category", "headline", "summary")
SCALES: dict[str, dict[str, Any]] = {
    "cpu": {"epochs": 9, "batch_size": 32, "generate_batch_size": 500}
    | {"min_headline_tokens": 1, "min_summary_tokens": 1}
    | {"max_headline_tokens": 40, "max_summary_tokens": 60},
    "paper": {"epochs": 25, "batch_size": 16, "generate_batch_size": 64}
    | {"min_headline_tokens": 5, "min_summary_tokens": 35}
    | {"max_headline_tokens": 32, "max_summary_tokens": 100},
}
PREPARATION = {
    "cpu": "--vocab-size 8000 --max-text-tokens 120",
    "paper": "--vocab-size 50000 --max-text-tokens 400",
}
MODEL = (
    "--task multitask_summarization --arch multitask_pointer_generator "
    "--criterion consistency_coverage"
)
# On a trained small model these forms measure about 2.3, 0.6 and 0.055, and the tasks' loss 4.7.
# The weights make each form about 2% and 20% of the latter.
SEARCH = "log_softmax:0.05 log_softmax:0.5 centered:0.15 centered:1.5 normalized:2 normalized:20"
_CANDIDATE = re.compile(r"(log_softmax|centered|normalized):(\d+\.?\d*)")


class Consistency(Experiment):
    def plan(self) -> None:
        """The search comes first, since the chosen loss's second seed must wait for it."""
        args = self.args
        for field in FIELDS[1:]:
            if getattr(args, f"min_{field}_tokens") > getattr(args, f"max_{field}_tokens"):
                raise InputError(f"--min-{field}-tokens is above --max-{field}-tokens")
        flags = (
            f"{PREPARATION[args.scale]} --max-headline-tokens {args.max_headline_tokens} "
            f"--max-summary-tokens {args.max_summary_tokens}"
        )
        self.data = self.prepare("articles", "multitask", self.whole_corpus(), *flags.split())
        # Every phase shrinks with a shorter run, or the summary's weight would never rise.
        self.stretch = args.epochs / SCALES[args.scale]["epochs"] if args.scale == "cpu" else 1
        self.variants = {
            "multi-task": "--no-schedule --consistency-weight 0",
            "schedule": "--consistency-weight 0",
            "paper-loss": "",
            "coverage": f"--coverage-start {args.epochs - self.stretch:g}",
        }
        searched = {"schedule": self.outputs("schedule", split="valid")}
        for candidate in args.search:
            if not (match := _CANDIDATE.fullmatch(candidate)):
                raise InputError(f"--search: cannot read '{candidate}'; write it like centered:0.5")
            name = f"{match[1]}-{match[2]}"
            self.variants[name] = f"--consistency {match[1]} --consistency-weight {match[2]}"
            searched[name] = self.outputs(name, split="valid")
        search = self.evaluate("search", self.data, searched, "--split valid")
        self.after(search, lambda: self.test_chosen(choose(search.result()).name))

        self.compare("ladder", "separate", "multi-task", "schedule", "paper-loss", "coverage")
        self.compare("schedule", "multi-task", "schedule")
        self.compare("coverage", "paper-loss", "coverage")
        for seed in range(1, args.seeds + 1):
            self.compare(f"paper-loss/seed-{seed}", "schedule", "paper-loss", seed=seed)

    def test_chosen(self, chosen: str) -> None:
        for seed in range(1, self.args.seeds + 1):
            self.compare(f"shift-proof/seed-{seed}", "schedule", chosen, seed=seed)
        self.compare("ladder-shift-proof", "separate", chosen)

    def compare(self, name: str, *variants: str, seed: int = 1) -> None:
        systems = {variant: self.outputs(variant, seed) for variant in variants}
        self.evaluate(name, self.data, systems, "--split test")

    def outputs(self, variant: str, seed: int = 1, split: str = "test") -> list[Step]:
        """A variant's three outputs. Asking twice adds no step."""
        name, steps = f"{variant}/seed-{seed}", []
        for field in FIELDS:
            if variant == "separate":
                model, checkpoint = self.separate_model(field, seed), "best"
            else:
                model, checkpoint = self.joint_model(variant, seed), "last"
            flags = f"--task multitask_summarization --gen-subset {split} --output-field {field}"
            if field != "category":
                least, most = (getattr(self.args, f"{e}_{field}_tokens") for e in ("min", "max"))
                flags += f" --beam 5 --no-repeat-ngram-size 3 --min-len {least} --max-len-b {most}"
            output = f"{name}/{split}-{field}"
            steps.append(self.generate(output, self.data, model, checkpoint, flags))
        return steps

    def separate_model(self, field: str, seed: int) -> Step:
        flags = f"--outputs {field} --patience 2 --best-checkpoint-metric mean_score"
        return self.model(f"separate-{field}", seed, flags)

    def joint_model(self, variant: str, seed: int) -> Step:
        """Its last checkpoint is scored, so that every variant has had the same updates."""
        flags = f"--validate-interval {self.args.epochs}"
        if self.args.scale == "cpu":
            flags += (
                f" --task-weights category=0.3 --schedule-alpha {self.stretch / 2:g}"
                f" --task-thresholds headline={self.stretch:g},summary={2 * self.stretch:g}"
            )
        return self.model(variant, seed, f"{flags} {self.variants[variant]}")

    def model(self, name: str, seed: int, flags: str) -> Step:
        args = self.args
        recipe = "--optimizer adagrad_init --lr 0.15"
        if args.scale == "cpu":
            # examples/multitask/cpu.sh, which anneals from the seventh of its nine epochs.
            recipe = (
                "--hidden-size 128 --attention-size 64 --dropout 0.2 --optimizer adam --lr 2e-3 "
                f"--lr-scheduler fixed --force-anneal {round(args.epochs * 7 / 9)} --lr-shrink 0.5"
            )
        sizes = f"--batch-size {args.batch_size} --batch-size-valid {args.generate_batch_size}"
        flags = f"{MODEL} {recipe} {sizes} --max-epoch {args.epochs} --seed {seed} {flags}"
        return self.train(f"{name}/seed-{seed}", self.data, f"{flags} {args.train_flags}")


def main(argv: Sequence[str] | None = None) -> None:
    options = Options(__doc__, SCALES)
    for field in FIELDS[1:]:
        options.add_scaled(f"--min-{field}-tokens", "in generation")
        options.add_scaled(f"--max-{field}-tokens", "in preparation and generation")
    options.add_argument(
        "--seeds", type=positive_int, default=2, help="of the main comparison (default: 2)"
    )
    options.add_argument(
        "--search",
        nargs="+",
        default=SEARCH.split(),
        metavar="FORM:WEIGHT",
        help=f"the shift-proof losses to choose from (default: {SEARCH})",
    )
    experiment = Consistency(options.read(argv))
    experiment.plan()
    run_and_report(experiment, "consistency")


if __name__ == "__main__":
    with exit_cleanly("consistency.py"):
        main()
