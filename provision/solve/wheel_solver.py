"""Solves the wheels with uv, on top of what conda provides."""

import json
import re
import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from provision.backends import uv
from provision.backends.conditions import Conditions, Unsolvable
from provision.backends.credentials import filled_in
from provision.backends.failures import network_failure
from provision.backends.indexes import UNKNOWN_PYG_INDEX, index_mirrors
from provision.backends.mirrors import to_local
from provision.backends.pylock import parse_pylock, pylock_text
from provision.core.errors import WorkFailed
from provision.core.progress import Progress
from provision.core.specs import pip_address, pip_name
from provision.core.versions import Version
from provision.host.target import processor_of
from provision.lockfile.model import Package
from provision.solve.provided import stand_in_constraints
from provision.solve.requirements import Requirements
from provision.sources.cache import fetch_source
from provision.sources.metadata import OLD_SETUPTOOLS, read_facts

# The glibc levels that uv can be told to resolve for.
_MANYLINUX = (17, 28, *range(31, 41))
# Their source takes hours to compile.
_NEVER_BUILT = {"torch", "torchvision", "torchaudio", "triton", "tensorflow"}
_BUILD_FAILED = re.compile(r"Failed to (?:download and )?build `([\w.-]+)(?:==([^`]+)| @ [^`]+)`")


@dataclass
class WheelSolver:
    """uv is run again for as long as its answer teaches us something that it must be told."""

    requirements: Requirements
    python: Version
    # The distributions that conda installs, with their versions. None of them is in the result.
    provided: Mapping[str, str]
    conditions: Conditions
    # The packages that may come as source. None allows any that has no wheel.
    buildable: Collection[str] | None
    offline: bool
    _from_source: set[str] = field(default_factory=set)
    _with_extras: set[str] = field(default_factory=set)
    # Source packages that cannot tell uv their requirements, because their setup.py imports torch.
    _declared: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)
    # The names of the requirements that are a bare address.
    _named: dict[str, str] = field(default_factory=dict)

    def solve(self) -> list[Package]:
        if not self.requirements.pip:
            return []
        if any(page.startswith(UNKNOWN_PYG_INDEX) for page in self.requirements.wheel_pages):
            raise Unsolvable(
                ["The address of PyG's index could not be learnt. Set PROVISION_PYG_INDEX to it."]
            )
        with tempfile.TemporaryDirectory(prefix="provision-") as name:
            folder = Path(name)
            # A build that asks for torch would download gigabytes of another one.
            (folder / "build-limits.txt").write_text("torch<0")
            self._named = {
                spec: self._name_of(spec, folder)
                for spec in self.requirements.pip
                if spec == pip_address(spec)
            }
            prebuilt = self._prebuilt(folder)
            while (packages := self._attempt(folder, prebuilt)) is None:
                pass
        return packages

    def _name_of(self, address: str, folder: Path) -> str:
        """Only its build can tell. Where that needs torch, a guess does until the source has been read."""
        options = ["--no-deps", "--only-binary=:none:", "--build-constraints=build-limits.txt"]
        return (
            self._result(folder)[0].name
            if self._compile(folder, [address], options).ok
            else pip_name(address)
        )

    def _prebuilt(self, folder: Path) -> list[str]:
        """Chosen from the pages alone: a file of that name on PyPI would be for some other torch."""
        wanted = [spec for spec in self.requirements.pip if pip_name(spec) in self.requirements.prebuilt]
        if not wanted or not self.requirements.wheel_pages:
            return []
        outcome = self._compile(folder, wanted, ["--no-index", "--no-deps"])
        if not outcome.ok:
            raise _failure(outcome, self.offline)
        return [f"{package.name}==={package.version}" for package in self._result(folder)]

    def _attempt(self, folder: Path, prebuilt: list[str]) -> list[Package] | None:
        constraints = [*stand_in_constraints(self.provided, self._with_extras, folder), *prebuilt]
        (folder / "constraints.txt").write_text("\n".join(constraints))
        declare_metadata(folder, self._declared)
        specs = [
            f"{self._named[spec]} @ {spec}" if spec in self._named else spec for spec in self.requirements.pip
        ]
        by_address = {pip_name(spec) for spec in specs if ".whl" not in (pip_address(spec) or ".whl")}
        options = [
            *("--constraints=constraints.txt", "--build-constraints=build-limits.txt"),
            *(f"--no-emit-package={name}" for name in self.provided),
            *(f"--no-binary={name}" for name in sorted(self._from_source | by_address)),
        ]
        outcome = self._compile(folder, specs, options)
        if not outcome.ok:
            limits = folder / "build-limits.txt"
            if (
                "No module named 'pkg_resources'" in outcome.report
                and OLD_SETUPTOOLS not in limits.read_text()
            ):
                limits.write_text(f"{limits.read_text()}\n{OLD_SETUPTOOLS}")
                return None
            if self._learn_from_failure(outcome.report):
                return None
            raise _failure(outcome, self.offline)
        packages = self._result(folder)
        return None if self._learn_from_success(outcome.report, packages) else packages

    def _learn_from_failure(self, report: str) -> bool:
        lacking = re.findall(r"Wheels are required for `([\w.-]+)`", report)
        allowed = {name for name in lacking if self.buildable is None or name in self.buildable}
        if fresh := allowed - _NEVER_BUILT - set(self.requirements.prebuilt) - self._from_source:
            self._from_source |= fresh
            return True
        failed = _BUILD_FAILED.search(report)
        if (
            failed
            and "torch" in report[failed.end() :]
            and (key := (failed[1], failed[2] or "0")) not in self._declared
        ):
            self._declared[key] = ()
            return True
        return False

    def _learn_from_success(self, report: str, packages: list[Package]) -> bool:
        before = (set(self._with_extras), dict(self._declared), dict(self._named))
        extras = re.findall(r"package `([\w.-]+)[^`]*` does not have an extra", report)
        self._with_extras |= (set(extras) & self.provided.keys()) - {"torch"}
        for package in packages:
            if (key := (package.name, package.version)) in self._declared:
                facts = read_facts(fetch_source(package, Progress(), offline=self.offline))
                self._declared[key] = facts.requires
                guessed = [spec for spec, name in self._named.items() if name == package.name]
                self._named |= dict.fromkeys(guessed, facts.name or package.name)
        return before != (self._with_extras, self._declared, self._named)

    def _compile(self, folder: Path, specs: Collection[str], options: list[str]) -> uv.UvResult:
        mirrors, conditions = index_mirrors(), self.conditions
        preferred = [package for package in conditions.preferred if package.manager == "pip"]
        (folder / "pylock.toml").write_text(pylock_text(preferred, mirrors))
        arguments = compile_arguments(self.python, conditions, offline=self.offline)
        # Through standard input, where other users of the machine cannot read a login.
        lines = [
            *(f"--find-links {to_local(page, mirrors)}" for page in self.requirements.wheel_pages),
            *(f"--extra-index-url {filled_in(index)}" for index in self.requirements.indexes),
            *map(filled_in, specs),
        ]
        # As pip does: an extra index often has an old copy of some common package.
        strategy = ["--index-strategy=unsafe-best-match"] if self.requirements.indexes else []
        return uv.run([*arguments, "--only-binary=:all:", *strategy, *options], folder, "\n".join(lines))

    def _result(self, folder: Path) -> list[Package]:
        return parse_pylock(
            (folder / "pylock.toml").read_text(), self.python, self.conditions, index_mirrors()
        )


