"""Tries the rows of catalog/data/bad_pairs.yml with real packages.

    python tools/try_bad_pairs.py [FIRST_PACKAGE ...]

The first package is installed at each end of its range, with the packages of its day. Its test must fail
with the second package just inside its range, and not in that way just outside.
"""

import os
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from provision.backends import uv
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex
from provision.catalog.bad_pairs import BadPair, bad_pairs

# One torch for all rows, and the NumPy that it needs.
STACK = {"torch": "2.2.2", "torchvision": "0.17.2", "numpy": "1.26.4"}
# Packages are solved as of this day at the earliest, so that they have wheels for Python 3.11.
EARLIEST = date(2024, 3, 28)


def outcome(folder: Path, pins: dict[str, str], day: date, test: str) -> str:
    """Empty if the test passes."""
    python, overrides = folder / "bin" / "python", folder / "overrides.txt"
    overrides.write_text("\n".join(f"{one}=={version}" for one, version in (STACK | pins).items()))
    options = uv.cutoff_arguments(max(day, EARLIEST), dict.fromkeys(pins))
    options += ["--exact", f"--overrides={overrides}", f"--python={python}"]
    done = uv.run(["pip", "install", *options, *pins, "setuptools<80"], folder)
    if not done.ok:
        raise SystemExit(f"Cannot install {pins}: {done.error_lines[-1]}")
    variables = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "HF_HUB_OFFLINE": "1"}
    ran = subprocess.run([python, "-c", test], cwd=folder, env=variables, capture_output=True, text=True)
    return ran.stderr.strip().splitlines()[-1][:150] if ran.returncode else ""


def try_row(row: BadPair, index: PackageIndex, folder: Path) -> None:
    (name, span), (other, other_span) = row.pair.items()
    own = [one for one in index.final_releases(name) if str(one.version) in span]
    others = index.final_releases(other)
    inside = [number for number, one in enumerate(others) if str(one.version) in other_span]
    sides = (inside[0], inside[0] - 1) if other_span.first else (inside[-1], inside[-1] + 1)
    for edge in dict.fromkeys([own[0], own[-1]]):
        errors = []
        for side in (others[number] for number in sides):
            day = max(edge.day or EARLIEST, side.day or EARLIEST) + timedelta(7)
            errors.append(outcome(folder, {name: str(edge.version), other: str(side.version)}, day, row.test))
        verdict = "ok" if errors[0] and errors[0] != errors[1] else "WRONG"
        print(verdict, name, edge.version, other, others[sides[0]].version, errors, flush=True)


def main() -> None:
    index = PackageIndex(wheel_mirrors())
    with tempfile.TemporaryDirectory(prefix="provision-") as folder:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        for row in bad_pairs():
            if not row.is_partial and (not sys.argv[1:] or next(iter(row.pair)) in sys.argv[1:]):
                try_row(row, index, Path(folder))


if __name__ == "__main__":
    main()
