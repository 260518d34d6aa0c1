"""The rules of docs/architecture.md, checked on the source's syntax trees."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1] / "provision"
# A package imports only from the rows below its own.
LAYERS = [
    "cli",
    "api",
    "repair",
    "pack image container",
    "project importing install diagnose explain check cluster gpus",
    "solve",
    "sources",
    "plan environment backends",
    "lockfile",
    "recipe",
    "host",
    "catalog binaries render",
    "core",
    "smoke",
]
ROW = {package: row for row, packages in enumerate(LAYERS) for package in packages.split()}
TREES = {
    str(path.relative_to(ROOT)): ast.parse(path.read_text())
    for path in sorted(ROOT.rglob("*.py"))
    if path.parent != ROOT
}
# These run as programs of their own.
SCRIPTS = ("smoke/standalone/", "repair/import_probe.py", "backends/rattler_worker.py", "image/mounter.py")


def nodes(kind, *, outside=()):
    for path, tree in TREES.items():
        if not path.startswith(outside):
            yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kind))


def imports(*, outside=()):
    for path, node in nodes(ast.Import | ast.ImportFrom, outside=outside):
        parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from ((path, parent + alias.name) for alias in node.names)


def test_a_package_imports_only_from_the_layers_below_it():
    edges = {
        (path, name.split(".")[1])
        for path, name in imports()
        if name.startswith("provision.") and name != "provision.__version__"
    }
    wrong = [
        f"{path} -> {other}"
        for path, other in sorted(edges)
        if other != (own := path.partition("/")[0]) and ROW[other] <= ROW[own]
    ]
    assert not wrong, "\n".join(wrong)


def test_no_modules_import_each_other_in_a_cycle():
    from graphlib import TopologicalSorter

    module = {path: f"provision.{path[:-3].replace('/', '.')}" for path in TREES}
    graph = {name: set() for name in module.values()}
    for path, name in imports():
        graph[module[path]] |= {name, name.rpartition(".")[0]} & graph.keys()
    assert list(TopologicalSorter(graph).static_order())


def test_the_smoke_test_imports_nothing_of_provision():
    assert not [path for path, name in imports() if path.startswith("smoke/") and "provision" in name]


def test_only_the_cli_prints():
    toolkits = [path for path, name in imports(outside="cli/") if name.split(".")[0] in ("typer", "rich")]
    printing = [
        path
        for path, call in nodes(ast.Call, outside=("cli/", *SCRIPTS))
        if ast.unparse(call.func) == "print" and not any(word.arg == "file" for word in call.keywords)
    ]
    assert toolkits + printing == []


def test_only_the_backends_import_uv_and_rattler():
    users = {path for path, name in imports(outside="backends/") if name.split(".")[0] in ("uv", "rattler")}
    assert not users


def test_one_module_starts_child_processes():
    assert {path for path, name in imports(outside=SCRIPTS) if name.startswith("subprocess")} == {
        "core/processes.py"
    }


def test_only_use_gpus_changes_the_environment_variables():
    changing = (
        r"os\.environ\.(update|setdefault|pop|clear)\(|os\.environ(\[.*\])? \|?= |putenv|del os\.environ"
    )
    writers = {path for path, tree in TREES.items() if re.search(changing, ast.unparse(tree))}
    assert {path for path in writers if not path.startswith(SCRIPTS)} == {"gpus/__init__.py"}


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path, node in nodes(ast.ClassDef):
        homes[node.name].append(path)
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_every_error_has_a_code():
    uncoded = [
        f"{path}:{call.lineno}"
        for path, call in nodes(ast.Call)
        if ast.unparse(call.func) in ("ProvisionError", "BadInput", "WorkFailed")
        and not any(word.arg == "code" for word in call.keywords)
    ]
    assert not uncoded, "\n".join(uncoded)
