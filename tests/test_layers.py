"""Imports run one way: commands, then the shells, then the engine, then the features."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = {"bench", "demo", "replay", "run"}


def part_of(module):
    """The package or module directly under `streamreid`, or a plugin as `plugins.NAME`."""
    top, name, *_ = module.split(".")
    return {"streamreid": name, "streamreid_plugins": f"plugins.{name}"}.get(top, top)


def imported_by(file):
    """Also inside functions. Each name has at least one dot."""
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (f"{alias.name}.__init__" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    """What each part imports, libraries included."""
    graph = defaultdict(set)
    for folder, package in (("streamreid", "streamreid"), ("plugins", "streamreid_plugins")):
        for file in (ROOT / folder).rglob("*.py"):
            part = part_of(".".join([package, *file.relative_to(ROOT / folder).with_suffix("").parts]))
            graph[part] |= set(map(part_of, imported_by(file))) - {part}
    return dict(graph)


def importers(imports, parts):
    return {part for part, imported in imports.items() if imported & set(parts)}


def test_no_two_parts_import_each_other(imports):
    order = list(TopologicalSorter(imports).static_order())  # a cycle raises, and is named
    assert order.index("features") < order.index("identity") < order.index("service") < order.index("cli")


def test_no_command_stands_on_another(imports):
    assert importers(imports, COMMANDS) == {"cli"}
    assert importers(imports, {"feed"}) == {"bench", "cli", "run"}


def test_only_the_command_line_imports_a_plugin(imports):
    plugins = {part for part in imports if part.startswith("plugins.")}
    assert importers(imports, plugins) - plugins == {"cli"}


def test_what_works_on_recordings_needs_no_service(imports):
    assert not importers(imports, {"service", "zmq"}) & {"cameras", "drawing", "evaluation", "replay", "synthetic"}


def test_the_product_imports_no_test_or_benchmark(imports):
    assert not importers(imports, {"tests", "benchmarks"})
