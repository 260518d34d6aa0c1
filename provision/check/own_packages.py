"""Proves what the user asked for: their packages, their repository's imports and their commands."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from provision.catalog import load_catalog, pypi_name
from provision.catalog.known_packages import known_package, known_packages
from provision.check.modules import InstalledModules
from provision.check.probe import ProbeFailure, Prober, with_last_line
from provision.check.requested import HOLD_BACK, Requested
from provision.core import join_truncated, redact
from provision.environment.state import State
from provision.environment.variables import script_shell
from provision.host.limits import read_limits
from provision.smoke.standalone.results import Result
from provision.sources.repository import Statement, third_party_imports

# Each process may load the framework.
_MOST_PROCESSES = 4
_NEEDS_A_GPU = re.compile(
    r"lib(cuda|nvidia-ml)\.so|no (NVIDIA driver|CUDA GPUs|CUDA-capable device|GPU)|0 active drivers|NVMLError"
    r"|cudaError(NoDevice|InsufficientDriver)|driver version is insufficient"
    r"|CUDA (is )?not available|CUDA_ERROR_NO_DEVICE"
    r"|requires? (a |an )?(CUDA|GPU|NVIDIA GPU)( device)?\b(?! ?[\d>=])|only works on NVIDIA",
    re.IGNORECASE,
)
_NEEDS_A_DISPLAY = re.compile(
    r"\bDISPLAY\b|(?i:(connect to|open|no) (the )?(X server|display))|NoSuchDisplay|DisplayConnectionError"
    r"|lib(GL|EGL|OpenGL|GLU|X11|Xext|Xrender|SM|xcb|gthread-2\.0|glib-2\.0)\.so[.\d]*: cannot open"
)


@dataclass(frozen=True)
class Row:
    result: Result
    # For a failure that other versions might fix: the package, and its error.
    culprits: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class OwnPackages:
    requested: Requested
    state: State
    installed: InstalledModules
    prober: Prober
    has_gpu: bool

    def rows(self, taken: set[str]) -> list[Row]:
        """`taken` are the names of the framework's own rows, which need no second one."""
        local = {entry: self.installed.local(folder) for entry, folder in self.requested.local.items()}
        missing = [
            Row(Result("fail", "it is not installed", name=entry)) for entry in local if not local[entry]
        ]
        # These go on importing when the framework is too old for them, so whatever needs them seems to work.
        silent = (
            name
            for name, known in known_packages().items()
            if known.newest and known.uses == self.state.framework
        )
        names = dict.fromkeys([*self.requested.packages, *filter(None, local.values()), *silent])
        jobs: list[Callable[[], Row]] = [
            partial(self._package, name)
            for name in names
            if name not in taken and self.installed.version(name)
        ]
        groups, notes = self._repository_imports()
        jobs += [partial(self._imports, top, statements) for top, statements in groups.items()]
        pool = ThreadPoolExecutor(min(_MOST_PROCESSES, read_limits().threads))
        try:
            rows = list(pool.map(lambda job: job(), jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return [*missing, *rows, *notes, *map(self._command, self.requested.commands)]

    def _package(self, name: str) -> Row:
        version, known = self.installed.version(name), known_package(load_catalog().project(name))
        modules, others = self.installed.modules(name)
        if not modules:
            return Row(Result("skip", f"{version}: it has no Python module to import", name=name))
        exercise = known.exercise if known.uses in ("", self.state.framework) else ""
        outcomes = self.prober.run([(module, []) for module in modules], exercise)
        if failure := next(filter(None, outcomes), None):
            position = outcomes.index(failure)
            step = f"import {modules[position]}" if position < len(modules) else "it imports, but using it"
            return self._failed(name, f"{version}: {step} fails", failure, [name])
        detail = f"{version}: {known.task}" if exercise else f"{version}: import {', '.join(modules)}"
        extra = self.prober.run([(module, []) for module in others]) if others and not exercise else []
        notes = [
            f"; note: import {one} fails: {bad.error}" for one, bad in zip(others, extra, strict=False) if bad
        ]
        return Row(Result("pass", redact(detail + "".join(notes[:1])), name=name))

    def _failed(self, row: str, what: str, failure: ProbeFailure, culprits: list[str]) -> Row:
        error = redact(failure.error)
        if not self.has_gpu and _NEEDS_A_GPU.search(error):
            return Row(Result("skip", f"it needs a GPU: {error}", name=row))
        if _NEEDS_A_DISPLAY.search(error):
            is_opencv = any("/cv2/" in file for file in failure.files)
            instead = "; opencv-python-headless does not" if is_opencv else ""
            return Row(Result("skip", f"it needs a display and its libraries{instead}: {error}", name=row))
        absent = re.search(r"No module named '(\w+)'", error)
        if absent and not self.installed.owners(absent[1]):
            what += f", as it needs {absent[1]}, which is not installed (--pip adds a package)"
        hint = HOLD_BACK if culprits else None
        return Row(Result("fail", f"{what}: {error}", name=row, hint=hint), dict.fromkeys(culprits, error))

    @cached_property
    def _listed(self) -> set[str]:
        names = (*self.requested.packages, self.state.framework, *load_catalog().tied, "torch-geometric")
        return {load_catalog().project(name) for name in names} | set(map(pypi_name, names))

    def _repository_imports(self) -> tuple[dict[str, list[Statement]], list[Row]]:
        """The statements whose package is installed, by that package's module; and a note on the others."""
        groups: dict[str, list[Statement]] = {}
        absent: dict[str, str] = {}
        for folder in self.requested.import_folders:
            for statement in third_party_imports(Path(folder)):
                top = statement.module.partition(".")[0]
                if self._owners(statement):
                    groups.setdefault(top, []).append(statement)
                elif top not in absent or not statement.is_optional:
                    absent[top] = (
                        f"{top} (optional)" if statement.is_optional else f"{top} ({statement.place})"
                    )
        names = join_truncated(sorted(absent.values(), key=lambda text: text.endswith("(optional)")), 12)
        detail = f"note: the repository imports {names}, which the file does not list. Add one with --pip."
        return groups, [Row(Result("skip", detail, name="unlisted-imports"))] if absent else []

    def _owners(self, statement: Statement) -> list[str]:
        return self.installed.owners(".".join([statement.module, *statement.names[:1]]))

    def _imports(self, top: str, statements: list[Statement]) -> Row:
        statements, row = sorted(statements, key=lambda one: one.is_optional), f"imports-{top}"
        outcomes = self.prober.run([(one.module, list(one.names)) for one in statements])
        failures = [(one, failure) for one, failure in zip(statements, outcomes, strict=False) if failure]
        for statement, failure in failures:
            owners = self._owners(statement)
            is_listed = self._listed.intersection(owners) or any(
                known_package(one).same_files for one in owners
            )
            if is_listed and not statement.is_optional:
                culprits = [name for name in owners if name not in self._stack]
                return self._failed(row, f"{statement.place}: `{statement}` fails", failure, culprits)
        for statement, failure in failures:
            why = "it is optional there" if statement.is_optional else "the file does not list that package"
            detail = f"note: {statement.place}: `{statement}` fails, but {why}: {redact(failure.error)}"
            return Row(Result("skip", detail, name=row))
        count = "1 import statement" if len(statements) == 1 else f"{len(statements)} import statements"
        return Row(Result("pass", f"the repository's {count}", name=row))

    @property
    def _stack(self) -> set[str]:
        return {self.state.framework, *load_catalog().companions()}

    def _command(self, command: str) -> Row:
        ending, output = self.prober.command([script_shell(), "-c", command], Path(self.state.project))
        row, shown = f"checks-{self.requested.commands.index(command) + 1}", redact(" ".join(command.split()))
        if not ending:
            return Row(Result("pass", f"`{shown}`", name=row))
        frames = re.findall(r'File "[^"]*/site-packages/([\w/]+)', output)
        owners = [name for frame in frames for name in self.installed.owners(frame.replace("/", "."))]
        owners += self._named_in(with_last_line("", output))
        own = [name for name in owners if name in self._listed - self._stack]
        return self._failed(row, f"`{shown}`", ProbeFailure(with_last_line(ending, output)), own[:1])

    def _named_in(self, error: str) -> Iterator[str]:
        """A missing name has no frame in its package: cannot import name 'x' from 'package'."""
        for module in re.findall(r"(?:from|module|module named) '([\w.]+)'", error):
            yield from self.installed.owners(module)
