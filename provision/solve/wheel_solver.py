"""Solves the wheels with uv, on top of what conda provides."""

import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.version import Version as PythonVersion

from provision.backends import uv
from provision.backends.download import download
from provision.backends.failures import Unsolvable
from provision.backends.messages import UvResult, read_annotated_requirements, read_network_problem
from provision.backends.mirrors import Mirrors, wheel_mirrors
from provision.backends.package_index import PackageIndex, Release
from provision.backends.pylock import parse_pylock, pylock_text, supported_tags
from provision.backends.wheel_pages import page_for_uv
from provision.catalog import library_facts, load_catalog
from provision.catalog.known_packages import known_package
from provision.core import SILENT, Progress, Version, get_logger
from provision.core.specs import pip_address, pip_name
from provision.lockfile.model import Conditions, Package
from provision.solve.cutoffs import Cutoffs
from provision.solve.lessons import Lessons
from provision.solve.one_cuda import cuda_limits, for_other_cuda
from provision.solve.provided import python_distributions, stand_in_constraints, write_stand_ins
from provision.solve.requested import FREEZE_PINS, requested_wheels
from provision.solve.requirements import Requirements
from provision.solve.wheel_failures import solve_failure
from provision.sources.cache import fetch_source
from provision.sources.metadata import OLD_BUILD_TOOLS, OLD_SETUPTOOLS, read_facts

_PYLOCK, _LISTING = "pylock.toml", "listing.txt"
# Otherwise a solve could step back through every release of a package that cannot be built.
_MOST_DECLARED = 20
_log = get_logger(__name__)


@dataclass(frozen=True)
class Graph:
    versions: Mapping[str, str]
    # By package, those that it depends on.
    edges: Mapping[str, set[str]]

    def closure(self, name: str, stop: Collection[str] = ()) -> set[str]:
        """All that a package needs, without itself. What a package in `stop` needs is not followed."""
        found: set[str] = set()
        waiting = [name]
        while waiting:
            fresh = self.edges.get(waiting.pop(), set()) - found - {name}
            found |= fresh
            waiting += fresh.difference(stop)
        return found


