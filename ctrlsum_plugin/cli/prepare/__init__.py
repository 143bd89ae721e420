"""Turn corpus files into a folder that fairseq trains on."""

import argparse

from ctrlsum_plugin.cli.prepare import claims, extractive, merge, multitask
from ctrlsum_plugin.cli.user_dir import add_user_dir

_KINDS = {"extractive": extractive, "multitask": multitask, "claims": claims, "merge": merge}


def configure(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(metavar="KIND", required=True)
    for name, module in _KINDS.items():
        command = kinds.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        add_user_dir(command)
        command.set_defaults(prepare=module.run)


def run(args: argparse.Namespace) -> None:
    args.prepare(args)
