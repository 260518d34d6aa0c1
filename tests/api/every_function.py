"""A program that calls each function of the API, first with a mistake and then correctly.

Its arguments are where to call from, and the Python version to lock. It writes what it saw to seen.json.
"""

import asyncio
import dataclasses
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from provision import api

CALLER, PYTHON = sys.argv[1:]
STACK = {"cuda": "12.8", "python": PYTHON}
MISTAKES = {
    "plan": {"cuda": "10.2", "gpu": "H100"},
    "lock": {**STACK, "pip": "no-such-wheel"},
    "create": {**STACK, "locked": True},
    "check": {"prefix": "nowhere"},
    "doctor": {"prefix": "nowhere"},
    "repair": {"prefix": "nowhere"},
    "explain": {"file": "no-such.log"},
    "pack": {},
    "export": {},
}
CORRECT = {
    "plan": STACK,
    "lock": STACK,
    "create": {"no_check": True},
    "check": {},
    "doctor": {},
    "repair": {},
    "explain": {"text": "AssertionError: Torch not compiled with CUDA enabled"},
    "pack": {},
    "export": {"format": "requirements"},
}


def error_code(name):
    try:
        getattr(api, name)(**MISTAKES[name])
    except api.ProvisionError as error:
        return error.code


def is_frozen(result):
    try:
        setattr(result, dataclasses.fields(result)[0].name, None)
    except dataclasses.FrozenInstanceError:
        return True
    return False


def call_each():
    before = dict(os.environ)
    codes = {name: error_code(name) for name in MISTAKES}
    results = {name: getattr(api, name)(**options) for name, options in CORRECT.items()}
    return {
        "codes": codes,
        "frozen": [name for name, result in results.items() if is_frozen(result)],
        "results": {name: one.text if name == "export" else one.as_json() for name, one in results.items()},
        "changed_variables": sorted(before.items() ^ os.environ.items()),
        "cli_modules": sorted({"typer", "click", "rich", "provision.cli"} & sys.modules.keys()),
    }


async def notebook_cell():
    return call_each()


def in_thread():
    with ThreadPoolExecutor() as pool:
        return pool.submit(call_each).result()


seen = in_thread() if CALLER == "thread" else asyncio.run(notebook_cell())
Path("seen.json").write_text(json.dumps(seen))
