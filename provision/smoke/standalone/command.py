"""The script's command line."""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from .package_table import check_packages
from .results import Expectations, verdict
from .supervisor import SECONDS_PER_CHECK, supervise_all
from .worker import installed_frameworks, work


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["worker"]:
        return work(int(arguments[1]), Expectations(**json.loads(arguments[2])), arguments[3:])
    if arguments[:1] == ["rank"]:
        from .torch_distributed import run_rank

        backend, rank, world, local, address, port = arguments[1:]
        return run_rank(backend, int(rank), int(world), int(local), address, int(port))
    if arguments[:1] == ["node"]:
        from .across_nodes import run_node

        count, seconds, folder, index, name, address = arguments[1:]
        return run_node(int(count), float(seconds), Path(folder), int(index), name, address)

    parser = argparse.ArgumentParser(
        prog="standalone", description="Checks the frameworks of the Python that runs it."
    )
    parser.add_argument("--require-gpu", action="store_true", help="fail unless the checks ran on a GPU")
    parser.add_argument(
        "--compile", action="store_true", help="also build an extension with the available nvcc"
    )
    parser.add_argument("--timeout", type=float, default=SECONDS_PER_CHECK, help="seconds for each check")
    parser.add_argument("--packages", type=Path, help="also try the installed packages of this table")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    first, *others = installed_frameworks()
    expected = Expectations(first, require_gpu=options.require_gpu, compiles=options.compile, others=others)
    results = list(supervise_all(sys.executable, os.environ, expected, options.timeout))
    if options.packages:
        has_gpu = any(result.name == "devices" and result.status == "pass" for result in results)
        results += check_packages(options.packages, has_gpu)
    if options.json:
        checks = [result.as_json() for result in results]
        print(json.dumps({"verdict": verdict(results), "checks": checks}, indent=2))
    else:
        for result in results:
            versions = f"compiled {result.compiled}, runtime {result.runtime}; " if result.runtime else ""
            print(f"{result.status:5}{result.name:20}{versions}{result.detail} {result.fix}".rstrip())
        print(f"verdict: {verdict(results)}")
    return int(verdict(results) == "failed")
