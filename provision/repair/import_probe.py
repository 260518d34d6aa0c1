"""Runs in the environment's own Python, 3.6 or later. Imports modules in order, and records how each went.

Arguments: the file for the results, "local" to import from the current folder too, then the modules.
"""

import importlib
import sys


def main() -> None:
    results, reach, *modules = sys.argv[1:]
    del sys.argv[1:]
    if reach != "local" and "" in sys.path:
        sys.path.remove("")
    for name in modules:
        try:
            module = importlib.import_module(name)
            if name == "torch" and hasattr(module, "zeros") and "numpy" in sys.modules:
                module.zeros(1).numpy()
            problem = ""
        except BaseException as error:
            while error.__cause__:
                error = error.__cause__
            problem = " ".join(f"{type(error).__name__}: {error}".split())
        with open(results, "a", encoding="utf-8", errors="replace") as file:
            print(problem, file=file)


if __name__ == "__main__":
    main()
