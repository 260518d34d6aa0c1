"""`make bounds`: finds the newest release of popular packages that works with each old torch.

A release works if its exercise passes on the CPU, with dependencies of its own time. The search bisects
minor series, which assumes that a package never regains support for an old torch. It starts from the answer
in bounds.yml, and rewrites that file.
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from provision.backends import uv
from provision.backends.mirrors import wheel_mirrors
from provision.backends.package_index import PackageIndex, Release
from provision.catalog import Build, load_catalog
from provision.catalog.data_files import DATA, read_data
from provision.catalog.known_packages import known_package
from provision.check.probe import Prober
from provision.core import Version
from provision.solve.dating import DEPENDENCY_GRACE

HEADER = (
    "# Written by tools/measure_bounds.py: by series of torch, the newest series that passed the exercise.\n"
)
# Later ones need the earlier ones.
PACKAGES = ("transformers", "accelerate", "diffusers", "peft")
SERIES = ("1.13", "2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6", "2.7")


@dataclass(frozen=True)
class Trial:
    build: Build
    folder: Path
    # By package and series of torch, as in bounds.yml.
    bounds: dict[str, dict[str, str]]

    def install(self, *arguments: str) -> None:
        outcome = uv.run(["pip", "install", "--python", "bin/python", *arguments], self.folder)
        if not outcome.ok:
            sys.exit("\n".join(outcome.error_lines))

    def works(self, name: str, release: Release) -> bool:
        assert release.day
        series = str(self.build.version.series)
        measured = ((one, self.bounds.get(one, {}).get(series)) for one in PACKAGES[: PACKAGES.index(name)])
        limits = (f"{one}<={newest}.99" for one, newest in measured if newest not in (None, "any"))
        (self.folder / "limits.txt").write_text("\n".join(limits))
        (self.folder / "installed.txt").write_text("torch\nnumpy\nsetuptools")
        shutil.rmtree(self.folder / "added", ignore_errors=True)
        dated = uv.cutoff_arguments(release.day + DEPENDENCY_GRACE, {})
        options = ["--target=added", "--excludes=installed.txt", "--constraints=limits.txt", *dated]
        self.install(f"{name}=={release.version}", *options)
        variables = {
            "PYTHONPATH": str(self.folder / "added"),
            "HOME": str(self.folder),
            "PATH": "/usr/bin:/bin",
        }
        prober = Prober(self.folder / "bin/python", variables, seconds=300)
        errors = [one.error for one in prober.run([(name, [])], known_package(name).exercise) if one]
        print(
            f"torch {series}, {name} {release.version}: {errors[0][:120] if errors else 'works'}", flush=True
        )
        return not errors

    def newest(self, name: str, index: PackageIndex) -> str:
        python = Version.parse(next(self.folder.glob("lib/python3.*")).name.removeprefix("python"))
        usable = (one for one in index.final_releases(name) if one.allows_python(python))
        by_series = {"{}.{}".format(*one.version.release): one for one in usable}
        names, releases = list(by_series), list(by_series.values())
        assert self.build.released
        low = max(
            n for n, one in enumerate(releases) if n == 0 or (one.day and one.day <= self.build.released)
        )
        known = self.bounds.get(name, {}).get(str(self.build.version.series))
        start = len(names) - 1 if known == "any" else names.index(known) if known else low
        high = len(names)
        if not self.works(name, releases[start]):
            high = start
        elif known and (start + 1 == high or not self.works(name, releases[start + 1])):
            low, high = start, start + 1
        else:
            low = start
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.works(name, releases[middle]) else (low, middle)
        if high <= low:
            sys.exit(f"No release of {name} works, not even one of torch's own time.")
        return "any" if low == len(names) - 1 else names[low]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", nargs="*", default=SERIES, help="of torch, such as 2.4")
    parser.add_argument("--python", default=sys.executable, help="3.11, or 3.10 for torch 1.13")
    arguments = parser.parse_args()
    bounds, index = read_data("bounds"), PackageIndex(wheel_mirrors())
    for series in arguments.series:
        builds = (one for one in load_catalog().builds if one.framework == "torch")
        build = max((one for one in builds if str(one.version.series) == series), key=lambda one: one.version)
        with tempfile.TemporaryDirectory() as folder:
            uv.run(["venv", "--python", arguments.python, "."], Path(folder))
            trial = Trial(build, Path(folder), bounds)
            pins = (
                pin
                for pin in load_catalog().pins
                if pin.concerns(build) and pin.name in ("numpy", "setuptools")
            )
            trial.install(f"torch=={build.version}", "numpy", *(pin.name + pin.spec for pin in pins))
            for name in PACKAGES:
                bounds.setdefault(name, {})[series] = trial.newest(name, index)
        (DATA / "bounds.yml").write_text(HEADER + yaml.safe_dump(bounds, sort_keys=False))


if __name__ == "__main__":
    main()
