"""What a file imports by a name that it computes."""

import ast
import re
from collections.abc import Collection, Iterator

from provision.sources.certainty import called_name

_IMPORTERS = {"import_module", "__import__"}
_PACKAGE_PREFIX = re.compile(r"((?:\w+\.)*\w+)\.(%s)?")


def _run_on_load(tree: ast.Module) -> Iterator[ast.stmt]:
    return (one for one in tree.body if isinstance(one, ast.Assign | ast.AnnAssign | ast.For | ast.Expr))


def imports_its_folder(tree: ast.Module) -> bool:
    """As a registry of models does, so that each file can add itself."""
    nodes = (one for top in _run_on_load(tree) for one in ast.walk(top))
    called = {called_name(one) for one in nodes if isinstance(one, ast.Call)}
    listers = {"iter_modules", "listdir", "scandir", "glob", "iglob", "rglob", "iterdir"}
    return bool(called & _IMPORTERS and called & listers)


def packages_by_name(tree: ast.Module) -> Iterator[str]:
    """Where a file imports by name, f"models.{name}" loads the package `models`, whatever the name is."""
    for node in ast.walk(tree):
        match node:
            case ast.JoinedStr([ast.Constant(str(start)), *_]) | ast.BinOp(ast.Constant(str(start))):
                if found := _PACKAGE_PREFIX.fullmatch(start):
                    yield found[1]


def choosing_settings(tree: ast.Module) -> set[str]:
    """The settings that say what it imports as it loads, as `dataset` in import_module(cfg.dataset)."""
    found: set[str] = set()
    for top in _run_on_load(tree):
        is_guarded = any(isinstance(one, ast.Try | ast.If) for one in ast.walk(top))
        sources = [] if is_guarded else list(filter(_imports, ast.walk(top)))
        sources += [top.iter] if sources and isinstance(top, ast.For) else []
        found.update(_last_name(one) for source in sources for one in ast.walk(source))
    return found - {""}


def _imports(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name = called_name(node)
    return name in _IMPORTERS or (name == "exec" and "import " in ast.unparse(node))


def _last_name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def values_of(settings: Collection[str], tree: ast.Module) -> Iterator[str]:
    """The texts that the file gives them, alone or in a list. A choice under `if` is not sure to count."""
    in_classes = (node for one in tree.body if isinstance(one, ast.ClassDef) for node in one.body)
    for node in (*tree.body, *in_classes):
        match node:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value):
                items = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
                texts = (one.value for one in items if isinstance(one, ast.Constant))
                yield from (one for one in texts if isinstance(one, str) and _last_name(target) in settings)
