"""The import statements that a script is sure to run after it has loaded: many put off the slow ones."""

import ast
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from provision.sources.certainty import always_run, called_name, is_exit
from provision.sources.repository import Statement, parsed, statements_in

# Each calls the function that it is given, as fire.Fire(main) and app.run(main) do.
_RUNNERS = ("Fire", "run", "spawn", "cli")


def late_imports(folder: Path, script: Path) -> Iterator[Statement]:
    """Those under `if __name__ == "__main__"`, and in the functions that this calls whatever happens."""
    lines = {
        one.lineno
        for one in _sure_to_run(parsed(folder / script))
        if isinstance(one, ast.Import | ast.ImportFrom)
    }
    found = statements_in(folder, script, relative=True)
    return (replace(one, is_optional=False) for one in found if one.is_optional and one.line in lines)


def _sure_to_run(tree: ast.Module) -> Iterator[ast.stmt]:
    functions = {one.name: one for one in tree.body if isinstance(one, ast.FunctionDef)}
    bodies = [tree.body]
    for body in bodies:
        for node in always_run(body):
            yield node
            if _is_main_block(node):
                bodies.append(node.body)
            elif isinstance(node, ast.Expr | ast.Assign | ast.Return):
                bodies += (functions.pop(name).body for name in _called(node.value) if name in functions)
            if _may_leave(node):
                break


def _is_main_block(node: ast.stmt) -> TypeGuard[ast.If]:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _may_leave(node: ast.stmt) -> bool:
    """What follows `if args.evaluate: ...; return` is only one of the script's jobs."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.With):
        return False
    return any(
        isinstance(one, ast.Return) or (is_exit(one) and not isinstance(node, ast.Try))
        for one in ast.walk(node)
    )


def _called(value: ast.expr | None) -> Iterator[str]:
    if isinstance(value, ast.Call):
        yield from (name for one in value.args for name in _called(one))
        yield ast.unparse(value.func)
        yield from map(ast.unparse, value.args[:1] if called_name(value) in _RUNNERS else ())
