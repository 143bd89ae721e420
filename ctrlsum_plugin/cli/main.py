"""The `ctrlsum` entry point.

Each subcommand is a module with `configure(parser)` and `run(args)`. It imports heavy
libraries inside `run`, so that `--help` answers at once.
"""

import argparse
import io
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from ctrlsum_plugin import __version__
from ctrlsum_plugin.cli.options import Parser
from ctrlsum_plugin.cli.user_dir import add_user_dir, import_plugin
from ctrlsum_plugin.core.errors import exit_cleanly
from ctrlsum_plugin.core.terminal import printable

_COMMANDS = (
    "summarize",
    "check",
    "serve",
    "prepare",
    "relabel",
    "average",
    "export",
    "evaluate",
    "split",
    "user-dir",
)


class _LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(f"ctrlsum: {super().format(record)}")


def main(argv: Sequence[str] | None = None) -> None:
    with exit_cleanly("ctrlsum"):
        argv = import_plugin(argv)
        args = _parser().parse_args(argv)
        handler = logging.StreamHandler()
        handler.setFormatter(_LogFormatter())
        logging.basicConfig(handlers=[handler])
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Output is UTF-8 whatever the locale, which is also what our HTML pages declare.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        args.run(args)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(prog="ctrlsum", description="Summarization that does what it is told.")
    parser.add_argument("--version", action="version", version=f"ctrlsum {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"ctrlsum_plugin.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        add_user_dir(command)
        command.set_defaults(run=module.run)
    return parser
