"""Builds source packages, against the environment's own framework if they need it, and caches the wheels."""

import json
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from provision.backends import uv
from provision.backends.failures import network_failure
from provision.backends.messages import UvResult
from provision.catalog import load_catalog
from provision.catalog.import_rules import import_rules
from provision.catalog.known_packages import known_package
from provision.catalog.modules import conda_provider
from provision.catalog.package_builds import SourceBuild
from provision.core import (
    Progress,
    Remedy,
    WorkFailed,
    files,
    get_logger,
    join_truncated,
    next_step,
    pip_name,
    processes,
    settings,
)
from provision.core.text import read_text
from provision.environment.packages import allows
from provision.install.activation import Activation
from provision.install.build_settings import archs_in, build_variables, cmake_variables, forced_archs
from provision.install.omitted_files import add_files, is_pure, omitted_files
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package
from provision.sources.local import LocalPackage
from provision.sources.metadata import OLD_BUILD_TOOLS, OLD_SETUPTOOLS, SourceFacts, archive_day, read_facts
from provision.sources.readme import Readme

_REPORT_SECONDS = 20
_DOWNLOAD = re.compile(r"URLError|ProxyError|127\.0\.0\.1(:| port )0\b|transport '\w+' not allowed")
_NO_HEADER = re.compile(r"fatal error: (\S+): No such file")
_NO_LIBRARY = re.compile(r"cannot find -l([\w+.-]+)")
_NO_CMAKE_DRIVER = re.compile(r"^CUDA_(cuda)_driver_LIBRARY", re.MULTILINE)
_NO_ARCH = re.compile(r"Unsupported gpu architecture '(\w+)'")
_OLD_SOURCE = timedelta(2 * 365)
# Source from before it gets the last 0.29, which came later: no earlier one obeys CYTHON_FORCE_REGEN.
_CYTHON_3 = date(2023, 7, 17)
# The first that builds an editable wheel, and the last that an old torch's cpp_extension works with.
_EDITABLE_SETUPTOOLS = "setuptools>=64,<70"
# As `setup.py develop` did, it puts the whole folder on Python's path, whatever packages setup.py lists.
FOLDER_ON_PATH = "editable_mode=compat"
# From this release on, setuptools uses the environment's packaging, and fails with an old one.
_NEW_SETUPTOOLS, _OLD_PACKAGING = "setuptools>=71", "packaging<24.2"
_OLD_NUMPY = "numpy<1.26"
_log = get_logger(__name__)


class BuildFailed(WorkFailed):
    """A package's own build ended with an error. `missing_file` is a header, or a library to link to."""

    def __init__(
        self, package: str, summary: str, evidence: list[str], fix: str | Remedy, missing_file: str = ""
    ) -> None:
        super().__init__(summary, evidence, code="build-failed", fix=fix)
        self.package, self.missing_file = package, missing_file


