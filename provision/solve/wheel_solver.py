"""Solves the wheels with uv, on top of what conda provides."""

import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from provision.backends import uv
from provision.backends.download import download
from provision.backends.failures import Unsolvable, WheelIndexFailure
from provision.backends.messages import NetworkCause, UvResult, read_network_problem
from provision.backends.mirrors import Mirrors, wheel_mirrors
from provision.backends.pylock import parse_pylock, pylock_text
from provision.catalog import load_catalog
from provision.core import Progress, ProvisionError, Remedy, Version, WorkFailed
from provision.core.specs import pip_address, pip_name
from provision.lockfile.model import Conditions, Package
from provision.solve.provided import stand_in_constraints
from provision.solve.requirements import Requirements
from provision.sources.cache import fetch_source
from provision.sources.metadata import OLD_SETUPTOOLS, build_frameworks, read_facts


@dataclass
class WheelSolver:
    """Runs uv again for as long as its answer shows that it needs more information."""

    requirements: Requirements
    python: Version
    # The distributions that conda installs, with their versions. None of them is in the result.
    provided: Mapping[str, str]
    conditions: Conditions
    # The packages that may come as source. None allows any that has no wheel.
    buildable: Collection[str] | None
    offline: bool
    mirrors: Mirrors = field(default_factory=wheel_mirrors)
    _from_source: set[str] = field(default_factory=set)
    _with_extras: set[str] = field(default_factory=set)
    # The requirements of source packages that uv cannot read, because their setup.py imports the framework.
    _declared: dict[tuple[str, str], tuple[str, ...]] = field(default_factory=dict)
    # The names of the requirements that are a bare address.
    _named: dict[str, str] = field(default_factory=dict)

    def solve(self) -> list[Package]:
        if not self.requirements.pip:
            return []
        with tempfile.TemporaryDirectory(prefix="provision-") as name:
            folder = Path(name)
            # A build that requires the framework would download gigabytes of another copy.
            (folder / "build-limits.txt").write_text("\n".join(f"{one}<0" for one in build_frameworks()))
            bare = [spec for spec in self.requirements.pip if spec == pip_address(spec)]
            self._named = {spec: self._name_of(spec, folder) for spec in bare}
            prebuilt = self._prebuilt(folder)
            while (packages := self._attempt(folder, prebuilt)) is None:
                pass
        return packages

    def _name_of(self, address: str, folder: Path) -> str:
        """Only a build gives the name. If that needs the framework, guess until the source is read."""
        options = ["--no-deps", "--only-binary=:none:", "--build-constraints=build-limits.txt"]
        built = self._compile(folder, [address], options).ok
        return self._result(folder)[0].name if built else pip_name(address)

    def _prebuilt(self, folder: Path) -> list[str]:
        """Chosen from the pages alone: a file of that name on PyPI would be for another framework build."""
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
        uv.declare_metadata(folder, self._declared)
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
        if outcome.ok:
            packages = self._result(folder)
            return None if self._adjust_after_success(outcome, packages) else packages
        if self._adjust_after_failure(outcome, folder / "build-limits.txt"):
            return None
        raise _failure(outcome, self.offline)

    def _adjust_after_failure(self, outcome: UvResult, limits: Path) -> bool:
        if outcome.needs_pkg_resources and OLD_SETUPTOOLS not in limits.read_text():
            limits.write_text(f"{limits.read_text()}\n{OLD_SETUPTOOLS}")
            return True
        allowed = {
            name for name in outcome.without_wheels if self.buildable is None or name in self.buildable
        }
        if fresh := allowed - {*load_catalog().never_built, *self.requirements.prebuilt, *self._from_source}:
            self._from_source |= fresh
            return True
        if (key := outcome.failed_build(build_frameworks())) and key not in self._declared:
            self._declared[key] = ()
            return True
        return False

    def _adjust_after_success(self, outcome: UvResult, packages: list[Package]) -> bool:
        before = (set(self._with_extras), dict(self._declared), dict(self._named))
        self._with_extras |= (outcome.without_extra & self.provided.keys()) - load_catalog().frameworks.keys()
        for package in packages:
            if (key := (package.name, package.version)) in self._declared:
                facts = read_facts(
                    fetch_source(self.mirrors.locate(package), Progress(), offline=self.offline)
                )
                self._declared[key] = facts.requires
                guessed = [spec for spec, name in self._named.items() if name == package.name]
                self._named |= dict.fromkeys(guessed, facts.name or package.name)
        return before != (self._with_extras, self._declared, self._named)

    def _compile(self, folder: Path, specs: Collection[str], options: list[str]) -> UvResult:
        mirrors, conditions = self.mirrors, self.conditions
        preferred = [mirrors.locate(package) for package in conditions.preferred if package.manager == "pip"]
        (folder / "pylock.toml").write_text(pylock_text(preferred))
        arguments = uv.compile_arguments(self.python, conditions, offline=self.offline)
        # Through standard input, where other users of the machine cannot read a login.
        lines = [
            *(f"--find-links {mirrors.to_local(page)}" for page in self.requirements.wheel_pages),
            *(f"--extra-index-url {mirrors.fill_in(index)}" for index in self.requirements.indexes),
            *map(mirrors.fill_in, specs),
        ]
        # As pip does: an extra index often has an old copy of some common package.
        strategy = ["--index-strategy=unsafe-best-match"] if self.requirements.indexes else []
        return uv.run([*arguments, "--only-binary=:all:", *strategy, *options], folder, "\n".join(lines))

    def _result(self, folder: Path) -> list[Package]:
        return parse_pylock((folder / "pylock.toml").read_text(), self.python, self.conditions, self.mirrors)


def with_hash(
    package: Package, earlier: Collection[Package], mirrors: Mirrors, progress: Progress
) -> Package:
    """Fills in a hash that the index did not publish, by reading the file."""
    if package.sha256 or package.md5:
        return package
    known = next((old for old in earlier if old.url == package.url), None)
    return known or replace(package, sha256=download(mirrors.to_local(package.url), package.name, progress))


def _failure(outcome: UvResult, offline: bool) -> ProvisionError:
    if conflict := outcome.conflict:
        return Unsolvable(conflict)
    problem = read_network_problem(outcome.report)
    if problem and problem.cause is NetworkCause.NOT_CACHED and not offline:
        return WorkFailed(
            "Could not read the wheel index: uv's own settings keep it offline.",
            outcome.error_lines[1:],
            code="uv-offline",
            fix=Remedy("Remove `offline` from your uv.toml, or:", "unset UV_OFFLINE"),
        )
    if problem:
        return WheelIndexFailure("read the wheel index", problem)
    fix = "Fix the uv error above, then run the command again."
    return WorkFailed("Solving the wheels failed.", outcome.error_lines[-12:], code="solver-failed", fix=fix)
