"""Imports point one way, as docs/architecture.md says. The source is read, never run."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest

from commands import USER_DIR

PACKAGE = USER_DIR.name
ADAPTERS = {"tasks", "models", "criterions", "optim", "scoring", "compat", "registry"}
FAIRSEQ = {"fairseq", "fairseq_cli", "hydra", "omegaconf"}
ENTRY, DATASET_FORMAT = f"{PACKAGE}.__main__", f"{PACKAGE}.data.indexed"
# `register()` is the one way from the public interface to the adapters.
REGISTER = (PACKAGE, f"{PACKAGE}.registry")
# These never load fairseq, not even through `data.indexed`.
METHODS = {"aspects", "evaluation", "inference", "modules", "search", "text"}


@pytest.fixture(scope="module")
def sources():
    return {
        path.relative_to(USER_DIR).as_posix(): path.read_text(encoding="utf-8")
        for path in USER_DIR.rglob("*.py")
    }


def import_graph(sources):
    """The modules that each module imports, inside functions too."""
    names = {path: f"{PACKAGE}.{path.removesuffix('.py').replace('/', '.')}" for path in sources}
    graph = {name.removesuffix(".__init__"): set() for name in names.values()}
    for path, name in names.items():
        imported = graph[name.removesuffix(".__init__")]
        for node in ast.walk(ast.parse(sources[path])):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                for alias in node.names:
                    # Reading the version, a constant, depends on none of the package's code.
                    if (full := f"{base}.{alias.name}") != f"{PACKAGE}.__version__":
                        imported.add(full if full in graph else base)
    return graph


def part(module):
    """`data` for `ctrlsum_plugin.data.corpus`; nothing for the package or another library."""
    top, name, *_ = *module.split("."), ""
    return name if top == PACKAGE else ""


def is_fairseq(module):
    return module.partition(".")[0] in FAIRSEQ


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
        is_adapter = part(module) in ADAPTERS
        for target in sorted(imports):
            if part(target) == "cli" and part(module) != "cli" and module != ENTRY:
                found.append(f"{module} uses the command line: {target}")
            if part(target) in ADAPTERS and not is_adapter and (module, target) != REGISTER:
                found.append(f"{module} uses an adapter: {target}")
            if is_fairseq(target) and not is_adapter and module != DATASET_FORMAT:
                found.append(f"{module} uses fairseq: {target}")
        if part(module) in METHODS and any(map(is_fairseq, reached(graph, module))):
            found.append(f"{module} reaches fairseq")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        found.append(f"a cycle: {' <- '.join(error.args[1])}")
    return found


def test_imports_point_one_way(sources):
    assert faults(sources) == []


@pytest.mark.parametrize(
    ("path", "line", "fault"),
    [
        ("data/corpus.py", "from ctrlsum_plugin.cli import options", "uses the command line"),
        ("tasks/base.py", "import ctrlsum_plugin.cli.main", "uses the command line"),
        ("search/beam.py", "from ctrlsum_plugin import compat", "uses an adapter"),
        ("modules/bilstm.py", "from ..models.base import Model", "uses an adapter"),
        ("cli/export.py", "from ctrlsum_plugin.tasks import base", "uses an adapter"),
        ("data/corpus.py", "def late():\n    import fairseq.utils", "uses fairseq"),
        ("__init__.py", "from omegaconf import II", "uses fairseq"),
        ("inference/writer.py", "from ..data import multitask_store", "reaches fairseq"),
        ("errors.py", "from . import hardware", "a cycle"),
    ],
)
def test_a_wrong_import_is_caught(sources, path, line, fault):
    found = faults({**sources, path: f"{sources[path]}\n{line}\n"})
    assert any(fault in message for message in found), found