@dataclass(frozen=True)
class Builder:
    prefix: Path
    lock: Lock
    activation: Activation
    origins: Origins
    progress: Progress
    # Whether nvcc gets the target's architectures, whatever the setup.py says.
    forces_archs: bool = False

    def wheel_of(self, package: Package) -> Package:
        wheel = self.origins.built(package) or self.wheel_file(package)
        name, version = wheel.name.split("-")[:2]
        return replace(
            package, name=pip_name(name), version=version, url=wheel.as_uri(), sha256=files.file_digest(wheel)
        )

    def wheel_file(self, package: Package) -> Path:
        identity = package.url.partition("#")[2] + package.sha256
        # A long build against torch does not depend on NumPy, and offline an earlier build must do.
        numpy = "" if known_package(package.name).source else self._old_numpy
        folders = [
            cache / "built" / f"{package.name}-{files.digest(identity + key + suffix)[:24]}"
            for suffix in ([numpy, ""] if self.origins.offline else [numpy])
            for cache in settings.cache_dirs()
            for key in build_keys(self.lock, self.activation)
        ]
        wheels = (wheel for folder in folders for wheel in folder.glob("*.whl"))
        cached = next((wheel for wheel in wheels if not self._lacks_files(package, wheel)), None)
        _log.debug("%s: %s", package.name, f"using {cached}" if cached else f"no wheel in {folders[0]}")
        return cached or self._build(package, folders[0])

    def _lacks_files(self, package: Package, wheel: Path) -> bool:
        """Earlier releases cached such wheels."""
        if package.git and is_pure(wheel) and not self.origins.offline:
            with suppress(WorkFailed):
                return bool(omitted_files(wheel, self.origins.source_of(package, self.progress)))
        return False

    @property
    def _old_numpy(self) -> str:
        """The lock's version, if an extension that is compiled against today's NumPy may not load in it."""
        version = self.lock.versions.get("numpy", "")
        return version if version and allows(_OLD_NUMPY, version) else ""

    def _caps_numpy(self, facts: SourceFacts) -> bool:
        """Whether it asks for a NumPy from before this Python, which does not compile."""
        table, python = import_rules().wheels_until["numpy"], self.lock.python.series
        first = next((series for series, last in table.items() if python <= last), None)
        caps = (one for one in facts.build_requires if pip_name(one) == "numpy" and ";" not in one)
        own = self.lock.versions.get("numpy")
        return bool(own and first) and any(
            "<" in one and not allows(one, f"{first}.99") and not allows(one, str(own)) for one in caps
        )

    def _limits(self, facts: SourceFacts) -> list[str]:
        """For the tools of an isolated build."""
        specs = [one for one in facts.build_requires if pip_name(one) == "numpy"]
        may_follow = self._old_numpy and specs and all(allows(one, self._old_numpy) for one in specs)
        numpy = [f"numpy<={self._old_numpy}"] if may_follow else []
        return [*numpy, OLD_SETUPTOOLS] if facts.needs_old_setuptools else numpy

    def _build(self, package: Package, folder: Path) -> Path:
        source = self.origins.source_of(package, self.progress)
        with _scratch(folder) as scratch:
            facts = source_facts(package, source)
            if self._caps_numpy(facts):
                facts = replace(facts, undeclared_tools=(*facts.undeclared_tools, "numpy"))
            if (checkout := source).is_dir():
                # A build leaves its object files behind, and the next would reuse them for another torch.
                inside = package.git.subdirectory if package.git else ""
                top = source.parents[len(Path(inside).parts) - 1] if inside else source
                source = Path(shutil.copytree(top, scratch / "source", symlinks=True), inside)
            arguments = ["build", "--wheel", "--out-dir", "wheel", str(source)]
            try:
                self._run(package.name, facts, scratch, arguments)
            except BuildFailed as failure:
                if (
                    facts.needs_torch
                    or conda_provider(failure.missing_file)
                    or not (day := self._day_of_tools(source))
                ):
                    raise
                self.progress.step(
                    f"That failed. Trying the build tools of {day}, since {package.name} is old"
                )
                shutil.rmtree(scratch / "tools", ignore_errors=True)
                self._run(package.name, facts, scratch, arguments, day)
            wheel = next((scratch / "wheel").glob("*.whl"))
            if package.git and (omitted := omitted_files(wheel, checkout)):
                _log.debug("%s: adding %s", package.name, join_truncated(omitted))
                add_files(wheel, omitted)
            self._require_kernels(package.name, facts, wheel, folder / "build.log")
            return wheel.rename(folder / wheel.name)

    def _day_of_tools(self, source: Path) -> date | None:
        """Today's Cython, NumPy and setuptools reject much old code. The tools must have wheels, though."""
        made, ready = archive_day(source), load_catalog().python_wheels_from.get(self.lock.python.series)
        return max(made, ready) if made and ready and made + _OLD_SOURCE < date.today() else None

    def _require_kernels(self, name: str, facts: SourceFacts, wheel: Path, log: Path) -> None:
        """A package with no compiled file at all may compile at run time, unless the catalog knows better."""
        row, is_wanted = source_row(name, facts), self.activation.variables.get("FORCE_CUDA") != "0"
        should_have = row.has_kernels if row else facts.needs_torch and facts.has_cuda_sources
        if not (self.lock.build.cuda and should_have and is_wanted):
            return
        if (archs := archs_in(wheel)) == [] or (archs is None and row):
            raise WorkFailed(
                f"{name} was built for the CPU only, though it has CUDA kernels and the stack is for CUDA.",
                ["The wheel holds no GPU code.", f"The whole log: {log}"],
                code="built-without-cuda",
                fix="Its setup.py may have a switch of its own: set that under `variables` in provision.yml. "
                'To accept a CPU build, set FORCE_CUDA: "0" there.',
            )

    def install_local(self, local: LocalPackage) -> None:
        target = ["--editable", str(local.path)] if local.editable else [str(local.path)]
        folder = settings.cache_dir() / "built" / f"local-{files.digest(str(local.path))[:24]}"
        with _scratch(folder) as scratch:
            arguments = ["pip", "install", "--no-deps", "--reinstall", *target]
            flags = Readme(local.path).setup_flags() if local.path.is_dir() else []
            if flags:
                self.progress.note(f"The setup.py of {local.entry} gets {' '.join(flags)}, as in its README.")
            arguments += [f"--config-setting=--global-option={flag}" for flag in flags]
            if local.needs_folder_on_path:
                arguments.append(f"--config-setting={FOLDER_ON_PATH}")
            self._run(local.entry, local.facts, scratch, arguments)

    def _run(
        self, name: str, facts: SourceFacts, scratch: Path, arguments: list[str], day: date | None = None
    ) -> None:
        """With `day`, the build's tools are those of that day."""
        log, archs = scratch.parent / "build.log", " ".join(self.activation.archs)
        old_cython = ["cython<3"] if day and day < _CYTHON_3 else []
        cutoffs = uv.cutoff_arguments(day, {"cython": None} if old_cython else {})
        options = ["--python", str(self.prefix / "bin" / "python"), *cutoffs]
        if self.origins.offline:
            options.append("--offline")
        is_users = arguments[0] != "build"
        # A repository's own copy of such a package would otherwise fetch its maker's wheel too.
        row = source_row(facts.name if is_users else name, facts) or SourceBuild()
        # What a build downloads is in no lock. The user's own folder may do as it likes.
        offline = facts.needs_torch and not is_users
        variables = build_variables(self.prefix, self.activation, row, offline=offline) | {
            "TMPDIR": str(scratch)
        }
        if facts.needs_torch and self.activation.own_nvcc:
            variables = cmake_variables(self.prefix, scratch) | variables
        if self.forces_archs:
            variables |= forced_archs(self.activation)
        if day:
            # The C files that Cython generated for the archive use the internals of an older Python.
            variables["CYTHON_FORCE_REGEN"] = "1"
        slow = f"{f' for {archs}' if archs else ''}, with MAX_JOBS={variables['MAX_JOBS']}. Its log: {log}"
        self.progress.step(f"Building {name}{slow if facts.needs_torch and facts.compiles else ''}")
        if sees_environment(facts):
            is_editable, own = "--editable" in arguments, ["cython"] if day else []
            tools = build_tools(facts, row, self.lock, editable=is_editable, despite_lock=own)
            tools += old_cython if "cython" in map(pip_name, tools) else []
            _install_tools(tools, scratch / "tools", options)
            options.append("--no-build-isolation")
            variables["PYTHONPATH"] = str(scratch / "tools")
        elif limits := [*self._limits(facts), *old_cython]:
            (scratch / "limits.txt").write_text("\n".join(limits))
            options.append("--build-constraints=limits.txt")
        command, on_exit = uv.command([*arguments, *options]), processes.OnExit.KILL_GROUP
        with (
            log.open("wb") as output,
            processes.started(
                command, cwd=scratch, env=variables, stdout=output, stderr=output, on_exit=on_exit
            ) as child,
        ):
            if not self._wait(child, name, log):
                return
        # setup.py may import a tool through another file, which only the build shows.
        missing = UvResult(False, read_text(log)).missing_module
        if missing == "pkg_resources" and not facts.needs_old_setuptools:
            self._run(name, replace(facts, needs_old_setuptools=True), scratch, arguments, day)
        elif missing in OLD_BUILD_TOOLS and missing not in facts.undeclared_tools:
            self._run(
                name,
                replace(facts, undeclared_tools=(*facts.undeclared_tools, missing)),
                scratch,
                arguments,
                day,
            )
        elif facts.needs_torch and not self.forces_archs and (refused := self._foreign_arch(log)):
            self.progress.step(f"{name} asks for {refused}, which this nvcc lacks. Trying only {archs}")
            replace(self, forces_archs=True)._run(name, facts, scratch, arguments, day)
        else:
            raise _failure(name, log, offline=offline, is_users=is_users)

    def _foreign_arch(self, log: Path) -> str | None:
        """One that nvcc refused, and that the target did not ask for."""
        own, found = self.activation.arch_numbers, _NO_ARCH.search(read_text(log))
        return found[1] if found and own and found[1].partition("_")[2] not in own else None

    def _wait(self, child: processes.Child, name: str, log: Path) -> int:
        start, shown = time.monotonic(), ""
        while True:
            with suppress(processes.TimeoutExpired):
                return child.wait(_REPORT_SECONDS)
            # ninja counts its steps.
            counts = re.findall(r"^\s*\[(\d+)/(\d+)\]", read_text(log), re.MULTILINE)
            done = "{} of {} files, ".format(*counts[-1]) if counts else ""
            minutes = int(time.monotonic() - start) // 60
            if (text := f"Still building {name}: {done}{minutes or 'under 1'} min") != shown:
                self.progress.step(shown := text)


