"""Imports point one way, as docs/developing.md says. The source is read, never run."""

import ast
from collections import Counter
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from commands import USER_DIR

PACKAGE = USER_DIR.name
ADAPTERS = {"tasks", "models", "criterions", "optim", "scoring", "compat", "registry"}
# A folder imports only those in earlier rows. The empty name is the package's own interface.
LAYERS = [
    {"core"},
    {"text"},
    {"readers"},
    {"storage"},
    {"backends"},
    {"extraction", "generation"},
    {"checking"},
    {"inference"},
    {"evaluation"},
    {""},
    {"serving"},
    {"cli"},
    {"__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
FAIRSEQ = {"fairseq", "fairseq_cli", "hydra", "omegaconf"}
DATASET_FORMAT = f"{PACKAGE}.generation.store.indexed"
# `register()` is the one way from the public interface to the adapters.
REGISTER = (PACKAGE, f"{PACKAGE}.registry")


@pytest.fixture(scope="module")
def sources():
    return {
        path.relative_to(USER_DIR).as_posix(): path.read_text(encoding="utf-8")
        for path in USER_DIR.rglob("*.py")
    }


@cache
def parsed(source):
    return list(ast.walk(ast.parse(source)))


def import_graph(sources):
    """The modules that each module imports, inside functions too."""
    names = {path: f"{PACKAGE}.{path.removesuffix('.py').replace('/', '.')}" for path in sources}
    graph = {name.removesuffix(".__init__"): set() for name in names.values()}
    for path, name in names.items():
        imported = graph[name.removesuffix(".__init__")]
        for node in parsed(sources[path]):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                for alias in node.names:
                    # Reading the version, a constant, depends on none of the package's code.
                    if (full := f"{base}.{alias.name}") != f"{PACKAGE}.__version__":
                        imported.add(full if full in graph else base)
    return graph


def folder(module):
    """`readers` for `ctrlsum_plugin.readers.corpus`, and None for another library's module."""
    top, name, *_ = *module.split("."), ""
    return name if top == PACKAGE else None


def fault_of(module, target):
    ours, theirs = folder(module), folder(target)
    if target.partition(".")[0] in FAIRSEQ:
        return "" if ours in ADAPTERS or module == DATASET_FORMAT else "uses fairseq"
    if theirs in (None, ours) or (module, target) == REGISTER:
        return ""
    if ours in ADAPTERS:
        return "uses the command line" if theirs == "cli" else ""
    if theirs in ADAPTERS:
        return "uses an adapter"
    return "" if RANK[theirs] < RANK[ours] else f"may not import {theirs or PACKAGE}"


def reached(graph, start):
    seen, waiting = set(), [start]
    while waiting:
        new = graph.get(waiting.pop(), set()) - seen
        seen |= new
        waiting += new
    return seen


def faults(sources):
    graph, found = import_graph(sources), []
    for module, imports in graph.items():
        found += [f"{module} {fault}: {to}" for to in imports if (fault := fault_of(module, to))]
        if folder(module) == "inference" and DATASET_FORMAT in reached(graph, module):
            found.append(f"{module} reaches fairseq")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        found.append(f"a cycle: {' <- '.join(error.args[1])}")
    return found


def test_imports_point_one_way(sources):
    assert faults(sources) == []


def test_every_folder_has_its_place_and_few_files(sources):
    assert set(map(folder, import_graph(sources))) == RANK.keys() | ADAPTERS
    sizes = Counter(path.rpartition("/")[0] for path in sources if "__init__" not in path)
    assert {name: size for name, size in sizes.items() if size > 13} == {}


def test_the_command_line_uses_nothing_private(sources):
    private = [
        f"{path}: {node.attr}"
        for path, source in sources.items()
        for node in parsed(source)
        if path.startswith("cli/") and isinstance(node, ast.Attribute)
        if node.attr.startswith("_") and not node.attr.endswith("__")
        if ast.unparse(node.value) != "self"
    ]
    assert private == []


@pytest.mark.parametrize(
    ("path", "line", "fault"),
    [
        ("core/limits.py", "from ctrlsum_plugin.text import words", "may not import text"),
        ("storage/arrays.py", "from ..generation import preprocessor", "may not import generation"),
        (
            "extraction/codes.py",
            "from ..generation import preprocessor",
            "may not import generation",
        ),
        (
            "generation/preprocessor.py",
            "from ..extraction import codes",
            "may not import extraction",
        ),
        ("inference/page.py", "from ctrlsum_plugin import load", "may not import ctrlsum_plugin"),
        ("tasks/base.py", "import ctrlsum_plugin.cli.main", "uses the command line"),
        ("cli/export.py", "from ctrlsum_plugin.tasks import base", "uses an adapter"),
        ("readers/corpus.py", "def late():\n    import fairseq.utils", "uses fairseq"),
        ("__init__.py", "from omegaconf import II", "uses fairseq"),
        ("inference/writer.py", "from ..generation.store import folder", "reaches fairseq"),
        ("core/errors.py", "from . import limits", "a cycle"),
    ],
)
def test_a_wrong_import_is_caught(sources, path, line, fault):
    found = faults({**sources, path: f"{sources[path]}\n{line}\n"})
    assert any(fault in message for message in found), found
