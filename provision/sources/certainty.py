"""Which statements of a file are sure to run, or must succeed, as it loads."""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Iterator

from provision.sources.version_tests import VersionTests

# Context managers that swallow an ImportError.
_FORGIVING = re.compile("suppress|try_|optional|raises|Error", re.IGNORECASE)
_EXITS = ("exit", "_exit", "quit", "SystemExit")
_UNCERTAIN = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.With, ast.For, ast.While, ast.Lambda)


def always_run(body: list[ast.stmt], tests: VersionTests | None = None) -> Iterator[ast.stmt]:
    for node in body:
        yield node
        if isinstance(node, ast.With) and not any(_FORGIVING.search(ast.unparse(one)) for one in node.items):
            yield from always_run(node.body, tests)
        elif isinstance(node, ast.If) and tests:
            yield from always_run(tests.branch_of(node), tests)


def called_name(call: ast.Call) -> str:
    return last_name(call.func)


def last_name(node: ast.AST) -> str:
    """Both `b` and `a.b` give b."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def is_exit(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called_name(node) in _EXITS


def guarded_in_vain(tree: ast.Module) -> Iterator[ast.stmt]:
    """Imports under `try` that the file cannot load without: it gives up, or uses the name all the same."""
    guards = [one for one in tree.body if isinstance(one, ast.Try) and any(map(_imported_names, one.body))]
    read = (one.id for one in evaluated_at_start(tree) if isinstance(one, ast.Name))
    needed = names_set_once(tree).intersection(read) if guards else set()
    for guard in guards:
        gives_up = all(map(_gives_up, guard.handlers))
        imports = (one for one in guard.body if _imported_names(one))
        yield from (one for one in imports if gives_up or needed.intersection(_imported_names(one)))


def _gives_up(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return isinstance(last, ast.Raise) or (isinstance(last, ast.Expr) and is_exit(last.value))


def _imported_names(node: ast.AST) -> list[str]:
    aliases = node.names if isinstance(node, ast.Import | ast.ImportFrom) else ()
    return [(one.asname or one.name).partition(".")[0] for one in aliases]


def names_set_once(tree: ast.Module) -> set[str]:
    """Those with one meaning in the whole file. None, if a star import may set any."""
    meanings: defaultdict[str, set[object]] = defaultdict(set, {name: {builtins} for name in dir(builtins)})
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                meanings[name].add(node)
            case ast.Import(aliases) | ast.ImportFrom(_, aliases):
                for name, alias in zip(_imported_names(node), aliases, strict=True):
                    # `import torch.nn` sets the same name as `import torch`.
                    meanings[name].add(alias if alias.asname or isinstance(node, ast.ImportFrom) else name)
    return set() if "*" in meanings else {name for name, own in meanings.items() if len(own) == 1}


def evaluated_at_start(tree: ast.Module) -> Iterator[ast.AST]:
    """A function's decorators, defaults and annotations run with its definition."""
    is_put_off = any("annotations" in _imported_names(one) for one in tree.body)
    waiting: list[ast.AST] = [tree]
    for node in waiting:
        yield node
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for field, child in () if isinstance(node, _UNCERTAIN) else children(node):
            is_later = (is_put_off and field in ("annotation", "returns")) or (
                is_function and field == "body"
            )
            waiting += () if is_later else (child,)


def children(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each with the name of its field."""
    for field, value in ast.iter_fields(node):
        values = value if isinstance(value, list) else [value]
        yield from ((field, one) for one in values if isinstance(one, ast.AST))
