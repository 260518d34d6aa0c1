"""Runs in the environment under trial, in Python 3.6 or later: judge.py SCRIPT yes|no.

It runs the script's imports, and with "yes" its --help. It shares nothing with provision's check.
"""

import ast
import os
import runpy
import sys


def report_gpu_code() -> None:
    torch = sys.modules.get("torch")
    if torch:
        archs = getattr(torch._C, "_cuda_getArchFlags", str)() or ""
        print("\nH100 code:", "sm_90" in archs, flush=True)


def is_about_path(dump: str) -> bool:
    return "id='sys'" in dump and "attr='path'" in dump


def main(script: str, has_help: str) -> None:
    start = os.getcwd()
    top, parts = os.path.dirname(os.path.abspath(script)), [os.path.basename(script)[:-3]]
    with open(script, "rb") as file:
        tree = ast.parse(file.read(), script)
    depth = max([getattr(one, "level", 0) for one in tree.body] + [0])
    while top != os.getcwd() and (len(parts) <= depth or os.path.exists(os.path.join(top, "__init__.py"))):
        top, package = os.path.split(top)
        parts.insert(0, package)
    # What `python SCRIPT` or `python -m` gives.
    sys.path[:1] = [top, os.getcwd()]
    sys.path.append(os.path.dirname(os.path.abspath(script)))
    if has_help == "only":
        sys.argv = [script, "--help"]
        if len(parts) > 1:
            runpy.run_module(".".join(parts), run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(script, run_name="__main__")
        return
    sys.argv = [script]
    changes: list[ast.stmt] = [
        one for one in tree.body if isinstance(one, ast.Expr) and is_about_path(ast.dump(one))
    ]
    for node in tree.body[::-1]:
        name = getattr(node.targets[0], "id", "") if isinstance(node, ast.Assign) else ""
        if any(f"id='{name}'" in ast.dump(one) for one in changes):
            changes.append(node)
    tree.body = [one for one in tree.body if isinstance(one, (ast.Import, ast.ImportFrom)) or one in changes]
    names = {"__name__": "script", "__file__": os.path.abspath(script), "__package__": ".".join(parts[:-1])}
    exec(compile(tree, script, "exec"), names)
    report_gpu_code()
    if has_help == "yes":
        # In a new process, since a module may have parsed the arguments as it was imported.
        os.chdir(start)
        os.execv(sys.executable, [sys.executable, __file__, script, "only"])


if __name__ == "__main__":
    main(*sys.argv[1:])