def source_facts(package: Package, source: Path) -> SourceFacts:
    facts = read_facts(source)
    return replace(facts, needs_torch=True, compiles=True) if source_row(package.name, facts) else facts


def source_row(name: str, facts: SourceFacts) -> SourceBuild | None:
    return None if facts.is_plain else known_package(name).source


def sees_environment(facts: SourceFacts) -> bool:
    """A build that needs the framework or undeclared tools does. Others are isolated."""
    return bool(facts.needs_torch or facts.undeclared_tools)


def build_tools(
    facts: SourceFacts,
    row: SourceBuild,
    lock: Lock,
    *,
    editable: bool = False,
    despite_lock: Collection[str] = (),
) -> list[str]:
    """What a build that sees the environment needs besides."""
    frameworks = (one.name for one in load_catalog().frameworks.values() if one.compiles_extensions)
    provided = {*frameworks, *(package.name for package in lock.packages)}.difference(despite_lock)
    wanted = (*facts.build_requires, *facts.undeclared_tools, *row.tools)
    tools = [spec for spec in wanted if pip_name(spec) not in provided]
    setuptools, packaging = lock.versions.get("setuptools", "64"), lock.versions.get("packaging")
    if editable and allows("setuptools<64", setuptools):
        tools.append(_EDITABLE_SETUPTOOLS)
    if facts.needs_old_setuptools:
        tools.append(OLD_SETUPTOOLS)
    is_new = "setuptools" in map(pip_name, tools) or allows(_NEW_SETUPTOOLS, setuptools)
    if is_new and packaging and allows(_OLD_PACKAGING, packaging):
        tools.append("packaging")
    return tools


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        yield Path(name)


