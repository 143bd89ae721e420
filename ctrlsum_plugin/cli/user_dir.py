"""Print the folder to give fairseq as --user-dir."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ctrlsum_plugin.cli.options import Parser
from ctrlsum_plugin.core.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    """The command has no options."""


def run(args: argparse.Namespace) -> None:
    print(Path(__file__).resolve().parents[1])


def add_user_dir(parser: argparse.ArgumentParser) -> None:
    """List the flag in a subcommand's --help. `import_plugin` has already consumed it."""
    parser.add_argument("--user-dir", type=_abbreviated, metavar="DIR", help="a plugin of your own")


def import_plugin(argv: Sequence[str] | None) -> list[str]:
    """Import the plugin of --user-dir, and return the other arguments.

    This comes before parsing, because what a plugin registers can add flags.
    """
    parser = Parser(prog="ctrlsum", add_help=False, allow_abbrev=False)
    parser.add_argument("--user-dir", type=Path)
    args, others = parser.parse_known_args(argv)
    if args.user_dir:
        _import_package(args.user_dir.resolve())
    return others


def _import_package(folder: Path) -> None:
    if not (folder / "__init__.py").is_file():
        raise InputError(f"--user-dir {folder}: has no __init__.py; name the plugin's own folder")
    sys.path.insert(0, str(folder.parent))
    places = getattr(import_module(folder.name), "__path__", ())
    if folder not in [Path(place).resolve() for place in places]:
        raise InputError(f"--user-dir {folder}: another module has that name; rename the folder")


def _abbreviated(text: str) -> str:
    raise argparse.ArgumentTypeError("write this flag in full")
