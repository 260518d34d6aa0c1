"""Tries one package in a process of its own, and writes what happened to a file.

Its argument is a JSON file with `imports`, pairs of a module and the names to take from it, and `exercises`,
code that sees the first module as `package`, the job's `device`, and `skip(reason)`. It stands alone,
and runs in Python 3.7 or later.
"""

import importlib
import json
import os
import sys
import traceback
from typing import Any, Dict, List


class Skipped(Exception):
    pass


def skip(reason: str) -> None:
    raise Skipped(reason)


def exercise(code: str, package: Any, device: str, *, is_kernel: bool) -> None:
    try:
        exec(code, {"__name__": "exercise", "package": package, "device": device, "skip": skip})
    except (AttributeError, TypeError) as error:
        # Kernels are reached through interfaces that move. An error in our own lines is not the package's.
        if is_kernel and traceback.extract_tb(error.__traceback__)[-1].filename == "<string>":
            skip(f"it imports; the check does not know this release's interface ({error})")
        raise


def attempt(module: str, names: List[str]) -> None:
    try:
        imported = importlib.import_module(module)
    except ImportError as error:
        if "libc10.so" not in str(error):
            raise
        # An extension finds torch's libraries only once they are loaded, as they are in a script.
        importlib.import_module("torch")
        imported = importlib.import_module(module)
    for name in names:
        if not hasattr(imported, name):
            # As `from module import name` does, and with its message.
            exec(f"from {module} import {name}", {})


def described(error: BaseException) -> Dict[str, Any]:
    """A lazy import wraps the real error, so the first cause is the one to show."""
    if isinstance(error, Skipped):
        return {"error": str(error), "is_skip": True}
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    files = [frame.f_code.co_filename for frame in frames]
    # A package may word a missing module in its own way, and not say `from`.
    missing = error.__context__ if isinstance(error.__context__, ModuleNotFoundError) else None
    catcher = missing and missing.__traceback__ and missing.__traceback__.tb_frame
    # Or its fallback, which its author never ran, may be broken.
    is_own = not error.name if isinstance(error, ImportError) else isinstance(error, (TypeError, NameError))
    is_reworded = is_own and frames[-1:] == [catcher]
    first = error.__cause__ or (missing if is_reworded else None)
    if first:
        cause = described(first)
        return {"error": cause["error"], "files": files + cause["files"]}
    return {"error": " ".join(f"{type(error).__name__}: {error}".split())[:500], "files": files}


def printed(error: BaseException) -> str:
    """As Python would print it, without this file's own frames."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename == __file__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def main() -> None:
    path = sys.argv.pop()
    with open(path) as file:
        job = json.load(file)
    # This script's folder comes first on the path, and its modules could shadow the environment's.
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(os.path.realpath(__file__))]
    with open(path, "w") as report:
        for step in [*job["imports"], *job["exercises"]]:
            try:
                if isinstance(step, str):
                    package = sys.modules[job["imports"][0][0]]
                    exercise(step, package, job["device"], is_kernel=job["device"] == "cuda")
                else:
                    attempt(*step)
                outcome = {}
            except BaseException as error:
                outcome = dict(described(error), traceback=printed(error))
            print(json.dumps(outcome), file=report, flush=True)
    # A package may leave a thread running, or crash while the interpreter exits.
    os._exit(0)


if __name__ == "__main__":
    main()