def _install_tools(specs: list[str], folder: Path, options: list[str]) -> None:
    """Installs them outside the environment, so that it still matches its lock."""
    folder.mkdir(exist_ok=True)
    outcome = uv.run(["pip", "install", "--target", ".", *options, "--", *specs], folder) if specs else None
    if outcome and not outcome.ok:
        unexplained = WorkFailed(
            "Installing the build tools failed.",
            outcome.error_lines[-10:],
            code="build-failed",
            fix="Choose another version of the package.",
        )
        raise network_failure("download the build tools", outcome.report) or unexplained


def _failure(name: str, log: Path, *, offline: bool, is_users: bool) -> WorkFailed:
    lines = [line.strip()[:300] for line in read_text(log).splitlines()]
    if offline and (tries := list(filter(_DOWNLOAD.search, lines))):
        return WorkFailed(
            f"Building {name} failed, because it tried to download something that no lock would hold.",
            [tries[-1], f"The whole log: {log}"],
            code="build-failed",
            fix="Its documentation may name a variable for a local copy: set that under `variables`. "
            "Or build it by hand, and add its wheel with --pip URL.",
        )
    if not is_users and (tries := [line for line in lines if "URLError: " in line]):
        return BuildFailed(
            name,
            f"Building {name} failed, because its setup.py downloads from a host that cannot be reached.",
            [tries[-1], f"The whole log: {log}"],
            "Build it on a machine with an open network, and bring it here with `provision pack`. "
            "Or take it from conda-forge with --add.",
        )
    # CMake names the place on one line, and the cause on the next.
    lines = [
        f"{line} {after}" if line.startswith("CMake Error at") else line
        for line, after in pairwise([*lines, ""])
    ]
    errors = [line for line in lines if re.search(r"error:(?!:)|Error\b|Killed|cannot find -l|c fatal", line)]
    # uv's own first line says nothing of the cause.
    errors = errors if errors[1:] else list(filter(None, lines))[-5:]
    otherwise = (
        "correct its build. To install only what it needs, move it from `local` to `dependencies_of`."
        if is_users
        else "take it from conda-forge with --add, "
        "or choose another version of the package, of the framework or of Python."
    )
    return BuildFailed(
        name,
        f"Building {name} failed.",
        [*errors[:5], f"The whole log: {log}"],
        Remedy(
            f"If it was killed, run the command again with MAX_JOBS=1. Otherwise {otherwise} "
            "To look for the cause:",
            next_step("explain", str(log)),
        ),
        _missing_file("\n".join(lines)),
    )


