"""Builds source packages, against the environment's own framework if they need it, and caches the wheels."""

import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

from provision.backends import uv
from provision.backends.messages import UvResult
from provision.catalog import load_catalog
from provision.catalog.compiler_flags import CompilerFlags, flags_for
from provision.catalog.import_rules import import_rules
from provision.catalog.known_packages import known_package
from provision.catalog.modules import conda_provider
from provision.catalog.package_builds import SourceBuild
from provision.core import (
    Progress,
    WorkFailed,
    files,
    get_logger,
    join_truncated,
    pip_name,
    processes,
    settings,
)
from provision.core.text import read_text
from provision.environment.packages import allows
from provision.install.activation import Activation
from provision.install.build_failures import BuildFailed, build_failure
from provision.install.build_keys import build_keys
from provision.install.build_settings import (
    REMOVED_HEADERS,
    appended,
    archs_in,
    build_variables,
    cmake_variables,
    ninja_variables,
    with_flags,
)
from provision.install.build_tools import build_tools, install_tools, sees_environment
from provision.install.omitted_files import add_files, is_pure, omitted_files
from provision.install.origins import Origins
from provision.lockfile.model import Lock, Package
from provision.sources.local import LocalPackage
from provision.sources.metadata import OLD_BUILD_TOOLS, OLD_SETUPTOOLS, SourceFacts, archive_day, read_facts
from provision.sources.readme import Readme

_REPORT_SECONDS = 20
_OLD_SOURCE = timedelta(2 * 365)
# Source from before it gets the last 0.29, which came later: no earlier one obeys CYTHON_FORCE_REGEN.
_CYTHON_3 = date(2023, 7, 17)
# As `setup.py develop` did, it puts the whole folder on Python's path, whatever packages setup.py lists.
FOLDER_ON_PATH = "editable_mode=compat"
_NOT_EDITABLE = "has no attribute 'build_editable'"
_WITHOUT_THC = "torch>=1.11"
_OLD_NUMPY = "numpy<1.26"
_log = get_logger(__name__)


@dataclass(frozen=True)
class Builder:
    prefix: Path
    lock: Lock
    activation: Activation
    origins: Origins
    progress: Progress
    # What the compilers get, since an earlier try failed without it.
    flags: tuple[CompilerFlags, ...] = ()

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
            try:
                self._run(local.entry, local.facts, scratch, arguments)
            except BuildFailed as failure:
                if not any(_NOT_EDITABLE in line for line in failure.evidence):
                    raise
                self.progress.note(
                    f"The build backend of {local.entry} has no editable mode, so a copy is installed. "
                    "Run Python from its folder to use your later edits."
                )
                arguments.remove("--editable")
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
        variables = build_variables(self.prefix, self.activation, row, facts, offline=offline) | {
            "TMPDIR": str(scratch)
        }
        variables = ninja_variables(facts, variables, scratch) | variables
        if facts.needs_torch and self.activation.own_nvcc:
            variables = cmake_variables(self.prefix, scratch) | variables
        if facts.needs_torch and allows(_WITHOUT_THC, self.lock.versions.get("torch", "0")):
            variables |= appended("CPATH", REMOVED_HEADERS, variables)
        if self.flags:
            variables |= with_flags(self.flags, variables, scratch)
        if day:
            # The C files that Cython generated for the archive use the internals of an older Python.
            variables["CYTHON_FORCE_REGEN"] = "1"
        slow = f"{f' for {archs}' if archs else ''}, with MAX_JOBS={variables['MAX_JOBS']}. Its log: {log}"
        self.progress.step(f"Building {name}{slow if facts.needs_torch and facts.compiles else ''}")
        if sees_environment(facts):
            is_editable, own = "--editable" in arguments, ["cython"] if day else []
            tools = build_tools(facts, row, self.lock, editable=is_editable, despite_lock=own)
            tools += old_cython if "cython" in map(pip_name, tools) else []
            install_tools(tools, scratch / "tools", options)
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
        elif facts.needs_torch and (
            new := [one for one in flags_for(read_text(log)) if one not in self.flags]
        ):
            added = " ".join(one.flags or one.nvcc for one in new)
            self.progress.step(f"{name} {new[0].why}. Trying again with {added}")
            replace(self, flags=(*self.flags, *new))._run(name, facts, scratch, arguments, day)
        else:
            raise build_failure(name, log, offline=offline, is_users=is_users)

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


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        yield Path(name)