def compile_arguments(python: Version, conditions: Conditions, *, offline: bool) -> list[str]:
    """uv resolves standard input into pylock.toml, for the target and not for the Python that runs it."""
    machine = processor_of(conditions.platform)
    level = max(level for level in _MANYLINUX if level <= max(conditions.glibc.minor, 17))
    return [
        *("pip", "compile", "-", "--output-file=pylock.toml", "--no-progress", "--python", sys.executable),
        *(f"--python-version={python}", f"--python-platform={machine}-manylinux_2_{level}"),
        *(["--offline"] if offline else []),
    ]


def declare_metadata(folder: Path, declared: Mapping[tuple[str, str], Collection[str]]) -> None:
    """The requirements of each name and version, which uv then neither fetches nor builds for."""
    tables = (
        f"[[dependency-metadata]]\nname = {json.dumps(name)}\nversion = {json.dumps(version)}\n"
        f"requires-dist = {json.dumps(requires)}\n"
        for (name, version), requires in declared.items()
    )
    uv.add_settings(folder, "".join(tables))


def _failure(outcome: uv.UvResult, offline: bool) -> Exception:
    unsolvable = "No solution found" in outcome.report
    cut_off = "network was disabled" in outcome.report
    if cut_off and not offline:
        return WorkFailed(
            "Could not read the wheel index: uv's own settings keep it offline.",
            outcome.error_lines[1:],
            fix="Take `offline` out of your uv.toml, or: unset UV_OFFLINE",
        )
    refused = cut_off or re.search(r"\b(401|403) [A-Z]", outcome.report)
    if (refused or not unsolvable) and (failure := network_failure("read the wheel index", outcome.report)):
        return failure
    if unsolvable:
        return Unsolvable(outcome.error_lines[1:])
    return WorkFailed(
        "Solving the wheels failed.",
        outcome.error_lines[-12:],
        fix="Mend what uv names above, then run the command again.",
    )