def _missing_file(log: str) -> str:
    if header := _NO_HEADER.search(log):
        return header[1]
    linked = _NO_LIBRARY.search(log) or _NO_CMAKE_DRIVER.search(log)
    # Only the driver has the real libcuda. A build links to a stub.
    return f"{'stubs/' if linked[1] == 'cuda' else ''}lib{linked[1]}.so" if linked else ""


def _build_time(variables: Mapping[str, str]) -> dict[str, str]:
    ignored = load_catalog().run_time_variables
    return {name: value for name, value in variables.items() if not name.startswith(ignored)}


def build_keys(lock: Lock, activation: Activation) -> list[str]:
    """Digests of all that a compiled extension depends on. New builds get the first; both are accepted.

    The second is the first release's key, which counted every variable.
    """
    frameworks = (one for one in load_catalog().frameworks.values() if one.compiles_extensions)
    packages = [lock.find(framework.name, framework.conda) for framework in frameworks]
    packages += [lock.find("gxx"), lock.find("cuda-nvcc-impl", "cuda-nvcc")]
    hashes = [package and package.checksum for package in packages]
    toolkit = activation.toolkit and str(activation.toolkit.version)
    hashes += [one.sha256 for one in lock.toolkit if activation.from_archives]
    facts = [hashes, str(lock.python), lock.build.platform, activation.archs, toolkit]
    return [
        files.digest(json.dumps([*facts, sorted(variables.items())]))[:16]
        for variables in (_build_time(activation.variables), activation.variables)
    ]


def changed_build_variables(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in _build_time(before).items() ^ _build_time(now).items()})