@dataclass
class WheelSolver:
    """Runs uv again for as long as its answer shows that it needs more information."""

    requirements: Requirements
    python: Version
    # The distributions that conda installs, with their versions. None of them is in the result.
    provided: Mapping[str, str]
    conditions: Conditions
    index: PackageIndex
    offline: bool = False
    mirrors: Mirrors = field(default_factory=wheel_mirrors)
    wheels_only: bool = False
    # conda's distributions that the wheels may replace. Each is one more candidate.
    offered: Mapping[str, str] = field(default_factory=dict)
    constraints: Sequence[str] = ()
    cutoffs: Cutoffs = field(default_factory=Cutoffs)
    progress: Progress = SILENT
    lessons: Lessons = field(default_factory=Lessons)
    # By locked commit, the branch that it came from. uv keeps a commit only for that branch.
    revisions: Mapping[str, str] = field(default_factory=dict)
    # Packages that publish wheels, and whether each may come as source, because no wheel fits.
    _compiled: dict[str, bool] = field(default_factory=dict)
    # For the latter, uv's answer while they had to be wheels.
    _without_wheels: dict[str, UvResult] = field(default_factory=dict)
    _with_extras: set[str] = field(default_factory=set)
    # The names of the requirements that are a bare address.
    _named: dict[str, str] = field(default_factory=dict)
    # The packages that came, and are for another CUDA.
    _excluded: set[str] = field(default_factory=set)
    # The packages that get a pre-release only if the user asks for one.
    _final: set[str] = field(default_factory=set)

    def solve(self) -> list[Package]:
        if not self.requirements.pip:
            return []
        packages = self._settled()
        names = self._superseded_prereleases(packages)
        return self._with_final_releases(names, packages) if names else packages

    def _settled(self) -> list[Package]:
        with tempfile.TemporaryDirectory(prefix="provision-") as name:
            while True:
                outcome, packages = self._run(Path(name), _PYLOCK), self._result(Path(name))
                if not self._adjust_after_success(outcome, packages):
                    return packages

    def _superseded_prereleases(self, packages: list[Package]) -> list[str]:
        """To keep the newest NumPy, uv takes an old beta of Numba, since only that has no upper bound."""
        locked = {(one.name, one.version) for one in self.conditions.preferred}
        fresh = (one for one in packages if one.version and (one.name, one.version) not in locked)
        early = {
            one.name: own
            for one in fresh
            if not one.git and (own := PythonVersion(one.version)).is_prerelease
        }
        return [
            name
            for name in early
            if any(one.version > early[name] for one in self.index.final_releases(name))
        ]

    def _with_final_releases(self, names: list[str], packages: list[Package]) -> list[Package]:
        """A pre-release stays if a package that needs it would otherwise have to move."""
        before = self.graph()
        for name in names:
            users = {(one, before.versions.get(one)) for one, needs in before.edges.items() if name in needs}
            users &= {(one.name, one.version) for one in packages}
            self._final.add(name)
            with suppress(Unsolvable):
                other = self._settled()
                if users <= {(one.name, one.version) for one in other}:
                    packages = other
                    continue
            self._final.remove(name)
        return packages

    def graph(self) -> Graph:
        """uv's pylock.toml has no edges, so this takes a run of its own."""
        with tempfile.TemporaryDirectory(prefix="provision-") as name:
            self._run(Path(name), _LISTING)
            return Graph(*read_annotated_requirements(Path(name, _LISTING).read_text()))

    def _run(self, folder: Path, output: str) -> UvResult:
        bare = [spec for spec in self.requirements.pip if spec == pip_address(spec)]
        self._named |= {spec: self._built_name(spec, folder) for spec in bare if spec not in self._named}
        prebuilt = self._prebuilt(folder)
        while True:
            outcome = self._attempt(folder, prebuilt, output)
            if self._exempt_undated(outcome):
                continue
            if outcome.ok:
                return outcome
            if not self._adjust_after_failure(outcome):
                if (key := outcome.unbuilt) and not read_network_problem(outcome.report):
                    # It was only tried as source because it has no wheel for this Python.
                    outcome = self._without_wheels.get(key[0], outcome)
                raise solve_failure(outcome, self.offline)

    def name_of(self, spec: str) -> str:
        """For a bare address, as far as it has been learned."""
        return self._named.get(spec) or pip_name(spec)

    def _built_name(self, address: str, folder: Path) -> str:
        """Only a build gives the name. If that needs the framework, guess until the source is read."""
        built = self._compile(folder, [address], ["--no-deps"]).ok
        return self._result(folder)[0].name if built else pip_name(address)

    def _prebuilt(self, folder: Path) -> list[str]:
        """Chosen from the pages alone: a file of that name on PyPI would be for another framework build."""
        wanted = [spec for spec in self.requirements.pip if pip_name(spec) in self.requirements.prebuilt]
        if not wanted or not self.requirements.wheel_pages:
            return []
        outcome = self._compile(folder, wanted, ["--no-index", "--no-deps", "--only-binary=:all:"])
        if not outcome.ok:
            raise solve_failure(outcome, self.offline)
        return [f"{package.name}==={package.version}" for package in self._result(folder)]

    def _attempt(self, folder: Path, prebuilt: list[str], output: str) -> UvResult:
        bounds = (name + bound for name, bound in self.cutoffs.bounds.items() if name not in self.provided)
        constraints = [*stand_in_constraints(self.provided, self._with_extras, folder), *prebuilt]
        constraints += [*self.requirements.limits, *cuda_limits(self.conditions.cuda)]
        constraints += [f"{name}<0" for name in sorted(self._excluded)]
        (folder / "constraints.txt").write_text("\n".join([*constraints, *self.constraints, *bounds]))
        uv.declare_metadata(folder, self.lessons.declared, self.lessons.build_tools, self.index.url)
        specs = [
            f"{self._named[spec]} @ {spec}" if spec in self._named else spec for spec in self.requirements.pip
        ]
        binary = {*load_catalog().never_built, *self.requirements.prebuilt, *self.requirements.binary}
        binary |= {name for name, may_build in self._compiled.items() if not may_build}
        binary -= {pip_name(spec) for spec in specs if pip_address(spec)}
        options = [
            "--constraints=constraints.txt",
            *(f"--only-binary={name}" for name in ([":all:"] if self.wheels_only else sorted(binary))),
            *(f"--prerelease-package={name}=explicit" for name in sorted(self._final)),
            *uv.cutoff_arguments(self.cutoffs.default, self.cutoffs.exceptions()),
        ]
        if output == _PYLOCK:
            options += [f"--no-emit-package={name}" for name in self.provided]
        else:
            options += ["--annotation-style=line", "--no-header"]
        if not self.offline and (cached := self._from_cache(folder, specs, options, output)):
            return cached
        with self.progress.waiting("uv is still solving the wheels"):
            outcome = self._compile(folder, specs, options, output)
        if outcome.ok:
            self.lessons.refreshed |= set(self._names(folder, output))
        elif not outcome.conflict:
            _log.debug("uv failed: %s", " ".join(outcome.error_lines[:3]))
        return outcome

    def _from_cache(self, folder: Path, specs: list[str], options: list[str], output: str) -> UvResult | None:
        """Refreshing the index's pages is nearly all of uv's time.

        It cannot change what is pinned, nor a package whose page an earlier solve of this run refreshed.
        """
        requested, refreshed = requested_wheels(specs), self.lessons.refreshed
        pinned = {name for name, one in requested.items() if one.is_pinned}
        is_repeat = bool(self.cutoffs.default) and refreshed >= requested.keys() - self.provided.keys()
        if not is_repeat and not (len(pinned) >= FREEZE_PINS and output == _PYLOCK):
            return None
        cached = self._compile(folder, specs, [*options, "--offline", "--verbose"], output).if_all_was_cached
        if not cached or not cached.ok:
            return cached if cached and is_repeat and cached.conflict else None
        # The importer leaves the framework's own dependencies to its pins.
        settled = {*pinned, *refreshed, *self.offered, *self.provided, *load_catalog().never_built}
        names = self._names(folder, output)
        return (
            cached if all(one in settled or library_facts().is_library_wheel(one) for one in names) else None
        )

    def _names(self, folder: Path, output: str) -> list[str]:
        if output == _PYLOCK:
            return [one.name for one in self._result(folder)]
        return list(read_annotated_requirements((folder / output).read_text())[0])

    def _exempt_undated(self, outcome: UvResult) -> bool:
        if not (names := outcome.without_upload_time - self.cutoffs.undated):
            return False
        self.cutoffs.undated |= names
        # If the framework has no times either, the whole index has none.
        own = (name for name in map(pip_name, self.requirements.pip) if name in load_catalog().frameworks)
        if (known := self.index.releases(next(own, min(names)))) and not known[-1].day:
            self.cutoffs.default, self.cutoffs.by_name = None, {}
        return True

    def _adjust_after_failure(self, outcome: UvResult) -> bool:
        if outcome.missing_module == "pkg_resources" and OLD_SETUPTOOLS not in self.lessons.build_limits:
            self.lessons.build_limits.append(OLD_SETUPTOOLS)
            return True
        guessed, real = outcome.wrong_name or ("", "")
        if misnamed := [spec for spec, name in self._named.items() if name == guessed != real]:
            self._named |= dict.fromkeys(misnamed, real)
            return True
        if without := [name for name in outcome.without_wheels if self._compiled.get(name) is False]:
            self._compiled |= dict.fromkeys(without, True)
            self._without_wheels |= dict.fromkeys(without, outcome)
            return True
        if (key := outcome.failed_build) and self._prefer_wheels(*key):
            return True
        if key and (tool := outcome.missing_module) in {*OLD_BUILD_TOOLS} - {
            *self.lessons.build_tools.get(key[0], ())
        }:
            self.lessons.build_tools.setdefault(key[0], []).append(tool)
            return True
        if key and key not in self.lessons.declared and len(self.lessons.declared) < _MOST_DECLARED:
            self.progress.step(f"Reading the requirements of {key[0]} from its source")
            self.lessons.declared[key] = ()
            return True
        return False

    def _prefer_wheels(self, name: str, version: str) -> bool:
        """For a release whose wheels are all for other machines. Another release may have one that fits."""
        release = None if name in self._compiled else self.index.release(name, version)
        if not release or not release.is_compiled:
            return False
        self._compiled[name] = f"{name}=={version}" in self.requirements.pip
        self.wait_for_wheels(name)
        return not self._compiled[name]

    def can_use(self, release: Release) -> bool:
        tags = supported_tags(self.python, self.conditions.platform, self.conditions.glibc)
        return release.is_usable(self.python, tags)

    def wait_for_wheels(self, name: str) -> None:
        """Moves a package's cutoff to its first wheel for the target, if it had none by then."""
        tags = supported_tags(self.python, self.conditions.platform, self.conditions.glibc)
        wheels = (file for one in self.index.final_releases(name) for file in one.wheels_for(tags))
        first = min((file.uploaded for file in wheels if file.uploaded), default=None)
        if first and any(release.is_compiled for release in self.index.releases(name)):
            self.cutoffs.postpone(name, first)

    def _adjust_after_success(self, outcome: UvResult, packages: list[Package]) -> bool:
        sources = [package for package in packages if package.is_source and not package.git]
        self.index.fetch(package.name for package in sources)
        locked = {(one.name, one.version) for one in self.conditions.preferred if one.url and one.is_source}
        fresh = (one for one in sources if (one.name, one.version) not in locked)
        if [one for one in fresh if self._prefer_wheels(one.name, one.version)]:
            return True
        before = (set(self._with_extras), dict(self.lessons.declared), dict(self._named))
        rows = {(one.name, one.version): known_package(one.name).source for one in sources}
        following = [key for key, row in rows.items() if row and row.requires_follow_cuda]
        self.lessons.declared |= {key: () for key in following if key not in self.lessons.declared}
        self._with_extras |= (outcome.without_extra & self.provided.keys()) - load_catalog().frameworks.keys()
        for package in packages:
            if (key := (package.name, package.version)) in self.lessons.declared:
                source = fetch_source(self.mirrors.locate(package), SILENT, offline=self.offline)
                facts = read_facts(source)
                cuda = self.conditions.cuda if key in following else None
                self.lessons.declared[key] = tuple(
                    re.sub(r"(?<=[-_]cu)1\d\b", str(cuda.major), spec) if cuda else spec
                    for spec in facts.requires
                )
                guessed = [spec for spec, name in self._named.items() if name == package.name]
                self._named |= dict.fromkeys(guessed, facts.name or package.name)
        if before != (self._with_extras, self.lessons.declared, self._named):
            return True
        strangers = for_other_cuda([one.name for one in packages], self.conditions.cuda) - self._excluded
        self._excluded |= strangers
        return bool(strangers)

    def _compile(
        self, folder: Path, specs: Collection[str], options: list[str], output: str = _PYLOCK
    ) -> UvResult:
        mirrors, conditions = self.mirrors, self.conditions
        # uv keeps the versions that it finds in its output file, where they still fit.
        wheels = [package for package in conditions.preferred if package.manager == "pip"]
        preferred = [mirrors.locate(package) for package in wheels if package.url]
        earlier = python_distributions(conditions.preferred)
        versions = {name: earlier[name] for name in self.offered if name in earlier}
        versions |= {package.name: package.version for package in wheels if not package.url}
        if output == _PYLOCK:
            (folder / output).write_text(pylock_text(preferred, versions, revisions=self.revisions))
        else:
            versions |= {package.name: package.version for package in preferred if not package.git}
            (folder / output).write_text("\n".join(map("==".join, versions.items())))
        # A build must not be given an empty stand-in for its setuptools.
        not_offered = (f"{name}!={version}" for name, version in self.offered.items())
        (folder / "build-limits.txt").write_text("\n".join([*self.lessons.build_limits, *not_offered]))
        arguments = uv.compile_arguments(self.python, conditions, offline=self.offline, output=output)
        pages = (
            page_for_uv(one, mirrors, folder, offline=self.offline) for one in self.requirements.wheel_pages
        )
        # Through standard input, where other users of the machine cannot read a login.
        lines = [
            *(f"--find-links {page}" for page in pages),
            *(f"--extra-index-url {mirrors.fill_in(index)}" for index in self.requirements.indexes),
            *map(mirrors.requirement, specs),
        ]
        if self.offered and "--no-deps" not in options:
            # As an option, it would replace the user's UV_FIND_LINKS.
            lines.insert(0, f"--find-links {write_stand_ins(self.offered, folder / 'offered').as_uri()}")
        # As pip does: an extra index often has an old copy of some common package.
        strategy = ["--index-strategy=unsafe-best-match"] if self.requirements.indexes else []
        options = ["--build-constraints=build-limits.txt", *strategy, *options]
        return uv.run([*arguments, *options], folder, "\n".join(lines))

    def _result(self, folder: Path) -> list[Package]:
        return parse_pylock((folder / _PYLOCK).read_text(), self.python, self.conditions, self.mirrors)


def with_hash(
    package: Package, earlier: Collection[Package], mirrors: Mirrors, progress: Progress
) -> Package:
    """Fills in a hash that the index did not publish, by reading the file."""
    if package.sha256 or package.md5:
        return package
    known = next((old for old in earlier if old.url == package.url), None)
    return known or replace(package, sha256=download(mirrors.to_local(package.url), package.name, progress))
